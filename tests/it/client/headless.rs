//! `claude -p` and the scripted model.

use baton_testkit::{
    Model, Scene, bash, calls, edit, error, json, read, reply_with, text, tool, write,
};

#[test]
fn scripted_calls_run_and_their_results_reach_the_model() {
    let scene = Scene::builder().folder("my #1; café").build();
    scene.model.script([
        write("a.txt", "one\n"),
        calls([read("a.txt"), bash("cat missing")]),
        edit("a.txt", "one", "two"),
        reply_with(|request| text(format!("{} results", request.tool_results().len()))),
    ]);

    let result = scene
        .claude(["-p", "Go.", "--output-format=json", "--allowedTools=Write,Edit,Bash"])
        .json();

    assert_eq!(result["result"], "4 results");
    assert_eq!(result["usage"]["output_tokens"], 4 * Model::OUTPUT_TOKENS);
    assert_eq!(scene.read("a.txt"), "two\n");
    let failed: Vec<_> =
        scene.model.last().tool_results().into_iter().filter(|r| r.is_error).collect();
    assert!(matches!(&failed[..], [only] if only.text.contains("missing")), "{failed:?}");
}

#[test]
fn a_subagent_has_its_own_queue() {
    let scene = Scene::new();
    let task = json!({ "description": "Count", "prompt": "COUNT the files", "subagent_type": "general-purpose" });
    scene.model.script([tool("Agent", task)]);
    scene.model.script_for("COUNT", [text("There is one file.")]);

    scene
        .claude(["-p", "Go."])
        .env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1")
        .ok()
        .says(Model::CLOSING);

    assert!(scene.model.last().last_tool_result().text.contains("There is one file."));
}

#[test]
fn a_held_reply_waits_for_its_release() {
    let scene = Scene::new();
    let (reply, hold) = text("At last.").held();
    scene.model.script([reply]);

    let mut client = scene.claude(["-p", "Go."]).spawn();
    hold.wait_until_reached();
    assert!(client.is_running());
    assert!(scene.processes().iter().any(|process| process.pid == client.pid()));
    hold.release();

    client.wait().ok().says("At last.");
}

#[test]
fn an_http_error_ends_the_client() {
    let scene = Scene::new();
    scene.model.respond(|_| error(429, "Slow down.").header("retry-after", "3600"));

    let result = scene.claude(["-p", "Go.", "--output-format=json"]).run().exits(1).json();

    assert_eq!(result["api_error_status"], 429);
}

#[test]
fn compaction_is_answered_without_taking_from_the_script() {
    let scene = Scene::new();
    scene.model.script([text("First."), text("Second.")]);
    scene.claude(["-p", "Go."]).ok();

    scene.claude(["-p", "--continue", "/compact"]).ok();
    scene.claude(["-p", "--continue", "Go on."]).ok().says("Second.");

    assert!(scene.model.last().contains(Model::SUMMARY));
}
