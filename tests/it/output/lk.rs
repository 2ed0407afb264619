//! What `lk` prints over the life of a run.

use baton_testkit::{Scene, bash, emit, text};
use insta::assert_snapshot;

use super::{output, project};
use crate::runs::support::{ASK_ON_TOUCH, Run};

/// A project whose agent needs one approval, and then delivers a file.
fn scene() -> Scene {
    let scene = project();
    scene.write(".loopkeep/policy.yaml", ASK_ON_TOUCH);
    scene.commit("Add a policy");
    scene.git(["config", "user.name", "Tester"]).ok();
    scene.git(["config", "user.email", "tester@example.invalid"]).ok();
    let work = bash("touch notes.txt && echo hello > notes.txt");
    scene.model.script([work, emit("The notes are written."), text("Done.")]);
    scene
}

fn first_run(scene: &Scene) -> Run<'_> {
    Run { scene, id: "run_000001".into() }
}

#[test]
fn a_run_as_text() {
    let scene = scene();
    let lk = |line: &str| output(scene.sh(&format!("lk {line}")));

    assert_snapshot!(lk("run --detach -p 'Write notes.' --until 'sh test.sh'"), @r#"
    run_000001
    --- stderr
    Starting run_000001.
    warning: this project's policy.yaml is not trusted, so it can only tighten: lk trust
    Started headless on Task 1. Floor: kernel.
    The agent works on branch loopkeep/run_000001, in [SCENE]/home/.local/share/baton/worktrees/project-[HASH]/run_000001
    `lk logs -f run_000001` follows it.
    --- exit 0
    "#);
    let item = first_run(&scene).wait_for_item("approval");
    assert_snapshot!(lk("status"), @r#"
    RUN  STATE  PROJECT  WORKED  LAST ACTIVE  PROMPT
    run_000001  waiting  project  [DURATION]  [AGO]  Write notes.

    SEQ  RUN  KIND  OPENED  SUMMARY
    1  run_000001  approval  [AGO]  bash: touch notes.txt && echo hello > notes.txt
    --- exit 0
    "#);
    assert_snapshot!(lk("inbox"), @r#"
    SEQ  RUN  KIND  OPENED  SUMMARY
    1  run_000001  approval  [AGO]  bash: touch notes.txt && echo hello > notes.txt
    --- stderr
    `lk inbox SEQ` shows an item in full, and how to answer it.
    --- exit 0
    "#);
    assert_snapshot!(lk("land 1"), @r#"
    --- stderr
    error: run_000001 is waiting, and only a run that has ended can land
    hint: `lk wait run_000001` waits for it; `lk abort run_000001` ends it and keeps its work
    --- exit 1
    "#);
    scene.lk(["approve", &item]).ok();
    first_run(&scene).leaves_no_process();
    assert_snapshot!(lk("wait 1"), @r#"
    The notes are written.
    --- stderr
    run_000001 completed: its check passed ([DURATION], 2 steps, 3840 tokens, $0.02)
      check  sh test.sh
      baseline  3 tests passed
      last result  3 tests passed
      test files  none changed, nor the check's configuration
      proof  confirmed, of the present content: a fresh copy of the commit passed the original tests
    `lk diff run_000001` shows its work; `lk land run_000001` merges it.
    --- exit 0
    "#);
    assert_snapshot!(lk("runs"), @r#"
    RUN  STATE  PROJECT  WORKED  LAST ACTIVE  PROMPT
    run_000001  completed  project  [DURATION]  [AGO]  Write notes.
    --- exit 0
    "#);
    assert_snapshot!(lk("show 1"), @r#"
    run_000001 completed: its check passed
      prompt  Write notes.
      mode  headless
      engine  claude
      task  1
      project  [SCENE]/project
      workdir  [SCENE]/home/.local/share/baton/worktrees/project-[HASH]/run_000001
      branch  loopkeep/run_000001
      conversation [UUID]
      floor  kernel
      used  [DURATION], 2 steps, 3840 tokens, $0.02
      check  sh test.sh
      baseline  3 tests passed
      last result  3 tests passed
      test files  none changed, nor the check's configuration
      proof  confirmed, of the present content: a fresh copy of the commit passed the original tests
      deliverable
        The notes are written.
    `lk diff run_000001` shows its work; `lk land run_000001` merges it.
    --- exit 0
    "#);
    assert_snapshot!(lk("logs 1"), @r#"
    [TIME] run_000001: Write notes.
    [TIME] started
    [TIME] check sh test.sh
    [TIME]  baseline: 3 tests passed
    [TIME] bash touch notes.txt && echo hello > notes.txt [[DURATION], 1201 tokens]
    [TIME] waiting for you (approval 1): `lk approve 1`, `lk deny 1` or `lk approve 1 --steer TEXT`
    [TIME] item 1 approved
    [TIME] mcp:loopkeep/emit_output The notes are written. [[DURATION], 2481 tokens]
    [TIME] agent: Done.
    [TIME] checkpoint commit [HASH]: loopkeep: checkpoint, run_000001 before its check
    [TIME] check sh test.sh
    [TIME]  result: 3 tests passed
    [TIME] confirming it on a fresh copy of the commit
    [TIME]  proof: confirmed: a fresh copy of the commit passed the original tests
    [TIME] completed: its check passed
    The proof is confirmed, of the present content: a fresh copy of the commit passed the original tests.
    --- exit 0
    "#);
    assert_snapshot!(lk("diff 1"), @r#"
    diff --git a/notes.txt b/notes.txt
    new file mode 100644
    index [HASH]..[HASH]
    --- /dev/null
    +++ b/notes.txt
    @@ -0,0 +1 @@
    +hello
    --- exit 0
    "#);
    assert_snapshot!(lk("land 1"), @r#"
    Landed on main as [HASH], which changes 1 file.
    The proof is confirmed, of the landed content: a fresh copy of the commit passed the original tests.
    The Evidence is verified for the landed content: `sh test.sh`, 3 tests passed.
    Task 1 is completed.
    `lk clean run_000001` removes the run's worktree.
    --- exit 0
    "#);
    assert_snapshot!(lk("clean"), @r#"
    run_000001  completed  [SIZE]  removed
    Freed [SIZE] in 1 worktree; kept 0 KiB in 0 worktrees. Branches stay, and `lk resume` brings a worktree back.
    --- exit 0
    "#);
    assert_snapshot!(lk("run -p 'Do nothing.'"), @r#"
    run_000002
    --- stderr
    Starting run_000002.
    warning: this project's policy.yaml is not trusted, so it can only tighten: lk trust
    Started headless on Task 2. Floor: kernel.
    The agent works on branch loopkeep/run_000002, in [SCENE]/home/.local/share/baton/worktrees/project-[HASH]/run_000002
    Ctrl-C stops following; the run goes on. `lk take-over run_000002` lets you step in.
    [TIME] agent: Nothing more to do.
    run_000002 completed: the agent finished ([DURATION], 0 steps, 1280 tokens, $0.01)
    --- exit 0
    "#);
    assert_snapshot!(lk("show 9"), @r#"
    --- stderr
    error: there is no run `9`
    hint: `lk runs` lists them
    --- exit 1
    "#);
    assert_snapshot!(lk("show"), @r#"
    --- stderr
    error: the following required arguments were not provided:
      <RUN>

    Usage: lk show <RUN>

    For more information, try '--help'.
    --- exit 2
    "#);
}

#[test]
fn a_run_as_json() {
    let scene = scene();
    let lk = |line: &str| output(scene.sh(&format!("lk {line} --json")));

    Run::start_with(&scene, "Write notes.", &["--until", "sh test.sh"]);
    let item = first_run(&scene).wait_for_item("approval");
    assert_snapshot!(lk("status"), @r#"
    {
      "inbox": [
        {
          "kind": "approval",
          "opened": "[TIME]",
          "run": "run_000001",
          "seq": 1,
          "summary": "bash: touch notes.txt && echo hello > notes.txt"
        }
      ],
      "runs": [
        {
          "base": "[HASH]",
          "branch": "loopkeep/run_000001",
          "budget": {
            "steps": null,
            "time_ms": null,
            "tokens": null
          },
          "check": {
            "baseline": "3 tests passed",
            "changed_test_files": [],
            "command": "sh test.sh",
            "passed": true,
            "result": "3 tests passed"
          },
          "conversation": "[UUID]",
          "created_at": "[TIME]",
          "deliverable": null,
          "effort": null,
          "engine": "claude",
          "fallback": null,
          "floor": "kernel",
          "id": "run_000001",
          "keeper_pid": [NUMBER],
          "mode": "headless",
          "model": null,
          "name": "run_000001",
          "pane": null,
          "project": "[SCENE]/project",
          "proof": null,
          "reason": null,
          "resume_at": null,
          "state": "waiting",
          "task": 1,
          "task_id": "[UUID]",
          "title": "Write notes.",
          "turn": "agent",
          "unshared": null,
          "updated_at": "[TIME]",
          "usage": {
            "active_ms": [NUMBER],
            "cost_usd": 0.0,
            "steps": 1,
            "tokens": 1201
          },
          "workdir": "[SCENE]/home/.local/share/baton/worktrees/project-[HASH]/run_000001",
          "workflow": null,
          "working": false
        }
      ]
    }
    --- exit 0
    "#);
    assert_snapshot!(lk("inbox"), @r#"
    [
      {
        "seq": 1,
        "run": "run_000001",
        "opened": "[TIME]",
        "kind": "approval",
        "summary": "bash: touch notes.txt && echo hello > notes.txt"
      }
    ]
    --- exit 0
    "#);
    scene.lk(["approve", &item]).ok();
    first_run(&scene).leaves_no_process();
    assert_snapshot!(lk("wait 1"), @r#"
    {
      "id": "run_000001",
      "name": "run_000001",
      "title": "Write notes.",
      "state": "completed",
      "reason": "its check passed",
      "resume_at": null,
      "mode": "headless",
      "engine": "claude",
      "fallback": null,
      "model": null,
      "effort": null,
      "workflow": null,
      "check": {
        "command": "sh test.sh",
        "baseline": "3 tests passed",
        "result": "3 tests passed",
        "passed": true,
        "changed_test_files": []
      },
      "proof": {
        "level": "confirmed",
        "current": true,
        "new_tests": null,
        "new_test_counts": null,
        "commit": "[HASH]",
        "reason": null,
        "test_changes": null,
        "lent": []
      },
      "turn": null,
      "working": false,
      "task": 1,
      "task_id": "[UUID]",
      "project": "[SCENE]/project",
      "workdir": "[SCENE]/home/.local/share/baton/worktrees/project-[HASH]/run_000001",
      "branch": "loopkeep/run_000001",
      "base": "[HASH]",
      "conversation": "[UUID]",
      "pane": null,
      "floor": "kernel",
      "deliverable": "The notes are written.",
      "unshared": null,
      "usage": {
        "active_ms": [NUMBER],
        "steps": 2,
        "tokens": 3840,
        "cost_usd": 0.0192
      },
      "budget": {
        "time_ms": null,
        "steps": null,
        "tokens": null
      },
      "keeper_pid": null,
      "created_at": "[TIME]",
      "updated_at": "[TIME]"
    }
    --- exit 0
    "#);
    assert_snapshot!(lk("runs"), @r#"
    [
      {
        "id": "run_000001",
        "name": "run_000001",
        "title": "Write notes.",
        "state": "completed",
        "reason": "its check passed",
        "resume_at": null,
        "mode": "headless",
        "engine": "claude",
        "fallback": null,
        "model": null,
        "effort": null,
        "workflow": null,
        "check": {
          "command": "sh test.sh",
          "baseline": "3 tests passed",
          "result": "3 tests passed",
          "passed": true,
          "changed_test_files": []
        },
        "proof": {
          "level": "confirmed",
          "current": true,
          "new_tests": null,
          "new_test_counts": null,
          "commit": "[HASH]",
          "reason": null,
          "test_changes": null,
          "lent": []
        },
        "turn": null,
        "working": false,
        "task": 1,
        "task_id": "[UUID]",
        "project": "[SCENE]/project",
        "workdir": "[SCENE]/home/.local/share/baton/worktrees/project-[HASH]/run_000001",
        "branch": "loopkeep/run_000001",
        "base": "[HASH]",
        "conversation": "[UUID]",
        "pane": null,
        "floor": "kernel",
        "deliverable": "The notes are written.",
        "unshared": null,
        "usage": {
          "active_ms": [NUMBER],
          "steps": 2,
          "tokens": 3840,
          "cost_usd": 0.0192
        },
        "budget": {
          "time_ms": null,
          "steps": null,
          "tokens": null
        },
        "keeper_pid": null,
        "created_at": "[TIME]",
        "updated_at": "[TIME]"
      }
    ]
    --- exit 0
    "#);
    assert_snapshot!(lk("show 1"), @r#"
    {
      "id": "run_000001",
      "name": "run_000001",
      "title": "Write notes.",
      "state": "completed",
      "reason": "its check passed",
      "resume_at": null,
      "mode": "headless",
      "engine": "claude",
      "fallback": null,
      "model": null,
      "effort": null,
      "workflow": null,
      "check": {
        "command": "sh test.sh",
        "baseline": "3 tests passed",
        "result": "3 tests passed",
        "passed": true,
        "changed_test_files": []
      },
      "proof": {
        "level": "confirmed",
        "current": true,
        "new_tests": null,
        "new_test_counts": null,
        "commit": "[HASH]",
        "reason": null,
        "test_changes": null,
        "lent": []
      },
      "turn": null,
      "working": false,
      "task": 1,
      "task_id": "[UUID]",
      "project": "[SCENE]/project",
      "workdir": "[SCENE]/home/.local/share/baton/worktrees/project-[HASH]/run_000001",
      "branch": "loopkeep/run_000001",
      "base": "[HASH]",
      "conversation": "[UUID]",
      "pane": null,
      "floor": "kernel",
      "deliverable": "The notes are written.",
      "unshared": null,
      "usage": {
        "active_ms": [NUMBER],
        "steps": 2,
        "tokens": 3840,
        "cost_usd": 0.0192
      },
      "budget": {
        "time_ms": null,
        "steps": null,
        "tokens": null
      },
      "keeper_pid": null,
      "created_at": "[TIME]",
      "updated_at": "[TIME]"
    }
    --- exit 0
    "#);
    assert_snapshot!(lk("logs 1"), @r#"
    {"seq":[NUMBER],"time":"[TIME]","type":"run.created","id":"run_000001","name":"run_000001","prompt":"Write notes.","mode":"headless","model":null,"project":{"key":"git:[SCENE]/project/.git","root":"[SCENE]/project","git_dir":"[SCENE]/project/.git"},"workdir":"[SCENE]/home/.local/share/baton/worktrees/project-[HASH]/run_000001","worktree":{"branch":"loopkeep/run_000001","base":"[HASH]","from":"main","checkout":"[SCENE]/project"},"task":"[UUID]","agent":"run_000001@vm-[HASH]","budget":{"time_ms":null,"steps":null,"tokens":null},"on_ask":"wait","until":"sh test.sh","workflow":null,"continues_task":false,"shared_ledger":false,"adopted":null}
    {"seq":[NUMBER],"time":"[TIME]","type":"run.started"}
    {"seq":[NUMBER],"time":"[TIME]","type":"check.started","floor":"kernel"}
    {"seq":[NUMBER],"time":"[TIME]","type":"check.finished","observed":{"invocation":{"command":["sh","-c","sh test.sh"]},"content":"[HASH]","outcome":{"exit":{"code":0},"duration_ms":[NUMBER],"tests":{"format":"cargo","passed":3,"failed":0,"skipped":0},"tail":"test result: ok. 3 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in [DURATION]"}},"touched":[],"tests_removed":0}
    {"seq":[NUMBER],"time":"[TIME]","type":"engine.started","driver":"agent","conversation":"[UUID]","seat":"headless","floor":"kernel"}
    {"seq":[NUMBER],"time":"[TIME]","type":"conversation.briefed"}
    {"seq":[NUMBER],"time":"[TIME]","type":"message.delivered","through":1}
    {"seq":[NUMBER],"time":"[TIME]","type":"tool.called","call":"toolu_000000000000000000000001","tool":"bash","subject":"touch notes.txt && echo hello > notes.txt","subagent":null,"level":"ask-first","rule":"ask-touch","reason":"files need a person"}
    {"seq":[NUMBER],"time":"[TIME]","type":"inbox.opened","kind":"approval","call":"toolu_000000000000000000000001","held":{"tool":"bash","cwd":"[SCENE]/home/.local/share/baton/worktrees/project-[HASH]/run_000001","action":{"kind":"shell","command":"touch notes.txt && echo hello > notes.txt"}},"ruling":{"level":"ask-first","rule":"ask-touch","reason":"files need a person"}}
    {"seq":[NUMBER],"time":"[TIME]","type":"inbox.closed","item":[NUMBER],"how":"answered","answer":"approve","for_run":false}
    {"seq":[NUMBER],"time":"[TIME]","type":"tool.finished","call":"toolu_000000000000000000000001","ok":true}
    {"seq":[NUMBER],"time":"[TIME]","type":"tool.called","call":"toolu_000000000000000000000003","tool":"mcp:loopkeep/emit_output","subject":"The notes are written.","subagent":null,"level":"auto-approve","rule":"builtin:bookkeeping","reason":"it changes no file and runs no command"}
    {"seq":[NUMBER],"time":"[TIME]","type":"output.emitted","output":"The notes are written."}
    {"seq":[NUMBER],"time":"[TIME]","type":"tool.finished","call":"toolu_000000000000000000000003","ok":true}
    {"seq":[NUMBER],"time":"[TIME]","type":"agent.said","text":"Done."}
    {"seq":[NUMBER],"time":"[TIME]","type":"change.requested","change":"check"}
    {"seq":[NUMBER],"time":"[TIME]","type":"engine.exited","exit":{"code":143}}
    {"seq":[NUMBER],"time":"[TIME]","type":"checkpoint.committed","by":"agent","commit":"[HASH]","subject":"loopkeep: checkpoint, run_000001 before its check"}
    {"seq":[NUMBER],"time":"[TIME]","type":"change.closed","refusal":null}
    {"seq":[NUMBER],"time":"[TIME]","type":"check.started","floor":"kernel"}
    {"seq":[NUMBER],"time":"[TIME]","type":"check.finished","observed":{"invocation":{"command":["sh","-c","sh test.sh"]},"content":"[HASH]","outcome":{"exit":{"code":0},"duration_ms":[NUMBER],"tests":{"format":"cargo","passed":3,"failed":0,"skipped":0},"tail":"test result: ok. 3 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in [DURATION]"}},"touched":[],"tests_removed":0}
    {"seq":[NUMBER],"time":"[TIME]","type":"check.copy_started","purpose":"confirm"}
    {"seq":[NUMBER],"time":"[TIME]","type":"check.confirm_finished","commit":"[HASH]","finding":"passed","lent":[],"new_tests":null}
    {"seq":[NUMBER],"time":"[TIME]","type":"check.proved","level":"confirmed","content":"[HASH]","content_after":null,"commit":"[HASH]","reason":null,"test_changes":null,"lent":[],"new_tests":null}
    {"seq":[NUMBER],"time":"[TIME]","type":"goal.met"}
    {"seq":[NUMBER],"time":"[TIME]","type":"change.requested","change":"end","state":"completed","reason":"its check passed","conversation":"closed"}
    {"seq":[NUMBER],"time":"[TIME]","type":"check.copy_removed"}
    {"seq":[NUMBER],"time":"[TIME]","type":"run.ended","state":"completed","reason":"its check passed","conversation":"closed"}
    --- exit 0
    "#);
    assert_snapshot!(lk("diff 1"), @r#"
    {
      "run": "run_000001",
      "base": "[HASH]",
      "kept_out": [],
      "diff": "diff --git a/notes.txt b/notes.txt\nnew file mode 100644\nindex [HASH]..[HASH]\n--- /dev/null\n+++ b/notes.txt\n@@ -0,0 +1 @@\n+hello\n"
    }
    --- exit 0
    "#);
    assert_snapshot!(lk("land 1"), @r#"
    {
      "run": "run_000001",
      "branch": "main",
      "commit": "[HASH]",
      "files": [
        "notes.txt"
      ],
      "ignored": [],
      "kept_out": [],
      "persons_commits": [],
      "proof": {
        "level": "confirmed",
        "current": true,
        "new_tests": null,
        "new_test_counts": null,
        "commit": "[HASH]",
        "reason": null,
        "test_changes": null,
        "lent": []
      },
      "refutation": null,
      "task": {
        "number": 1,
        "title": "Write notes.",
        "goal": "Write notes.",
        "state": "completed",
        "proof": {
          "command": "sh test.sh",
          "result": "3 tests passed",
          "verdict": "verified",
          "changed": []
        },
        "facts": [],
        "open_items": []
      },
      "description": null
    }
    --- exit 0
    "#);
    assert_snapshot!(lk("clean"), @r#"
    [
      {
        "run": "run_000001",
        "state": "completed",
        "workdir": "[SCENE]/home/.local/share/baton/worktrees/project-[HASH]/run_000001",
        "bytes": [NUMBER],
        "fate": "removed"
      }
    ]
    --- exit 0
    "#);
    assert_snapshot!(lk("show 9"), @r#"
    --- stderr
    error: there is no run `9`
    hint: `lk runs` lists them
    --- exit 1
    "#);
}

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
