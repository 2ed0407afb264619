//! The real client's shell, hooks and MCP server agree on whose Session it is.

use baton_testkit::{Signal, Terminal, bash, hang, json, text, tool, wait_for, wait_until};

use super::claude::{installed, mcp, no_call_failed};
use super::*;

const ALLOWED: [&str; 2] = ["--allowedTools", "Bash(memprove:*)"];

/// Writes once through the shell and once through MCP, and returns what the model was sent first.
fn turn(scene: &Scene, pane: &Terminal<'_>, name: &str) -> String {
    let done = format!("Finished {name}.");
    scene.model.script([
        mcp("checkpoint", json!({"open": [format!("{name}-mcp")]})),
        bash(format!("memprove checkpoint create --open {name}-shell")),
        text(&done),
    ]);
    pane.wait_for_prompt();
    pane.type_line(&format!("Do {name}."));
    pane.wait_for(&done);
    no_call_failed(scene);
    pane.wait_for_prompt();
    scene.model.wait_for_text(&format!("Do {name}.")).text()
}

fn interactive<'a>(scene: &'a Scene, more: &[&str]) -> Terminal<'a> {
    scene.terminal(["claude"].iter().chain(more).chain(&ALLOWED))
}

#[test]
fn a_session_outlasts_clear_and_compaction_and_ends_when_the_person_quits() {
    let scene = installed(project());
    let pane = interactive(&scene, &[]);
    scene.model.script([bash("memprove begin --new-task Dates")]);
    assert!(turn(&scene, &pane, "start").contains("No Task is open."));

    pane.type_line("/clear");
    let sent = turn(&scene, &pane, "cleared");
    assert!(sent.contains("You hold Session 1") && !sent.contains("Do start."), "{sent}");

    pane.type_line("/compact");
    pane.wait_for("Compacted");
    let sent = turn(&scene, &pane, "compacted");
    assert!(
        sent.contains("You hold Session 1") && sent.contains("「cleared-shell」from Session 1"),
        "{sent}"
    );

    assert_eq!(column(&scene, "statements", &["session"]), ["1"; 6]);
    pane.type_line("/exit");
    pane.wait_until_closed();
    assert_eq!(sessions(&scene), ["null ended its client's exit"]);
}

#[test]
fn a_session_begun_after_clear_is_shared_although_the_mcp_server_keeps_the_old_conversation() {
    let scene = installed(project());
    let pane = interactive(&scene, &[]);
    pane.wait_for_prompt();
    pane.type_line("/clear");
    scene.model.script([
        mcp("begin", json!({"new_task": "Dates"})),
        bash("memprove begin --new-task Probe --agent-name p --agent-role sub_agent"),
    ]);
    turn(&scene, &pane, "cleared");

    let lines = by(&scene, "x", "ledger export").ok().json_lines();
    let bodies =
        lines.iter().filter_map(|line| serde_json::from_str::<Value>(line["body"].as_str()?).ok());
    let clients: Vec<_> = bodies
        .filter(|body| body["type"] == "session.began")
        .map(|body| body["client"].clone())
        .collect();
    assert_ne!(clients[0]["key"], clients[1]["key"], "the MCP server now learns of /clear");
    assert_eq!(clients[0]["process"], clients[1]["process"]);
    pane.kill();
    wait_until("closing the terminal ends the Session", || !sessions(&scene)[0].contains("open"));
}

#[test]
fn a_resumed_conversation_keeps_its_session_also_through_a_clear() {
    let scene = installed(project());
    let conversation = uuid::Uuid::new_v4().to_string();
    scene.model.script([mcp("begin", json!({"new_task": "Dates"})), hang()]);
    let mut killed = scene.claude(["-p", "Begin.", "--session-id", &conversation]).spawn();
    scene.model.wait_for_text("Began Session 1");
    wait_for("the transcript is saved", || {
        scene.sh("grep -rq 'Began Session 1' ~/.claude/projects").run().code.eq(&0).then_some(())
    });
    killed.signal(Signal::KILL);
    killed.wait();

    let pane = interactive(&scene, &["--resume", &conversation]);
    pane.wait_for_prompt();
    pane.type_line("/clear");
    assert!(turn(&scene, &pane, "resumed").contains("You hold Session 1"));
    assert_eq!(authors(&scene), ["resumed-mcp 1", "resumed-shell 1"]);
}

#[test]
fn two_agents_in_one_folder_keep_their_own_sessions() {
    let scene = installed(begun());
    by(&scene, "a", "end").ok();
    let (held, hold) = bash("memprove checkpoint create --open from-one").held();
    scene.model.script_for("agent one", [mcp("begin", json!({})), held, text("Done.")]);
    scene.model.script_for(
        "agent two",
        [bash("memprove begin"), mcp("checkpoint", json!({"open": ["from-two"]})), text("Done.")],
    );

    let one = scene.claude(["-p", "You are agent one."]).args(ALLOWED).spawn();
    hold.wait_until_reached();
    scene.claude(["-p", "You are agent two."]).args(ALLOWED).ok();
    assert_eq!(column(&scene, "sessions", &["state"]), ["ended", "open", "ended"]);
    hold.release();
    one.wait().ok();

    assert_eq!(authors(&scene), ["from-two 3", "from-one 2"]);
}

#[test]
fn a_subagent_names_its_own_session_and_leaves_its_parents_alone() {
    let scene = installed(project());
    let dispatch = json!({"description": "Help", "prompt": "You are the helper.", "subagent_type": "general-purpose"});
    scene.model.script([
        mcp("begin", json!({"new_task": "Dates"})),
        tool("Agent", dispatch),
        mcp("decide", json!({"text": "by-parent"})),
        mcp("end", json!({})),
        text("Done."),
    ]);
    scene.model.script_for("You are the helper.", [
        mcp("begin", json!({"agent_name": "helper", "agent_role": "sub_agent"})),
        bash("memprove run --session 2 -- true"),
        mcp("checkpoint", json!({"agent_name": "helper", "facts": [{"text": "by-helper", "evidence": ["last"]}]})),
        text("Helped."),
    ]);

    let claude = scene.claude(["-p", "Lead."]).env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
    claude.env("MEMPROVE_AGENT_NAME", "lead").ok();

    assert_eq!(authors(&scene), ["by-helper 2", "by-parent 1"]);
    assert_eq!(sessions(&scene), ["lead ended lead", "helper ended lead"]);
    assert_eq!(pack(&scene)["sessions"][1]["parent"], pack(&scene)["sessions"][0]["id"]);
}
