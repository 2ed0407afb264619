//! The real Claude Code takes up what the installer wrote.

use baton_testkit::{Cmd, Scene, bash, json, text, tool};

use super::*;

const TITLE: &str = "Parse the ISO dates";

/// Words of the opening, which only a hook that ran can supply.
const OPENING: &str = "The current UTC time is";

fn headless(scene: &Scene) -> Cmd {
    // The client hides MCP tools behind a search only against Anthropic's own address, or when told to.
    scene
        .claude(["-p", "--permission-mode=manual", "--output-format=json"])
        .env("ENABLE_TOOL_SEARCH", "true")
}

/// The hook speaks, the tools are there and allowed, and quitting ends the Session.
#[track_caller]
fn check_unattended(scene: &Scene, folder: &str) {
    scene.model.script([tool("mcp__memprove__begin", json!({ "new_task": TITLE }))]);

    let result = headless(scene).cwd(folder).arg("Go.").json();

    assert_eq!(result["permission_denials"], json!([]));
    let first = &scene.model.requests()[0];
    assert_eq!(first.text().matches(OPENING).count(), 1);
    assert!(first.tool("ToolSearch").is_some() && first.tool("mcp__memprove__begin").is_some());
    let pack = scene.memprove(["pack", "--task", "1", "--json"]).json();
    assert_eq!(pack["sessions"][0]["state"], "ended");
}

#[test]
fn an_untrusted_project_works_unattended() {
    let scene = Scene::builder().folder("my #1; café").untrusted().build();
    install(&scene);

    check_unattended(&scene, ".");
}

#[test]
fn the_local_scope_works_unattended() {
    let scene = Scene::builder().file(MCP, TEAM_MCP).untrusted().build();
    install(&scene);

    check_unattended(&scene, ".");
}

#[test]
fn a_linked_worktree_works_unattended() {
    let scene = Scene::new();
    scene.git(["worktree", "add", "../linked"]).ok();
    scene.memprove(["init", "--allow-tools"]).cwd("../linked").ok();

    check_unattended(&scene, "../linked");
}

#[test]
fn the_rules_allow_run_by_name_and_by_any_path_and_nothing_else() {
    let check = |folder: &str| {
        let scene = Scene::new();
        let copy = copy_of_memprove(&scene, folder);
        scene.command(&copy).args(["hook", "install", "--allow-tools"]).ok();
        let word = baton_core::text::shell_word(&copy);
        scene.model.script([
            tool("mcp__memprove__begin", json!({ "new_task": TITLE })),
            bash("memprove run -- touch by-name"),
            bash(format!("{word} run -- touch by-path")),
            bash("memprove hook uninstall"),
        ]);

        let result = headless(&scene).arg("Go.").json();

        assert!(scene.model.last().contains(OPENING));
        assert!(scene.exists("by-name") && scene.exists("by-path"), "{result}");
        assert_eq!(
            result["permission_denials"][0]["tool_input"]["command"],
            "memprove hook uninstall"
        );
    };
    check("it's my bin");
    check("café(1)");
}

#[test]
fn the_hook_runs_again_after_a_resume_and_a_compaction() {
    let scene = Scene::new();
    install(&scene);
    headless(&scene).arg("Go.").ok();
    scene.memprove(["begin", "--new-task", TITLE]).ok();

    headless(&scene).args(["--continue", "Go on."]).ok();
    assert!(scene.model.last().contains(TITLE));

    let mut client = headless(&scene)
        .args([
            "--continue",
            "--input-format=stream-json",
            "--output-format=stream-json",
            "--verbose",
        ])
        .stdin_open()
        .spawn();
    let user = |content: &str| json!({ "type": "user", "message": { "role": "user", "content": content } });
    client.send(user("/compact"));
    client.wait_for("compact_boundary");
    client.send(user("And now?"));
    client.wait().ok().says("SessionStart:compact");
    assert!(scene.model.last().contains(TITLE));
}

#[test]
fn an_interactive_client_starts_the_server_unasked_and_gets_the_pack_after_a_clear() {
    let scene = Scene::new();
    install(&scene);
    scene
        .model
        .script([tool("mcp__memprove__begin", json!({ "new_task": TITLE })), text("Begun.")]);
    let pane = scene.terminal(["claude", "--permission-mode", "manual"]);
    pane.wait_for_prompt();
    pane.type_line("Start.");
    pane.wait_for("Begun.");
    assert!(!scene.model.last().last_tool_result().is_error);

    pane.type_line("/clear");
    pane.wait_for_screen("an empty conversation", |screen| !screen.contains("Begun."));
    pane.type_line("Where were we?");

    let fresh = scene.model.wait_for_text("Where were we?");
    assert!(fresh.contains(TITLE) && !fresh.contains("Begun."));
}

#[test]
fn after_an_uninstall_the_client_knows_nothing_of_memprove() {
    let scene = Scene::builder().file(MCP, TEAM_MCP).build();
    install(&scene);
    headless(&scene).arg("Go.").ok();

    uninstall(&scene);

    headless(&scene).arg("Go.").ok();
    let request = scene.model.last();
    assert!(!request.contains(OPENING) && request.tool("mcp__memprove__pack").is_none());
}
