//! `concurrency` and `daily_runs`.

use baton_testkit::{Postgres, Scene, hang, wait_until};

use super::support::*;
use crate::runs::support::assert_has;

/// Its first run is at work, and never ends by itself.
fn busy(on: &str, limits: &str) -> Scene {
    let front = format!("{on}\nx-loopkeep: {{ {limits} }}");
    let scene = watched(Scene::builder(), &[("job", &front, "Work.")]);
    scene.model.respond(|_| hang());
    if on == YEARLY {
        years_pass(&scene)
    } else {
        commit(&scene, "One")
    }
    scene.model.wait_for_text("Work.");
    scene
}

#[test]
fn a_queued_firing_outlives_the_daemon_and_a_schedule_queues_only_one() {
    let scene = busy(YEARLY, "");
    years_pass(&scene);
    firing(&scene, "job", 2, "queued");
    years_pass(&scene);
    assert_eq!(skipped(&scene, "job", 3), "firing 2 is still queued");
    assert_eq!(run_count(&scene), 1);

    started(&scene, "job", 1).lk("abort").ok();

    assert_eq!(started(&scene, "job", 2).field("name"), "job-2");
}

#[test]
fn skip_and_daily_runs_record_why() {
    let scene =
        busy(ON_COMMIT, "concurrency: { max: 1, on_limit: skip }, budget: { daily_runs: 2 }");

    commit(&scene, "Two");
    assert_eq!(skipped(&scene, "job", 2), "concurrency.max is 1, and run_000001 is running");
    started(&scene, "job", 1).lk("abort").ok();
    commit(&scene, "Three");
    started(&scene, "job", 3).lk("abort").ok();
    commit(&scene, "Four");

    assert_has(&skipped(&scene, "job", 4), &["daily_runs is 2"]);
    scene.lk(["workflows", "job"]).ok().says("skipped: daily_runs is 2");
}

#[test]
fn replace_aborts_the_old_run_unless_the_person_has_it() {
    let scene = busy(ON_COMMIT, "concurrency: { on_limit: replace }");

    commit(&scene, "Two");

    let second = started(&scene, "job", 2);
    assert_eq!(started(&scene, "job", 1).field("state"), "aborted");
    second.lk("take-over").ok();
    commit(&scene, "Three");
    firing(&scene, "job", 3, "queued");
    commit(&scene, "Four");
    assert_eq!(skipped(&scene, "job", 3), "a later firing replaced it");
    firing(&scene, "job", 4, "queued");
    assert_eq!(second.field("state"), "taken-over");
}

#[test]
fn a_firing_stays_queued_while_postgres_is_down() {
    let mut server = Postgres::new();
    let builder = Scene::builder().env("MEMPROVE_LEDGER_URL", server.url());
    let scene = watched(builder, &[("job", ON_COMMIT, "Work.")]);
    server.stop();

    commit(&scene, "During the outage");
    wait_until("a second try", || log(&scene).contains("is tried again in 2 s"));
    firing(&scene, "job", 1, "queued");
    server.start();

    started(&scene, "job", 1).completes();
    assert_eq!(run_count(&scene), 1);
}

#[test]
fn a_firing_waits_for_a_run_in_a_folder_inside_its_plain_one() {
    let scene = watched(Scene::builder().plain().file("inner/a", ""), &[("job", YEARLY, "Work.")]);
    scene.model.respond(|_| hang());
    scene.lk(["run", "--detach", "-p", "Stay."]).cwd("inner").ok();

    years_pass(&scene);
    years_pass(&scene);

    assert_eq!(skipped(&scene, "job", 2), "firing 1 is still queued");
    scene.lk(["abort", "1"]).ok();
    started(&scene, "job", 1);
}

#[test]
fn a_fetch_that_hangs_holds_up_no_other_workflow() {
    let slow = format!("{YEARLY}\nfrom: origin/main");
    let scene =
        watched(Scene::builder(), &[("slow", &slow, "Work."), ("quick", ON_COMMIT, "Work.")]);
    let release = scene.root().join("release");
    let wait = format!("until [ -e {} ]; do sleep 0.1; done; git upload-pack", release.display());
    scene.git(["remote", "add", "origin", "."]).ok();
    scene.git(["config", "remote.origin.uploadpack", &wait]).ok();

    years_pass(&scene);
    firing(&scene, "slow", 1, "starting");

    commit(&scene, "One");

    started(&scene, "quick", 1);
    firing(&scene, "slow", 1, "starting");
    scene.write(release, "");
    started(&scene, "slow", 1).completes();
    assert_eq!(run_count(&scene), 2);
}
