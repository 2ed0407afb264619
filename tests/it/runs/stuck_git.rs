//! Git commands that never end. Each hangs for longer than the test kit's deadline, so a command
//! that waits for one fails its test.

use std::net::TcpListener;

use baton_testkit::{Scene, Signal, bash, text, wait_for, wait_until};

use super::support::Run;

const FILE: &str = "new.slow";

fn scene_with_slow_filter() -> Scene {
    let scene = Scene::builder().file(".gitattributes", "*.slow filter=slow\n").build();
    scene.git(["config", "filter.slow.clean", "sleep 300; cat"]).ok();
    scene
}

fn filter_is_running(scene: &Scene) -> bool {
    !scene.processes_with("sleep 300").is_empty()
}

/// A run whose agent has finished, and whose keeper is committing through the filter.
fn stuck_in_filter(scene: &Scene) -> Run<'_> {
    scene.model.script([bash(format!("echo kept > {FILE}")), text("Done.")]);
    let run = Run::start(scene, "Go.");
    wait_until("the filter", || filter_is_running(scene));
    run
}

#[track_caller]
fn assert_goes_ahead(run: &Run<'_>, verb: &str, state: &str) {
    run.lk(verb).ok();

    assert_eq!(run.field("state"), state);
    assert_eq!(run.scene.read(run.path(FILE)), "kept\n");
    wait_until("the filter to end", || !filter_is_running(run.scene));
}

/// Gives the order to a run whose own commit for it hangs, then to one that hangs already.
fn check_order(verb: &str, state: &str) {
    let scene = scene_with_slow_filter();
    let run = Run::busy(&scene, "Go.");
    run.write(FILE, "kept\n");
    assert_goes_ahead(&run, verb, state);

    assert_goes_ahead(&stuck_in_filter(&scene), verb, state);
}

#[test]
fn abort_goes_ahead_when_a_filter_hangs() {
    check_order("abort", "aborted");
}

#[test]
fn pause_goes_ahead_when_a_filter_hangs() {
    check_order("pause", "paused");
}

#[test]
fn take_over_goes_ahead_when_a_filter_hangs() {
    check_order("take-over", "taken-over");
}

#[test]
fn status_returns_after_a_keeper_is_killed_in_a_filter() {
    let scene = scene_with_slow_filter();
    let run = stuck_in_filter(&scene);
    let keeper = run.keeper();
    keeper.signal(Signal::KILL);
    wait_until("the keeper to end", || !scene.processes().contains(&keeper));

    scene.lk(["status"]).ok().says(&run.id);

    assert_goes_ahead(&run, "abort", "aborted");
}

#[test]
fn abort_does_not_wait_for_a_submodule_download() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let scene = Scene::new();
    let url = format!("http://{}/library.git", server.local_addr().unwrap());
    scene.write(".gitmodules", format!("[submodule \"library\"]\npath = library\nurl = {url}\n"));
    scene.git(["clone", "--quiet", ".", "library"]).ok();
    scene.commit("Add a submodule");
    scene.git(["submodule", "init"]).ok();
    std::fs::remove_dir_all(scene.path("library")).unwrap();
    std::fs::create_dir(scene.path("library")).unwrap();
    let _starting = scene.lk(["run", "--detach", "-p", "Go."]).spawn();
    let _unanswered = wait_for("the download", || server.accept().ok());
    let run = Run { scene: &scene, id: "1".into() };

    run.lk("abort").ok();

    assert_eq!(run.field("state"), "aborted");
    run.leaves_no_process();
}

#[test]
fn a_run_starts_although_a_filter_hangs_on_the_persons_own_changes() {
    let scene = Scene::builder().file(".gitattributes", "*.slow filter=slow\n").file(FILE, "a\n");
    let scene = scene.build();
    scene.git(["config", "filter.slow.clean", "grep -q b && sleep 300; echo a"]).ok();
    scene.write(FILE, "b\n");

    Run::busy(&scene, "Go.").lk("abort").ok();
}

#[test]
fn a_run_whose_checkout_hangs_is_listed_and_can_be_aborted() {
    let scene = Scene::builder().file(".gitattributes", "*.slow filter=slow\n").file(FILE, "a\n");
    let scene = scene.build();
    scene.git(["config", "filter.slow.smudge", "sleep 300; cat"]).ok();
    let _starting = scene.lk(["run", "--detach", "-p", "Go."]).spawn();
    wait_until("the filter", || filter_is_running(&scene));
    let run = Run { scene: &scene, id: "1".into() };

    scene.lk(["status"]).ok().says("run_000001");
    run.lk("abort").ok();

    assert_eq!(run.field("state"), "aborted");
    run.leaves_no_process();
}

#[test]
fn an_update_that_is_stopped_in_a_filter_leaves_no_part_of_the_merge() {
    let scene = Scene::builder().file(".gitattributes", "*.slow filter=slow\n").build();
    let run = Run::busy(&scene, "Go.");
    scene.write("a.txt", "comes before the filter\n");
    scene.write(FILE, "a\n");
    scene.commit("Move on");
    scene.git(["config", "filter.slow.smudge", "sleep 300; cat"]).ok();
    let _updating = run.lk("update").spawn();
    wait_until("the filter", || filter_is_running(&scene));

    run.lk("abort").ok();

    assert!(!run.path("a.txt").exists());
    assert_eq!(
        scene.git(["ls-tree", "--name-only", &run.field("branch"), "a.txt"]).ok().stdout,
        ""
    );
}
