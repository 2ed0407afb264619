//! The SessionStart hook's promises, without a client.

use baton_core::task::units;

use super::*;

fn start(scene: &Scene) -> Cmd {
    by(scene, "b", "hook session-start")
        .stdin(r#"{"session_id":"c1","source":"startup","new_field":1}"#)
}

#[test]
fn with_no_task_the_hook_says_how_to_start_and_creates_nothing() {
    let scene = project();
    start(&scene).ok().says("You are agent「b」(orchestrator)").says("memprove begin --new-task");
    by(&scene, "b", "hook session-end").ok();
    assert!(!scene.state().exists());

    by(&scene, "a", "begin --new-task One").ok();
    by(&scene, "c", "begin --new-task Two").ok();
    start(&scene).ok().says("Open Tasks: Task 2「Two」, Task 1「One」");
}

#[test]
fn the_hook_only_reads_and_fits_the_clients_limit_at_any_size() {
    let scene = with_fact();
    let long = "😀".repeat(2000);
    by(&scene, "a", "checkpoint create --next onwards").args(["--open", &long].repeat(100)).ok();
    let before = export(&scene);

    let shown = start(&scene)
        .ok()
        .says("「onwards」")
        .says("Session 1: not ended")
        .says("Left out: ")
        .stdout;
    assert!((8_000..=10_000).contains(&units(&shown)), "{}", units(&shown));
    assert_eq!(export(&scene), before);

    by(&scene, "a", "checkpoint create --next").arg(long.repeat(2)).ok();
    let shown = start(&scene).ok().says("run `memprove pack --task 1`").stdout;
    assert!(!shown.contains("Session"), "{shown}");
    by(&scene, "b", "pack --budget 100").ok().says(&long.repeat(2)).says("Session 1: not ended");
}

#[test]
fn the_hook_exits_0_and_says_why_whatever_goes_wrong() {
    let scene = begun();
    let hook = || by(&scene, "b", "hook session-start");
    hook().stdin("{").ok().says("not Claude Code's JSON");
    hook().stdin(" ".repeat((1 << 20) + 1)).ok().says("1 MiB");
    hook().env("MEMPROVE_AGENT_ROLE", "king").ok().says("MEMPROVE_AGENT_ROLE");

    let mut waiting = hook().stdin_open().spawn();
    baton_testkit::wait_until("the hook gives up on its input", || !waiting.is_running());
    waiting.wait().ok().says("no answer within 7 seconds");

    scene.write(
        scene.state().join("ledger.db"),
        "not a database, but long enough to be read as one",
    );
    start(&scene).ok().says("could not open the ledger");
}
