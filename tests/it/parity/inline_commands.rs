//! A slash command's inline shell lines.

use baton_testkit::{Scene, SceneBuilder, bash, json, tool};

use super::comparison::Comparison;
use crate::rules::support::{DENY_FORBIDDEN, POLICY, logged_in};
use crate::runs::support::{Run, assert_has};

fn project() -> SceneBuilder {
    let command = |line: &str| {
        format!("---\ndescription: Ships.\nallowed-tools: Bash({line}:*)\n---\nGot: !`{line}`\n")
    };
    let asks = json!({ "permissions": { "ask": ["Bash(touch asked)"] } });
    Scene::builder()
        .file(POLICY, DENY_FORBIDDEN)
        .file(".claude/settings.json", &asks.to_string())
        .file(".claude/commands/ship.md", &command("git ls-files README.md"))
        .file(".claude/commands/list.md", &command("git ls-files -- README.md"))
        .file(".claude/commands/hold.md", &command("touch held"))
        .file(".claude/commands/ask.md", &command("touch asked"))
        .file(".claude/commands/forbid.md", &command("touch forbidden"))
        .file(".claude/commands/break.md", &command("git no-such-verb"))
}

fn an_inline_line_is_judged_like_any_call(scene: &Scene) {
    let script = [bash("echo one"), tool("Skill", json!({ "skill": "list" })), bash("echo two")];
    let comparison = Comparison::of(scene, script);
    let sent =
        Comparison { prompt: "/ship", allowed: "Bash(echo:*),Skill", ..comparison }.assert_same();
    assert_eq!(sent.text.matches("Got: README.md").count(), 2);
    assert_eq!(sent.run.events("tool.called").len(), 5);
    assert_eq!(sent.run.events("tool.finished").len(), 5);

    let run = Run::start(scene, "/hold");
    let item = run.wait_for_item("approval");
    assert!(!run.path("held").exists());
    scene.lk(["approve", &item]).ok();
    run.completes();
    assert!(run.path("held").exists());

    let turns = scene.model.requests().len();
    scene.lk(["run", "-p", "/forbid"]).run().exits(1).says("no-forbidden");
    assert_eq!(scene.model.requests().len(), turns);
}

#[test]
fn an_inline_line_runs_waits_or_fails_the_run() {
    an_inline_line_is_judged_like_any_call(&project().build());
}

#[test]
fn so_it_does_on_a_team_login() {
    an_inline_line_is_judged_like_any_call(&logged_in(project(), "team"));
}

#[test]
fn the_clients_own_ask_rule_holds_a_line_and_one_that_fails_ends_the_run() {
    let scene = project().build();
    let run = Run::start(&scene, "/ask");
    scene.lk(["deny", &run.wait_for_item("approval")]).ok();
    assert_has(&run.wait_for("state", "failed").to_string(), &["/ask did not reach the agent"]);

    scene.lk(["run", "-p", "/break"]).run().exits(1).says("no-such-verb");
    assert!(scene.model.requests().is_empty() && !run.path("asked").exists());
}

#[test]
fn an_attended_runs_held_line_waits_in_the_inbox() {
    let scene = project().build();
    let run = Run::start_with(&scene, "/hold", &["--attended"]);
    scene.lk(["approve", &run.wait_for_item("approval")]).ok();
    scene.model.wait_for_text("Got:");
    assert!(run.path("held").exists());
}
