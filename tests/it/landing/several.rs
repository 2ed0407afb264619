//! Landing several runs with one command, and what a run's `landed` says afterwards.

use baton_testkit::{Scene, Value, bash, json, text};

use super::support::{finished, git, person};
use crate::runs::support::{Run, assert_has};

#[test]
fn runs_land_in_order_up_to_the_first_conflict() {
    let scene = person(Scene::builder().file("a.txt", "one\n"));
    for line in ["echo two > a.txt", "echo b > b.txt", "echo three > a.txt", "echo c > c.txt"] {
        finished(&scene, "Write.", line);
    }
    let start = git(&scene, "rev-parse HEAD");
    let land = |words: &str| scene.lk(["land"]).args(words.split(' ')).run();
    let files = |all: Value| json!([all[0]["files"], all[1]["files"], all[2]]);

    land("1 2 typo").exits(1).says("typo");
    land("1 2 --message Both").exits(2).says("`--message` is for one run");
    land("1 2 --branch both").exits(2).says("`--branch` is for one run");
    let planned = land("2 1 3 last --dry-run --json").exits(1).says("conflicts").json();
    scene.write("b.txt", "mine");
    land("1 2 --dry-run").exits(1).says("would overwrite what you have not committed: b.txt");
    scene.sh("rm b.txt").ok();
    assert_eq!(git(&scene, "rev-parse HEAD"), start);

    let ran = land("2 1 2 3 last --json").exits(1);

    let summary = "Landed: run_000002, run_000001. Stopped at: run_000003. Not tried: run_000004.";
    assert_has(&ran.stderr, &["named twice", "`lk update run_000003`", summary]);
    assert_eq!(files(ran.json()), json!([["b.txt"], ["a.txt"], null]));
    assert_eq!(files(planned), files(ran.json()));
    assert_eq!(ran.json()[1]["commit"], git(&scene, "rev-parse HEAD"));
    land("last --check").ok().says("run_000004 has no check, so nothing was tested");
}

#[test]
fn a_landing_is_recorded_for_each_run_whose_work_it_brings() {
    let scene = person(Scene::builder().file("a.txt", "one\n"));
    let first = finished(&scene, "Begin.", "echo b > b.txt");
    scene.model.script([bash("echo c > c.txt"), text("Done.")]);
    let second = Run::start_with(&scene, "Go on.", &["--task", "1"]);
    second.completes();
    let by_hand = finished(&scene, "Other.", "echo d > d.txt");

    second.lk("land").arg("--dry-run").ok();
    second.lk("land").args(["--branch", "review"]).ok();
    assert_eq!(json!([first.show()["landed"], second.show()["landed"]]), json!([null, null]));

    scene.lk(["land", "--task", "1", "--squash"]).ok();
    let landing = git(&scene, "rev-parse HEAD");
    git(&scene, &format!("merge --no-edit {}", by_hand.field("branch")));
    scene.lk(["land", "2", "3"]).ok().says("has all of this work already");

    assert_eq!([first.field("landed"), second.field("landed")], [&*landing, &*landing]);
    assert_eq!(by_hand.field("landed"), git(&scene, "rev-parse HEAD"));
    second.leaves_no_process();
}

#[test]
fn a_landing_that_cannot_be_recorded_still_succeeds() {
    let scene = person(Scene::builder().file("a.txt", "one\n"));
    let run = finished(&scene, "Write.", "echo b > b.txt");
    run.leaves_no_process();
    scene.sh("folder=~/.local/state/baton/runs/run_000001; rm -r $folder; touch $folder").ok();

    run.lk("land").ok().says("Landed on main").says("run_000001 has no record of that");
}
