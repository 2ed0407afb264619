//! Whose commits a run's branch has.

use baton_testkit::{Engine, Scene, Value, bash, text};

use super::support::{Run, assert_has};

/// `by: files` for each commit on record, oldest first.
fn commits(run: &Run<'_>) -> Vec<String> {
    let mut lines = Vec::new();
    for event in run.events("checkpoint.committed") {
        for saved in event["earlier"].as_array().into_iter().flatten().chain([&event]) {
            let files =
                run.git(&["show", "--format=", "--name-only", saved["commit"].as_str().unwrap()]);
            lines.push(format!("{}: {}", event["by"].as_str().unwrap(), files.replace('\n', " ")));
        }
    }
    lines
}

fn commit(file: &str) -> String {
    format!("echo x > {file} && git add {file} && git commit -qm 'Add {file}'")
}

#[test]
fn edits_in_a_pause_and_after_the_end_are_the_persons_and_every_commit_is_shown() {
    let scene = Scene::new();
    scene.sh("git config user.name A && git config user.email a@example.invalid").ok();
    scene.model.script([bash(commit("a")), bash(commit("b"))]);
    let run = Run::busy(&scene, "Tidy up.");
    run.lk("pause").ok();
    scene.sh(&commit("mine")).cwd(run.path("")).ok();
    run.write("draft", "x\n");
    scene.model.script([bash("echo x > c"), text("Done.")]);
    run.lk("resume").ok();
    run.completes();
    run.write("late", "x\n");
    scene.model.script([text("Seen.")]);
    run.lk("resume").args(["-p", "Look."]).ok();
    run.completes();

    let expected = [
        "agent: a",
        "agent: b",
        "agent: unfinished.txt",
        "person: mine",
        "person: draft",
        "agent: c",
        "person: late",
    ];
    assert_eq!(commits(&run), expected);
    assert_has(&run.lk("logs").ok().stdout, &[": Add a", ": Add b", "your commit"]);
    let landed: Value = run.lk("land").arg("--json").json();
    assert_eq!(landed["persons_commits"].as_array().unwrap().len(), 3, "{landed:#}");
}

fn edits_in_turns(engine: Engine) {
    let scene = Scene::builder().engine(engine).build();
    scene.model.script([bash("echo x > a"), text("Over to you.")]);
    let run = Run::start_with(&scene, "Begin.", &["--attended"]);
    let pane = run.pane();
    pane.wait_for("Over to you.");
    run.wait_for("turn", "person");
    assert_eq!(run.git(&["status", "--short"]), "?? a");

    run.write("mine", "x\n");
    scene.model.script([bash("echo x > b"), text("Yours again.")]);
    pane.type_line("Go on.");
    pane.press_until("Enter", |screen| screen.contains("Yours again."));
    run.wait_for("turn", "person");
    run.write("last", "x\n");
    run.lk("abort").ok();

    let expected = ["agent: a", "person: mine", "agent: b", "person: last"];
    assert_eq!(commits(&run), expected, "{}", run.lk("logs").arg("--json").ok().stdout);
    assert_eq!(run.git(&["status", "--short"]), "");
    assert_eq!(run.notes(), "");
}

#[test]
fn edits_between_claudes_turns_are_the_persons() {
    edits_in_turns(Engine::Claude);
}

#[test]
fn edits_between_codexs_turns_are_the_persons() {
    edits_in_turns(Engine::Codex);
}
