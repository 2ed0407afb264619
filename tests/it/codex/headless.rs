//! All else that a headless run has, on Codex.

use baton_testkit::{
    Engine, Scene, bash, emit, error, hang, json, loopkeep, memprove, no_credit, text, tool,
    usage_limit, wait_until, write,
};

use super::on_both_models;
use crate::runs::support::{Run, assert_has};

fn scene(engine: Engine) -> Scene {
    Scene::builder().engine(engine).build()
}

fn a_run_has_its_pack_and_tools_and_leaves_the_persons_config_alone(engine: Engine) {
    let scene = Scene::builder().engine(engine).untrusted().build();
    let config = format!("developer_instructions = 'Mine.'\n{}", scene.read(scene.codex_config()));
    scene.write(scene.codex_config(), &config);
    scene.model.script([
        write("a.txt", "a\n"),
        bash("memprove checkpoint create --open 'from the shell'"),
        memprove("pack", json!({})),
        loopkeep("ask_human", json!({ "question": "Which?" })),
        emit("The result."),
        text("Done."),
    ]);
    let run = Run::start(&scene, "/review this");
    scene.lk(["answer", &run.wait_for_item("question"), "The second."]).ok();
    run.completes();

    let sent = scene.model.last();
    assert_has(&sent.text(), &["Mine.", "Nobody reads along", "/review this", "The second."]);
    assert_has(&sent.tool_results()[2].text, &["from the shell"]);
    assert_eq!(run.git(&["show", "HEAD:a.txt"]), "a");
    assert_eq!(run.events("agent.said")[0]["text"], "Done.");
    assert_eq!(run.field("floor"), "kernel");
    assert_eq!(scene.read(scene.codex_config()), config);
    run.leaves_no_process();
}
on_both_models!(a_run_has_its_pack_and_tools_and_leaves_the_persons_config_alone);

fn guidance_survives_a_pause(engine: Engine) {
    let scene = scene(engine);
    let run = Run::busy(&scene, "Take your time.");
    let conversation = run.field("conversation");
    scene.model.respond(|_| hang());

    run.lk("steer").arg("Use tabs.").ok();
    run.lk("pause").ok();
    assert!(run.sleeps().is_empty());
    scene.model.respond(|_| text("Done."));
    run.lk("resume").args(["--model", "gpt-6-sol", "--effort", "high"]).ok();
    run.completes();

    let sent = scene.model.last();
    assert_has(&sent.text(), &["Take your time.", "who runs this:\nUse tabs."]);
    assert_eq!(sent.model(), "gpt-6-sol");
    assert_eq!(sent.body["reasoning"]["effort"], "high");
    assert_eq!(run.field("conversation"), conversation);
}
on_both_models!(guidance_survives_a_pause);

#[test]
fn guidance_during_the_last_words_and_codexs_own_questions_get_through() {
    let scene = scene(Engine::Codex);
    let (last_words, hold) = text("Done.").held();
    let questions = json!({ "questions": [{ "title": "Indent how?", "options": ["tabs", "no"] }] });
    scene.model.script([
        tool("request_user_input_async", questions),
        tool("send_message_to_user_async", json!({ "message": "The build is red." })),
        last_words,
    ]);
    let run = Run::start(&scene, "Go.");
    scene.lk(["answer", &run.wait_for_item("question"), "With tabs."]).ok();
    hold.wait_until_reached();

    run.lk("steer").arg("One more thing.").ok();
    hold.release();
    run.completes();

    let sent = scene.model.last().text();
    assert_has(&sent, &["Answer: With tabs."]);
    assert_eq!(sent.matches("One more thing.").count(), 1);
    assert_has(&run.notes(), &["The build is red."]);
}

#[test]
fn the_pack_comes_again_after_compaction() {
    let scene = scene(Engine::CodexDirect);
    let config = scene.read(scene.codex_config());
    scene.write(scene.codex_config(), format!("model_auto_compact_token_limit = 50\n{config}"));
    scene.model.script([bash("memprove checkpoint create --open \"the $((6 * 7))nd item\"")]);

    Run::start(&scene, "Go.").completes();

    assert!(scene.model.all_requests().iter().any(|request| request.is_compaction()));
    assert_has(&scene.model.last().text(), &["the 42nd item", "Nobody reads along"]);
}

#[test]
fn tokens_are_counted_once_across_a_resume_and_stop_the_run() {
    let scene = scene(Engine::CodexDirect);
    let tokens = |run: &Run<'_>| run.show()["usage"]["tokens"].as_u64().unwrap();
    let run = Run::start(&scene, "Go.");
    run.completes();
    let one_turn = tokens(&run);

    run.lk("resume").args(["-p", "Again."]).ok();
    run.completes();
    assert!(one_turn > 0 && tokens(&run) == 2 * one_turn);

    scene.model.respond(|_| bash("true"));
    run.lk("resume").args(["-p", "More.", "--budget", &format!("tokens={}", 3 * one_turn)]).ok();
    run.lk("wait").run().exits(1).says("tokens budget");
}

#[test]
fn a_run_restarts_after_an_error_and_parks_until_the_limit_resets() {
    let scene = scene(Engine::Codex);
    let resets_at = 4_102_444_800;
    scene.model.script([error(500, "Oops."), usage_limit(resets_at), write("done", "x\n")]);
    let run = Run::start_with(&scene, "Make it.", &["--until", "test -e done"]);

    assert_eq!(run.wait_for("state", "paused")["resume_at"], "2100-01-01T00:00:00Z");
    run.lk("resume").ok();
    run.completes();

    assert_eq!(run.events("engine.restarting").len(), 1);
    let sent = scene.model.last().body["input"].as_array().unwrap().clone();
    let prompts =
        sent.iter().filter(|it| it["role"] == "user" && it.to_string().contains("Make it."));
    assert_eq!(prompts.count(), 1);
}

#[test]
fn errors_that_no_retry_mends_fail_the_run_with_their_cause() {
    for (reply, cause) in [(error(401, "No."), "codex login"), (no_credit(), "no wait lifts")] {
        let scene = scene(Engine::Codex);
        scene.model.respond(move |_| reply.clone());

        scene.lk(["run", "-p", "Go.", "--until", "false"]).run().exits(1).says(cause);
    }
}

#[test]
fn the_run_waits_for_a_command_that_was_left_running() {
    let scene = scene(Engine::CodexDirect);
    let line = "until [ -e ~/go ]; do sleep 0.1; done; echo x > late";
    scene.model.script([tool("exec_command", json!({ "cmd": line, "yield_time_ms": 250 }))]);
    let run = Run::start(&scene, "Go.");
    wait_until("the wait", || run.lk("logs").ok().stdout.contains("background"));

    scene.write(scene.home().join("go"), "");
    run.completes();

    assert_eq!(run.git(&["show", "HEAD:late"]), "x");
}

#[test]
fn it_starts_in_the_persons_subfolder_with_their_ignored_files() {
    let project = Scene::builder().engine(Engine::Codex).file("sub/AGENTS.md", "Tracked advice.\n");
    let scene = project.file(".gitignore", "AGENTS.override.md\n.codex\n").build();
    scene.write("AGENTS.override.md", "Ignored advice.\n");
    scene.write(".codex/config.toml", "developer_instructions = 'Local advice.'\n");
    scene.model.script([write("here", "x\n")]);

    scene.lk(["run", "-p", "Go."]).cwd(scene.path("sub")).ok();

    let advice = ["Tracked advice.", "Ignored advice.", "Local advice."];
    assert_has(&scene.model.last().text(), &advice);
    let run = Run { scene: &scene, id: "1".into() };
    assert_eq!(run.git(&["diff", "--name-only", "HEAD~"]), "sub/here");
}
