//! Firings that wait in the inbox.

use baton_testkit::{Scene, bash, hang, text};

use super::support::*;
use crate::runs::support::{Run, assert_has};

const CONFIRM: &str =
    "x-loopkeep: { execution_mode: { launch: confirm }, budget: { daily_runs: 2 } }";

fn held<'a>(scene: &'a Scene, nth: usize) -> (Run<'a>, String) {
    let run = Run { scene, id: firing(scene, "job", nth, "held")["run"].as_str().unwrap().into() };
    let item = run.wait_for_item("approval");
    (run, item)
}

#[test]
fn a_firing_that_needs_confirming_spends_nothing_and_then_keeps_to_the_limits() {
    let front = format!("{ON_COMMIT}\n{CONFIRM}");
    let follows = "on: { run-completed: { workflow: job, status: any } }";
    let scene =
        watched(Scene::builder(), &[("job", &front, "Work."), ("next", follows, "Follow.")]);
    scene.model.respond(|_| hang());
    let [first, second, denied] = [1, 2, 3].map(|nth| {
        commit(&scene, &format!("Change {nth}"));
        held(&scene, nth)
    });
    scene.lk(["inbox", &first.1]).ok().says("Start job?").says("Change 1");
    scene.lk(["deny", &denied.1]).ok();
    kill(&scene);
    start(&scene);
    assert_has(&skipped(&scene, "job", 3), &["never started: the person denied it"]);
    denied.0.lk("rerun").run().exits(1).says("never approved");
    assert!(scene.model.all_requests().is_empty());

    scene.lk(["approve", &first.1]).ok();
    scene.lk(["approve", &second.1]).ok().says("when its workflow's limits leave room");

    scene.model.wait_for_text("Work.");
    assert_eq!(second.0.field("state"), "queued");
    first.0.lk("abort").ok();
    second.0.wait_for("state", "running");
    assert_eq!(firing(&scene, "next", 1, "started")["trigger"]["run"], *first.0.id);
    assert_eq!(run_count(&scene), 4);
}

#[test]
fn an_approved_run_keeps_to_the_trusted_limits_when_its_file_has_gone() {
    let scene = watched(Scene::builder(), &[("job", CONFIRM, "Work.")]);
    scene.model.respond(|_| hang());
    let [first, second] = [1, 2].map(|nth| {
        scene.lk(["trigger", "fire", "job"]).ok();
        held(&scene, nth)
    });
    std::fs::remove_file(scene.path(path("job"))).unwrap();
    // With no daemon, the command itself has tried to start the run by the time that it ends.
    stop(&scene);

    scene.lk(["approve", &first.1]).ok();
    scene.lk(["approve", &second.1]).ok();

    first.0.wait_for("state", "running");
    assert_eq!(second.0.field("state"), "queued");
    first.0.lk("abort").ok();
    start(&scene);
    second.0.wait_for("state", "running");
}

#[test]
fn with_no_daemon_an_approval_starts_the_run_and_it_never_gets_a_forges_token() {
    let scene = watched(Scene::builder().env("GITHUB_TOKEN", "abc"), &[("job", CONFIRM, "Work.")]);
    stop(&scene);
    let round = || [bash("echo token=$GITHUB_TOKEN."), text("Done.")];
    scene.model.script(round().into_iter().chain(round()));
    scene.lk(["trigger", "fire", "job"]).ok().says("waits for approval");
    let (run, item) = held(&scene, 1);

    scene.lk(["approve", &item]).ok();
    run.completes();
    run.lk("resume").args(["-p", "Once more."]).ok();
    run.completes();

    let results = scene.model.last().tool_results();
    assert_eq!(results.iter().map(|it| it.text.trim()).collect::<Vec<_>>(), ["token=.", "token=."]);
}

#[test]
fn with_no_pane_an_attended_firing_runs_headless_or_asks_first() {
    let front = |way| {
        format!(
            "x-loopkeep: {{ mux: none, execution_mode: {{ mode: attended, on_no_host: {way} }} }}"
        )
    };
    let scene = watched(
        Scene::builder(),
        &[("job", &front("ask"), "Work."), ("quiet", &front("headless"), "Work.")],
    );

    scene.lk(["trigger", "fire", "quiet"]).ok();
    scene.lk(["trigger", "fire", "job"]).ok();

    started(&scene, "quiet", 1).completes();
    let (run, item) = held(&scene, 1);
    scene.lk(["inbox", &item]).ok().says("would run headless");
    scene.lk(["approve", &item]).ok();
    run.completes();
}
