//! Workflows and their firings, seen through `lk`.

use baton_testkit::{Process, Scene, SceneBuilder, Signal, Value, text, wait_for, wait_until};

use crate::runs::support::{Run, edit_ledger};

/// Fires only when a test says that time has passed.
pub const YEARLY: &str = "on: { schedule: [{ cron: '0 0 1 1 *' }] }";
pub const ON_COMMIT: &str = "on: { git: { events: [commit] } }";

pub fn path(name: &str) -> String {
    format!(".loopkeep/workflows/{name}.md")
}

pub fn file(front: &str, prompt: &str) -> String {
    format!("---\n{front}\n---\n{prompt}\n")
}

/// Trusted and watched. Each workflow is a name, front matter and a prompt.
pub fn watched(builder: SceneBuilder, workflows: &[(&str, &str, &str)]) -> Scene {
    let add = |builder: SceneBuilder, (name, front, prompt): &(&str, &str, &str)| {
        builder.file(&path(name), &file(front, prompt))
    };
    let scene = workflows.iter().fold(builder, add).build();
    scene.model.respond(|_| text("Done."));
    scene.lk(["trust"]).ok();
    start(&scene);
    scene
}

pub fn start(scene: &Scene) {
    scene.lk(["daemon", "start"]).ok();
}

pub fn stop(scene: &Scene) {
    scene.lk(["daemon", "stop"]).ok();
}

pub fn daemons(scene: &Scene) -> Vec<Process> {
    scene.processes_with("daemon start --foreground")
}

pub fn kill(scene: &Scene) {
    daemons(scene)[0].signal(Signal::KILL);
    wait_until("the daemon to die", || daemons(scene).is_empty());
}

pub fn log(scene: &Scene) -> String {
    scene.read(scene.state().join("daemon.log"))
}

pub fn commit(scene: &Scene, subject: &str) {
    scene.git(["commit", "--allow-empty", "-m", subject]).ok();
}

/// The oldest first.
pub fn firings(scene: &Scene, workflow: &str) -> Vec<Value> {
    let listed = scene.lk(["workflows", workflow, "--json"]).json();
    listed.as_array().unwrap().iter().rev().cloned().collect()
}

/// Waits for a workflow's firing, counted from 1, to have this outcome.
#[track_caller]
pub fn firing(scene: &Scene, workflow: &str, nth: usize, outcome: &str) -> Value {
    wait_for(&format!("firing {nth} of {workflow} to be {outcome}"), || {
        let firing = firings(scene, workflow).into_iter().nth(nth - 1)?;
        let is_open = ["queued", "starting", "held"].iter().any(|it| firing["outcome"] == *it);
        assert!(is_open || firing["outcome"] == outcome, "not {outcome}: {firing:#}");
        (firing["outcome"] == outcome).then_some(firing)
    })
}

#[track_caller]
pub fn started<'a>(scene: &'a Scene, workflow: &str, nth: usize) -> Run<'a> {
    Run { scene, id: firing(scene, workflow, nth, "started")["run"].as_str().unwrap().into() }
}

#[track_caller]
pub fn skipped(scene: &Scene, workflow: &str, nth: usize) -> String {
    firing(scene, workflow, nth, "skipped")["reason"].as_str().unwrap().into()
}

pub fn run_count(scene: &Scene) -> usize {
    scene.lk(["runs", "--json"]).json().as_array().unwrap().len()
}

/// Restarts the daemon as if it had been down for years.
pub fn years_pass(scene: &Scene) {
    stop(scene);
    let earlier = r#"'"2001-06-01T00:00:00Z"'"#;
    edit_ledger(
        scene,
        &format!("UPDATE trigger_marks SET mark = {earlier} WHERE source LIKE 'schedule%'"),
    );
    start(scene);
}

/// Makes the record of trust as the first release wrote it.
pub fn forget_trusted_features(scene: &Scene) {
    let record =
        std::fs::read_dir(scene.state().join("trust")).unwrap().next().unwrap().unwrap().path();
    let mut trusted: Value = serde_json::from_str(&scene.read(&record)).unwrap();
    trusted.as_object_mut().unwrap().remove("features").unwrap();
    scene.write(&record, trusted.to_string());
}
