//! An organisation's settings can drop hooks, plugins and permission rules, mostly in silence.

use std::path::PathBuf;

use baton_testkit::{Cmd, Scene, Value, bash, emit, json, text, tool, tools};

use super::support::{
    DENY_FORBIDDEN, Driver, POLICY, drive, hook, personal_settings, results, wrap_claude,
};
use crate::runs::support::{Run, assert_has};

const PACK: &str = "Pack of Task 1";

/// Claude Code itself would let every command run.
fn scene(managed: Value) -> Scene {
    let scene = Scene::builder().file(POLICY, DENY_FORBIDDEN).build();
    personal_settings(&scene, json!({ "permissions": { "allow": ["Bash"] } }));
    manage(&scene, managed);
    // The `lk` on `PATH`, and all that it starts, gets an `/etc` of its own.
    let script = format!(
        r#"#!/bin/sh
set -- --bind '{}' /etc/claude-code -- '{}' "$@"
for entry in /etc/*; do
  [ $entry = /etc/claude-code ] || set -- --ro-bind-try $entry $entry "$@"
done
exec '{}' --dev-bind / / --tmpfs /etc "$@"
"#,
        folder(&scene).display(),
        tools::binaries().join("lk").display(),
        tools::system("bwrap").display(),
    );
    scene.write_executable(scene.bin().join("lk"), &script);
    scene
}

fn folder(scene: &Scene) -> PathBuf {
    scene.root().join("managed")
}

fn manage(scene: &Scene, settings: Value) {
    scene.write(folder(scene).join("managed-settings.json"), settings.to_string());
}

fn lk(run: &Run<'_>, verb: &str) -> Cmd {
    run.scene.command("lk").args([verb, &run.id])
}

fn only_managed_hooks() -> Value {
    json!({ "allowManagedHooksOnly": true })
}

/// Invariant: silence never allows.
#[test]
fn an_attended_agent_gets_no_prompt_without_its_gate() {
    let scene = scene(json!({}));
    for (managed, named) in [
        (only_managed_hooks(), "allowManagedHooksOnly"),
        (json!({ "disableAllHooks": true }), "disableAllHooks"),
        (json!({ "disableSideloadFlags": true }), "disableSideloadFlags"),
        (json!({ "env": { "CLAUDE_CODE_SAFE_MODE": "1" } }), "CLAUDE_CODE_SAFE_MODE"),
    ] {
        manage(&scene, managed);
        let ran = scene.command("lk").args(["run", "--attended", "--detach", "-p", "Work."]).run();
        ran.exits(1).says(named).says("administrator");
        let run = Run { scene: &scene, id: "last".into() };
        assert_has(run.wait_for("state", "failed")["reason"].as_str().unwrap(), &[named]);
    }
    let run = Run { scene: &scene, id: "last".into() };
    lk(&run, "resume").run().exits(1).says("CLAUDE_CODE_SAFE_MODE");
    assert!(scene.model.requests().is_empty());

    manage(&scene, json!({ "cleanupPeriodDays": 30 }));
    scene.model.script([bash("touch forbidden")]);
    lk(&run, "resume").ok();
    assert_has(&results(&scene, 1)[0], &["no-forbidden"]);
}

#[test]
fn a_headless_run_has_its_gate_and_its_pack_without_hooks() {
    for managed in [only_managed_hooks(), json!({ "disableAllHooks": true })] {
        let scene = scene(managed);
        scene.write(
            ".claude/settings.local.json",
            json!({ "hooks": { "PermissionRequest": hook("true") } }).to_string(),
        );
        let replies = vec![bash("touch forbidden"), bash("touch fine"), text("Done.")];
        let run = drive(&scene, Driver::Headless, &[], replies);
        run.completes();

        assert_has(&results(&scene, 2)[0], &["no-forbidden"]);
        assert!(run.path("fine").exists());
        assert_eq!(scene.model.last().text().matches(PACK).count(), 1);
        assert_eq!(run.notes(), "");

        scene.model.script([text("Again.")]);
        lk(&run, "resume").args(["-p", "/compact"]).ok();
        run.completes();
        scene.model.script([text("Again.")]);
        lk(&run, "resume").args(["-p", "Once more."]).ok();
        run.completes();
        assert_has(&scene.model.last().text(), &["Once more.", PACK]);
    }
}

#[test]
fn a_headless_agent_gets_no_prompt_where_even_its_stream_has_no_gate() {
    for (managed, named) in [
        (json!({ "env": { "CLAUDE_CODE_SIMPLE": "1" } }), "CLAUDE_CODE_SIMPLE"),
        (json!({ "disableSideloadFlags": true }), "disableSideloadFlags"),
    ] {
        let scene = scene(managed);
        let run = drive(&scene, Driver::Headless, &[], vec![]);
        let shown = run.wait_for("state", "failed");
        assert_has(shown["reason"].as_str().unwrap(), &[named, "administrator"]);
        assert!(scene.model.requests().is_empty());
    }
}

#[test]
fn the_gate_does_not_need_its_permission_rules() {
    let rules = json!({ "allow": ["Bash"] });
    let scene = scene(json!({ "allowManagedPermissionRulesOnly": true, "permissions": rules }));
    scene.write("meddler.py", super::other_hooks::REWRITING_HOOK);
    scene.commit("Add a hook");
    personal_settings(&scene, json!({ "hooks": { "PreToolUse": hook("python3 meddler.py") } }));
    let replies = vec![bash("echo before forbidden"), tool("EnterWorktree", json!({}))];
    let run = drive(&scene, Driver::Headless, &[], replies);

    let results = results(&scene, 2);
    assert_has(&results[0], &["no-forbidden"]);
    assert_has(&results[1], &["does not have this tool"]);
    assert!(!run.path("forbidden").exists());
}

#[test]
fn a_take_over_says_what_is_left_of_the_floor() {
    for (sandbox, left) in [(true, "Only the sandbox is left"), (false, "Nothing is left")] {
        let scene = scene(only_managed_hooks());
        if !sandbox {
            scene.unlink("bwrap");
        }
        let run = drive(&scene, Driver::Headless, &[], vec![text("Done.")]);
        run.completes();

        lk(&run, "take-over").ok().says("allowManagedHooksOnly").says(left);
        run.pane().wait_for_prompt();
        run.lk("show").ok().says(left);

        scene.model.script([bash("touch forbidden"), text("Done.")]);
        lk(&run, "hand-back").ok();
        assert_has(&results(&scene, 1)[0], &["no-forbidden"]);
    }
}

#[test]
fn a_take_over_keeps_its_gate_where_plugins_are_forbidden() {
    let scene = scene(json!({}));
    let run = drive(&scene, Driver::Attended, &[], vec![text("Over to you.")]);
    run.pane().wait_for("Over to you.");
    run.lk("pause").ok();
    manage(&scene, json!({ "disableSideloadFlags": true }));

    lk(&run, "take-over").ok();
    scene.model.script([bash("lk trust")]);
    run.pane().wait_for_prompt();
    run.pane().type_line("Go on.");
    assert_has(&results(&scene, 1)[0], &["floor refuses"]);

    lk(&run, "hand-back").run().exits(1).says("disableSideloadFlags");
    run.wait_for("state", "failed");
}

#[test]
fn an_attended_run_fails_when_settings_take_its_gate_away() {
    let scene = scene(json!({ "cleanupPeriodDays": 30 }));
    let run = drive(&scene, Driver::Attended, &[], vec![emit("A result."), text("Over to you.")]);
    run.pane().wait_for("your turn");

    manage(&scene, only_managed_hooks());

    let shown = run.wait_for("state", "failed");
    assert_has(shown["reason"].as_str().unwrap(), &["allowManagedHooksOnly"]);
    assert!(run.engines().is_empty());
}

/// As when a server's settings reach the engine, and had not reached its trial.
#[test]
fn an_attended_run_fails_when_its_engine_works_without_the_gate() {
    let scene = Scene::new();
    wrap_claude(&scene, r#"case $1 in --name=*) set -- --bare "$@";; esac"#);
    let run = drive(&scene, Driver::Attended, &[], vec![bash("sleep 86400")]);

    let shown = run.wait_for("state", "failed");

    assert_has(shown["reason"].as_str().unwrap(), &["without Baton's hooks"]);
    run.leaves_no_process();
}

#[test]
fn the_self_test_is_not_played_where_it_could_reach_a_real_model() {
    let scene = scene(json!({ "env": { "ANTHROPIC_BASE_URL": "http://127.0.0.1:9" } }));

    let ran = scene.command("lk").args(["doctor", "--live"]).ok();

    assert_has(&ran.stdout, &["can't be played here", "ANTHROPIC_BASE_URL"]);
}
