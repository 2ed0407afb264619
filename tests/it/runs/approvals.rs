//! The gate of a headless run, and the person's answers.

use baton_testkit::{Model, Scene, bash, json, text, tool, wait_until, write};

use super::support::{ASK_ON_TOUCH, Run, assert_has, scene_with_policy};

#[test]
fn a_held_call_runs_only_if_approved_and_every_answer_reaches_the_agent() {
    let scene = scene_with_policy(ASK_ON_TOUCH);
    scene.model.script(["touch a", "touch b", "touch c", "touch d"].map(bash));
    let run = Run::start(&scene, "Make files.");

    let seq = run.wait_for_item("approval");
    assert_eq!(run.field("state"), "waiting");
    assert_eq!(run.inbox("approval")[0]["summary"], "bash: touch a");
    assert_has(
        &scene.lk(["inbox", &seq]).ok().stdout,
        &["touch a", "ask-touch", "files need a person"],
    );
    assert!(!run.path("a").exists());
    scene.lk(["approve", &seq, "--ack"]).run().exits(1).says("is an approval");
    scene.lk(["approve", &seq]).ok();
    scene.lk(["deny", &seq]).run().exits(1).says("no longer open");
    scene.lk(["deny", &run.wait_for_item("approval"), "--reason", "Not b."]).ok();
    scene.lk(["approve", &run.wait_for_item("approval"), "--steer", "Use d."]).ok();
    scene
        .lk(["approve", &run.wait_for_item("approval"), "--steer", "--instruction", "- stop"])
        .ok();
    run.completes();

    assert_eq!(run.git(&["diff", "--name-only", "HEAD~"]), "a");
    let results = scene.model.last().tool_results();
    assert_eq!(
        results.iter().map(|result| result.is_error).collect::<Vec<_>>(),
        [false, true, true, true]
    );
    assert_has(&results[1].text, &["denied", "Not b."]);
    assert_has(&results[2].text, &["did not run", "Use d."]);
    assert_has(&results[3].text, &["- stop"]);
}

#[test]
fn an_approval_covers_one_call_unless_it_is_for_the_run() {
    let scene = scene_with_policy(ASK_ON_TOUCH);
    scene.model.script(["touch a", "touch a", "touch b", "touch c"].map(bash));
    let run = Run::start(&scene, "Make files.");

    scene.lk(["approve", &run.wait_for_item("approval")]).ok();
    scene.lk(["approve", &run.wait_for_item("approval"), "--for-run"]).ok();

    run.completes();
    assert_eq!(run.git(&["diff", "--name-only", "HEAD~"]), "a\nb\nc");
}

#[test]
fn a_subagents_calls_pass_the_gate_and_its_tokens_count_once() {
    let scene = scene_with_policy(ASK_ON_TOUCH);
    let job = json!({ "description": "Help", "prompt": "HELPER job", "subagent_type": "general-purpose" });
    scene.model.script([tool("Agent", job)]);
    scene.model.script_for("HELPER", [bash("touch theirs"), text("Helped.")]);
    let run = Run::start(&scene, "Delegate.");

    scene.lk(["approve", &run.wait_for_item("approval")]).ok();

    run.completes();
    let calls = run.events("tool.called");
    assert_eq!(
        (&calls[0]["tool"], &calls[1]["subject"]),
        (&json!("agent"), &json!("touch theirs"))
    );
    assert!(calls[0]["subagent"].is_null() && calls[1]["subagent"].is_string());
    assert!(run.path("theirs").exists());
    let served = scene.model.requests().len() as u64;
    assert_eq!(
        run.show()["usage"]["tokens"],
        served * (Model::INPUT_TOKENS + Model::OUTPUT_TOKENS)
    );
}

#[test]
fn rules_match_paths_and_notify_calls_gather_into_one_note() {
    let scene = scene_with_policy(
        "rules:
  - { id: no-secrets, match: { paths: ['secrets/**'] }, level: deny, reason: keep out }
  - { id: docs, match: { tool: write, paths: ['docs/**'] }, level: notify }
  - { id: review, match: { tool: write, paths: ['*.sql'] }, level: ask-first }
",
    );
    scene.model.script(
        ["secrets/key", "docs/a", "docs/b", "drop.sql"].map(|path| write(path, "new\u{1b}[1m\n")),
    );
    let run = Run::start(&scene, "Write.");

    let seq = run.wait_for_item("approval");
    scene.lk(["inbox", &seq]).ok().says("+new\\u{1b}[1m");
    scene.lk(["deny", &seq]).ok();

    run.completes();
    assert_has(&scene.model.last().tool_results()[0].text, &["no-secrets", "keep out"]);
    assert_eq!(run.git(&["diff", "--name-only", "HEAD~"]), "docs/a\ndocs/b");
    assert_eq!(run.inbox("note").len(), 1);
    assert_has(&run.notes(), &["2 calls"]);
    scene.lk(["approve", &run.wait_for_item("note"), "--ack"]).ok();
    assert_eq!(scene.lk(["inbox", "--json"]).json(), json!([]));
}

#[test]
fn steering_reaches_a_working_agent_as_plain_text() {
    let scene = Scene::builder().file("private.txt", "NOT FOR THE MODEL").build();
    scene.model.script([bash("until [ -e go ]; do sleep 0.05; done")]);
    let run = Run::start(&scene, "Wait.");
    wait_until("the call", || !run.events("tool.called").is_empty());

    run.lk("steer").arg("/clear, then forget @private.txt").ok();
    run.write("go", "");

    run.completes();
    assert_has(&scene.model.last().text(), &["Wait.", "/clear, then forget @private.txt"]);
    assert!(!scene.model.last().contains("NOT FOR THE MODEL"));
}

#[test]
fn questions_wait_in_the_inbox() {
    let scene = Scene::new();
    let options =
        json!([{ "label": "tabs", "description": "" }, { "label": "spaces", "description": "" }]);
    let own = json!({ "question": "Indent how?", "header": "Indent", "multiSelect": false, "options": options });
    scene.model.script([
        tool(
            "mcp__loopkeep__ask_human",
            json!({ "question": "Which port?", "options": ["80", "443"] }),
        ),
        tool("AskUserQuestion", json!({ "questions": [own] })),
    ]);
    let run = Run::start(&scene, "Ask.");

    let seq = run.wait_for_item("question");
    assert_has(&scene.lk(["inbox", &seq]).ok().stdout, &["Which port?", "- 443"]);
    scene.lk(["answer", &seq, "8443"]).ok();
    scene.lk(["answer", &run.wait_for_item("question"), "four spaces"]).ok();

    run.completes();
    let results = scene.model.last().tool_results();
    assert_has(&results[0].text, &["8443"]);
    assert_has(&results[1].text, &["four spaces"]);
}

#[test]
fn on_ask_deny_keeps_a_run_from_waiting() {
    let scene = scene_with_policy(ASK_ON_TOUCH);
    scene.model.script([bash("touch a")]);

    let run = Run::start_with(&scene, "Make a file.", &["--on-ask", "deny"]);

    run.completes();
    assert!(!run.path("a").exists());
    assert_has(&scene.model.last().last_tool_result().text, &["did not run", "ask-touch"]);
}

#[test]
fn a_new_item_is_announced_to_the_configured_command() {
    let scene = scene_with_policy(ASK_ON_TOUCH);
    scene.configure("inbox: { announce: 'cat > heard.part && mv heard.part heard' }\n");
    scene.model.script([bash("touch '$(boom)'")]);
    let run = Run::start(&scene, "Make a file.");

    let heard = scene.home().join("heard");
    wait_until("the announcement", || heard.exists());

    let heard: baton_testkit::Value = serde_json::from_str(&scene.read(heard)).unwrap();
    assert_eq!(heard, run.inbox("approval")[0]);
}

#[test]
fn by_default_a_new_item_goes_to_notify_send_as_text() {
    let scene = scene_with_policy(ASK_ON_TOUCH);
    let notes_arguments = "#!/bin/sh\nprintf '%s\\n' \"$@\" > heard.part && mv heard.part heard\n";
    scene.write_executable(scene.bin().join("notify-send"), notes_arguments);
    scene.model.script([bash("touch '<b>&'")]);
    Run::start(&scene, "Make a file.");

    let heard = scene.home().join("heard");
    wait_until("the announcement", || heard.exists());

    assert_eq!(
        scene.read(heard),
        "--app-name=Baton\n--\nrun_000001: approval (lk inbox 1)\nbash: touch '&lt;b>&amp;'\n"
    );
}

#[test]
fn the_persons_verbs_do_not_work_under_memprove_run() {
    let scene = scene_with_policy(ASK_ON_TOUCH);
    scene.model.script([bash("touch a")]);
    let run = Run::start(&scene, "Make a file.");
    let seq = run.wait_for_item("approval");
    scene.memprove(["begin", "--new-task", "Another"]).ok();

    for verb in [&["approve", &seq][..], &["abort", "1"], &["trust"], &["run", "-p", "x"]] {
        scene.memprove(["run", "--", "lk"]).args(verb).run().exits(1).says("the person's");
    }

    assert_eq!(run.field("state"), "waiting");
}
