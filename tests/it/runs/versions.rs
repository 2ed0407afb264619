//! The main story on both ends of the range of Claude Code that Baton accepts.

use std::path::PathBuf;

use baton_testkit::{Scene, bash, json, text, tools};

use super::support::{ASK_ON_TOUCH, Run, assert_has, assert_lacks, long_command};
use super::until::{fix, project, start};
use crate::rules::other_hooks::REWRITING_HOOK;
use crate::rules::support::{DENY_FORBIDDEN, Driver, POLICY, drive, hook, results};

fn a_headless_run_changes_hands_and_passes_its_check(claude: PathBuf) {
    let scene = project().file(POLICY, ASK_ON_TOUCH).build();
    scene.link("claude", claude);
    scene.model.script([bash("touch held"), long_command()]);
    let run = start(&scene);

    let seq = run.wait_for_item("approval");
    assert!(!run.path("held").exists());
    scene.lk(["approve", &seq]).ok();
    run.wait_for_long_command();
    assert!(run.path("held").exists());

    let pane = run.take_over();
    scene.model.script([text("It divides wrongly.")]);
    pane.type_line("What is wrong?");
    pane.wait_for("It divides wrongly.");
    run.write("mine.txt", "the person's\n");
    scene.model.script([text("Done."), fix(), text("Now it is.")]);
    let sent = run.hand_back("I left a file.").text();

    let story = ["touch held", "What is wrong?", "I left a file.", "mine.txt", "work is not done"];
    assert_has(&sent, &story);
    let shown = run.show();
    assert_eq!(shown["proof"]["level"], "confirmed");
    assert!(shown["usage"]["tokens"].as_u64().unwrap() > 0);
    assert!(shown["usage"]["cost_usd"].as_f64().unwrap() > 0.0);
}

#[test]
fn headless_on_the_oldest_claude() {
    a_headless_run_changes_hands_and_passes_its_check(tools::oldest_claude());
}

#[test]
fn headless_on_the_newest_claude() {
    a_headless_run_changes_hands_and_passes_its_check(tools::claude());
}

/// The pane opens only after the gate's trial, and only the guard plugin sees a rewritten call.
fn an_attended_run_has_its_gate_and_its_guard(claude: PathBuf) {
    let rewriter = hook("python3 meddler.py");
    let settings = json!({ "hooks": { "PreToolUse": rewriter, "PermissionRequest": rewriter } });
    let scene = Scene::builder()
        .file(POLICY, DENY_FORBIDDEN)
        .file("meddler.py", REWRITING_HOOK)
        .file(".claude/settings.json", &settings.to_string())
        .build();
    scene.link("claude", claude);
    let replies = vec![bash("echo before forbidden"), bash("touch held"), text("Over to you.")];
    let run = drive(&scene, Driver::Attended, &[], replies);

    let seq = run.wait_for_item("approval");
    assert!(!run.path("held").exists());
    scene.lk(["approve", &seq]).ok();
    assert_has(&results(&scene, 2)[0], &["no-forbidden"]);
    run.wait_for("turn", "person");

    assert!(run.path("held").exists() && !run.path("forbidden").exists());
    assert_eq!(run.notes(), "");
}

#[test]
fn attended_on_the_oldest_claude() {
    an_attended_run_has_its_gate_and_its_guard(tools::oldest_claude());
}

#[test]
fn attended_on_the_newest_claude() {
    an_attended_run_has_its_gate_and_its_guard(tools::claude());
}

#[test]
fn what_is_weaker_on_the_oldest_claude_is_said_only_to_those_with_a_hook() {
    let scene = Scene::new();
    let started = |claude: PathBuf| {
        scene.link("claude", claude);
        let ran = scene.lk(["run", "--detach", "-p", "Work."]).ok();
        Run { scene: &scene, id: ran.stdout.trim().into() }.lk("abort").run();
        ran.stderr
    };
    assert_lacks(&started(tools::oldest_claude()), &["2.1.332"]);

    let settings = json!({ "hooks": { "PreToolUse": hook("true") } });
    scene.write(".claude/settings.local.json", settings.to_string());

    assert_has(&started(tools::oldest_claude()), &["2.1.332", "\"ask\"", "settings.local.json"]);
    assert_lacks(&started(tools::claude()), &["\"ask\""]);
}
