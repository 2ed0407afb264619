//! What `lk doctor` prints.

use insta::assert_snapshot;

use crate::output::{output, project};

#[test]
fn the_doctors_report() {
    let scene = project();

    assert_snapshot!(output(scene.lk(["doctor"])), @r#"
    ok  project  [SCENE]/project, a git repository
    ok  claude  [VERSION] at [SCENE]/bin/claude
    ok  login  by API key
    ok  git  [VERSION]
    ok  memprove  [BINARIES]/memprove
    ok  config  valid
    ok  policy  valid
    ok  floor  kernel
    ok  panes  tmux, in loopkeep:automation
    ok  ledger  [SCENE]/home/.local/state/baton/ledger.db: 0 runs verified
    --- exit 0
    "#);
    assert_snapshot!(output(scene.lk(["doctor", "--json"])), @r#"
    {
      "ok": true,
      "checks": [
        {
          "name": "project",
          "status": "ok",
          "detail": "[SCENE]/project, a git repository",
          "fix": null
        },
        {
          "name": "claude",
          "status": "ok",
          "detail": "[VERSION] at [SCENE]/bin/claude",
          "fix": null
        },
        {
          "name": "login",
          "status": "ok",
          "detail": "by API key",
          "fix": null
        },
        {
          "name": "git",
          "status": "ok",
          "detail": "[VERSION]",
          "fix": null
        },
        {
          "name": "memprove",
          "status": "ok",
          "detail": "[BINARIES]/memprove",
          "fix": null
        },
        {
          "name": "config",
          "status": "ok",
          "detail": "valid",
          "fix": null
        },
        {
          "name": "policy",
          "status": "ok",
          "detail": "valid",
          "fix": null
        },
        {
          "name": "floor",
          "status": "ok",
          "detail": "kernel",
          "fix": null
        },
        {
          "name": "panes",
          "status": "ok",
          "detail": "tmux, in loopkeep:automation",
          "fix": null
        },
        {
          "name": "ledger",
          "status": "ok",
          "detail": "[SCENE]/home/.local/state/baton/ledger.db: 0 runs verified",
          "fix": null
        }
      ]
    }
    --- exit 0
    "#);
}
