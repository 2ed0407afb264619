//! A workflow's `tools`, on both real clients.

use baton_testkit::{
    Engine, Scene, SceneBuilder, bash, emit, json, loopkeep, no_credit, patch, read, text, tool,
    write,
};

use super::support::{file, path};
use crate::runs::support::{Run, assert_has};

/// The person's own policy approves every call.
fn limited(builder: SceneBuilder, tools: &str) -> Scene {
    let front = format!("tools: {tools}");
    let scene = builder
        .file("notes.txt", "a word to find\n")
        .file(&path("look"), &file(&front, "Look."))
        .build();
    let policy = scene.home().join(".config/loopkeep/policy.yaml");
    scene.write(policy, "rules: [{ match: {}, level: auto-approve }]");
    scene
}

fn start(scene: &Scene) -> Run<'_> {
    start_with(scene, &[])
}

fn start_with<'a>(scene: &'a Scene, options: &[&str]) -> Run<'a> {
    Run { scene, id: scene.lk(["run", "look", "--detach"]).args(options).ok().stdout.trim().into() }
}

/// The tools of the calls that the limits refused.
fn refused(run: &Run<'_>) -> Vec<String> {
    let calls = run.events("tool.called").into_iter();
    let refused = calls.filter(|call| call["rule"] == "workflow:tools");
    refused.map(|call| call["tool"].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn changed_nothing(run: &Run<'_>) {
    assert_eq!(run.git(&["status", "--porcelain"]) + &run.git(&["diff", &run.field("base")]), "");
}

#[test]
fn with_only_read_nothing_is_written_or_run_by_a_subagent_or_after_a_hand_back_or_a_switch() {
    let scene = limited(Scene::builder().both_engines(), "[read]");
    let task = json!({ "description": "Help", "prompt": "HELPER", "run_in_background": false });
    let mut apart = task.clone();
    apart["isolation"] = "worktree".into();
    scene.model.script([
        read("notes.txt"),
        write("made", "x"),
        bash("cat notes.txt"),
        tool("Agent", apart),
        tool("Agent", task),
        loopkeep("ask_human", json!({ "question": "More?" })),
        emit("Looked."),
        text("Done."),
    ]);
    scene.model.script_for("HELPER", [bash("touch theirs"), text("Helped.")]);
    let run = start(&scene);
    scene.lk(["answer", &run.wait_for_item("question"), "No."]).ok();
    run.completes();

    let sent = scene.model.last();
    assert_has(&sent.system(), &["tools: read;"]);
    assert_has(&sent.text(), &["a word to find", "the workflow allows only"]);
    assert_eq!(refused(&run), ["write", "bash", "agent", "bash"]);
    assert_eq!((run.field("deliverable"), run.events("run.limited").len()), ("Looked.".into(), 1));

    scene
        .lk(["policy", "test", "write", "a", "--workflow", "look"])
        .run()
        .exits(3)
        .says("workflow:tools");

    run.take_over();
    scene.model.script([bash("touch back"), text("Done.")]);
    run.hand_back("Go on.");
    run.completes();
    scene.model.script([bash("touch switched"), bash("tr a-z A-Z < notes.txt"), text("Done.")]);
    run.lk("switch").args(["--engine", "codex", "-p", "Again."]).ok();
    run.completes();

    assert_has(&scene.model.last().text(), &["A WORD TO FIND"]);
    assert_eq!(refused(&run).len(), 6);
    changed_nothing(&run);
}

#[test]
fn the_limits_hold_after_a_fallback() {
    let scene = limited(Scene::builder().both_engines(), "[read]");
    scene.model.script([no_credit(), bash("touch made"), bash("cat notes.txt"), text("Done.")]);

    let run = start_with(&scene, &["--fallback", "codex"]);
    run.completes();

    assert_has(&scene.model.last().text(), &["a word to find", "tools: read;"]);
    assert_eq!((run.field("engine"), refused(&run)), ("codex".into(), vec!["bash".into()]));
}

#[test]
fn read_on_codex_is_the_commands_that_only_read() {
    for engine in [Engine::Codex, Engine::CodexDirect] {
        let scene = limited(Scene::builder().engine(engine), "[read]");
        scene.model.script([
            bash("sed -n 1,5p notes.txt"),
            bash("cat notes.txt > copy"),
            patch("*** Add File: made\n+x"),
            emit("Looked."),
            text("Done."),
        ]);
        let run = start(&scene);
        run.completes();

        assert_has(&scene.model.last().text(), &["a word to find", "tools: read;"]);
        assert_eq!(refused(&run), ["bash", "write"]);
        changed_nothing(&run);
    }
}

#[test]
fn claude_code_can_search_without_its_shell() {
    let scene = limited(Scene::builder(), "[glob, grep]");
    let search = json!({ "pattern": "word", "output_mode": "content" });
    scene.model.script([
        tool("Glob", json!({ "pattern": "*.txt" })),
        tool("Grep", search),
        text("Done."),
    ]);
    let run = start(&scene);
    run.completes();

    assert_has(&scene.model.last().text(), &["notes.txt:1:a word to find"]);
}
