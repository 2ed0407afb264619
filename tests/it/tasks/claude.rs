//! Unattended takeover on the real Claude Code, with no `lk`.

use baton_testkit::{Signal, bash, hang, json, text, tool, write};

use super::*;

pub(super) fn installed(scene: Scene) -> Scene {
    scene.memprove(["hook", "install", "--allow-tools"]).ok();
    scene
}

pub(super) fn mcp(name: &str, input: Value) -> baton_testkit::Reply {
    tool(&format!("mcp__memprove__{name}"), input)
}

/// Asserts that the model's latest conversation had no call refused.
#[track_caller]
pub(super) fn no_call_failed(scene: &Scene) {
    let failed: Vec<_> =
        scene.model.last().tool_results().into_iter().filter(|result| result.is_error).collect();
    assert!(failed.is_empty(), "{failed:#?}");
}

#[test]
fn a_second_agent_takes_over_from_one_that_was_killed() {
    let test = |name: &str| format!("require('node:test')('{name}', () => {{}});\n");
    let scene = installed(Scene::builder().file("add.test.js", &test("adds")).build());
    scene.link("node", baton_testkit::tools::system("node"));
    let claude = |name, prompt| {
        scene
            .claude(["-p", prompt, "--permission-mode", "acceptEdits"])
            .env("MEMPROVE_AGENT_NAME", name)
    };

    scene.model.script([
        mcp("begin", json!({"new_task": "Build a calculator"})),
        bash("memprove run -- node --test"),
        mcp("checkpoint", json!({"facts": [{"text": "Adding works", "evidence": ["r1"]}], "next": "Test subtraction"})),
        hang(),
    ]);
    let mut first = claude("night-1", "Build it.").spawn();
    scene.model.wait_for_text("Recorded on Task 1");
    no_call_failed(&scene);
    first.signal(Signal::KILL);
    first.wait();

    scene.model.script([
        mcp("end", json!({"session": 1, "abandoned": true, "reason": "the operator says it is gone"})),
        mcp("begin", json!({})),
        write("sub.test.js", &test("subtracts")),
        bash("memprove run -- node --test"),
        mcp("checkpoint", json!({"facts": [{"text": "Subtracting works", "evidence": ["last"]}], "reaffirm_all": true})),
        mcp("end", json!({"reason": "done"})),
        text("Done."),
    ]);
    claude("night-2", "Go on. The previous run is gone.").ok();

    no_call_failed(&scene);
    let sent = scene.model.wait_for_text("The previous run is gone.");
    for phrase in [
        "You are agent「night-2」(orchestrator)",
        "The current UTC time is 20",
        "in its first checkpoint.\n\nPack of Task 1「Build a calculator」",
        "Session 1: not ended; began at 20",
        "; agent「night-1」(orchestrator); to take over:",
        "「Test subtraction」",
        "[verified]「Adding works」from Session 1; r1「node --test」1 test passed",
    ] {
        assert!(sent.contains(phrase), "{phrase} is not in {}", sent.text());
    }
    assert_eq!(sessions(&scene), ["night-1 abandoned night-2", "night-2 ended night-2"]);
    assert_eq!(
        column(&scene, "statements", &["session", "verdict"]),
        ["1 verified", "1 unconfirmed", "2 verified"]
    );
}

#[test]
fn the_tools_are_loaded_without_a_tool_search() {
    let scene = installed(project());
    scene.claude(["-p", "Hello."]).env("ENABLE_TOOL_SEARCH", "true").ok();

    let request = scene.model.last();
    let offered = request.body["tools"].as_array().unwrap();
    let loaded = |tool: &&Value| {
        tool["name"].as_str().unwrap().starts_with("mcp__memprove__")
            && tool["defer_loading"] != true
    };
    assert!(request.tool("ToolSearch").is_some(), "tool search is on");
    assert_eq!(offered.iter().filter(loaded).count(), 10);
}

/// The first command in backticks that starts with `start`.
fn advised<'a>(sent: &'a str, start: &str) -> &'a str {
    sent.split('`').find(|part| part.starts_with(start)).unwrap_or_else(|| panic!("{sent}"))
}

#[test]
fn an_unnamed_agent_that_follows_the_opening_takes_over_from_an_unnamed_one() {
    let scene = installed(Scene::new());
    scene.model.script([mcp("begin", json!({"new_task": "Dates"})), hang()]);
    let mut first = scene.claude(["-p", "Build it."]).spawn();
    scene.model.wait_for_text("Began Session 1");
    first.signal(Signal::KILL);
    first.wait();

    scene.model.clear_script();
    scene.model.respond(|request| match request.tool_results().len() {
        0 => {
            let sent = request.first_user_text();
            let command = advised(&sent, "memprove begin --takeover --previous-run-gone");
            let name = command.split_once("--agent-name ").map(|(_, name)| name);
            mcp("begin", json!({"takeover": true, "previous_run_gone": true, "agent_name": name}))
        }
        // Its later calls need no name.
        1 => mcp("checkpoint", json!({"next": "Parse them"})),
        _ => text("Done."),
    });
    scene.claude(["-p", "Go on; the previous run is gone."]).ok();

    no_call_failed(&scene);
    assert_eq!(column(&scene, "sessions", &["state"]), ["abandoned", "ended"]);
    let sent = scene.model.last().first_user_text();
    assert!(sent.contains("Session 1: once you declare your name, (a) holds"), "{sent}");
    assert!(advised(&sent, "memprove begin --task 1").contains("--agent-name agent-2-"));
}
