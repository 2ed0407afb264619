//! `codex exec` and the scripted model, in code mode and with direct calls.

use baton_testkit::{
    Cmd, Engine, Scene, bash, calls, edit, no_credit, patch, read, reply_with, text, usage_limit,
    write,
};

fn exec(scene: &Scene) -> Cmd {
    scene.codex(["exec", "--sandbox", "danger-full-access", "Go."])
}

fn scripted_calls_run_and_their_results_reach_the_model(engine: Engine) {
    let scene = Scene::builder().engine(engine).folder("my #1; café").build();
    scene.model.script([
        write("a.txt", "one\n"),
        calls([read("a.txt"), bash("cat missing")]),
        edit("a.txt", "one", "two"),
        patch("*** Add File: b.txt\n+b\n*** Delete File: README.md"),
        write("b.txt", "again\n"),
        reply_with(|request| text(format!("{} results", request.tool_results().len()))),
    ]);

    exec(&scene).ok().says("6 results");

    assert_eq!([scene.read("a.txt"), scene.read("b.txt")], ["two\n", "again\n"]);
    assert!(!scene.exists("README.md"));
    let last = scene.model.last();
    assert!(last.first_user_text().ends_with("Go."));
    assert_eq!(last.tool_calls()[0].name == "exec", engine == Engine::Codex);
    assert_eq!(last.tool_results()[1].text, "one");
    let failed: Vec<_> = last.tool_results().into_iter().filter(|r| r.is_error).collect();
    assert!(matches!(&failed[..], [only] if only.text.contains("missing")), "{failed:?}");
}

#[test]
fn scripted_calls_run_from_javascript() {
    scripted_calls_run_and_their_results_reach_the_model(Engine::Codex);
}

#[test]
fn scripted_calls_run_directly() {
    scripted_calls_run_and_their_results_reach_the_model(Engine::CodexDirect);
}

#[test]
fn the_model_waits_for_a_command_that_codex_reports_as_still_running() {
    let started = [Engine::Codex, Engine::CodexDirect].map(|engine| {
        let scene = Scene::builder().engine(engine).build();
        scene.model.script([bash("until [ -e go ]; do sleep 0.2; done; echo late"), text("Over.")]);
        (exec(&scene).spawn(), scene)
    });
    for (client, scene) in started {
        let waiting = || scene.model.all_requests().iter().any(|request| request.is_waiting());
        baton_testkit::wait_until("Codex to report back", waiting);
        scene.write("go", "");

        client.wait().ok().says("Over.");

        let results = scene.model.last().tool_results();
        assert!(matches!(&results[..], [only] if only.text == "late"), "{results:?}");
    }
}

#[test]
fn a_usage_limit_and_an_empty_balance_end_the_client() {
    let scene = Scene::builder().engine(Engine::Codex).build();
    scene.model.script([usage_limit(4_000_000_000), no_credit()]);

    exec(&scene).run().exits(1).says("usage limit");
    exec(&scene).run().exits(1).says("Quota exceeded");
}

#[test]
fn a_scene_has_only_the_engines_that_it_asks_for() {
    let found = |scene: Scene| {
        ["claude", "codex"].map(|name| scene.sh(&format!("command -v {name}")).run().code == 0)
    };

    assert_eq!(found(Scene::new()), [true, false]);
    assert_eq!(found(Scene::builder().engine(Engine::Codex).build()), [false, true]);
    assert_eq!(found(Scene::builder().both_engines().build()), [true, true]);
}
