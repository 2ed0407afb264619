//! Notes are for what somebody should know, for as long as that holds.

use baton_testkit::{Scene, bash, error, json, loopkeep, text, wait_until};

use super::support::{ASK_ON_TOUCH, Run, assert_has, assert_lacks};
use crate::landing::support::{git, person};

fn notify(message: &str) -> baton_testkit::Reply {
    loopkeep("notify_human", json!({ "message": message }))
}

#[test]
fn a_failure_is_announced_once_and_its_note_closes_when_the_run_goes_on() {
    let scene = Scene::new();
    scene.configure("inbox: { announce: 'cat >> announced' }");
    scene.model.script([error(400, "This organization has been disabled."), text("Done.")]);
    let run = Run::start(&scene, "Go.");
    run.lk("wait").run().exits(1);
    let announced = scene.home().join("announced");
    wait_until("the announcement", || {
        scene.exists(&announced) && scene.read(&announced).contains("has failed")
    });
    assert_eq!(run.inbox("note").len(), 1);

    run.lk("resume").ok();

    run.completes();
    assert_eq!(run.notes(), "");
}

#[test]
fn a_failed_checkpoint_commits_note_closes_with_the_next_that_works() {
    let scene = Scene::builder().file(".gitattributes", "*.txt filter=broken\n").build();
    let run = Run::busy(&scene, "Go.");
    git(&scene, "config filter.broken.clean false");
    git(&scene, "config filter.broken.required true");
    run.lk("pause").ok();
    assert_has(&run.notes(), &["is not committed"]);
    git(&scene, "config --remove-section filter.broken");

    run.lk("abort").ok();

    assert_lacks(&run.notes(), &["is not committed"]);
}

#[test]
fn landing_closes_a_runs_notes_and_clear_takes_the_rest_but_no_decision() {
    let scene = person(Scene::builder().file(".loopkeep/policy.yaml", ASK_ON_TOUCH));
    let noted = |message: &str, line: &str| {
        scene.model.script([notify(message), bash(line), text("Done.")]);
        Run::start(&scene, "Go.")
    };
    let landed = noted("Look at\nthis.", "echo a > a");
    landed.completes();
    scene.lk(["inbox"]).ok().says("Look at this.");
    let waiting = noted("And that.", "touch b\ntouch c");
    waiting.wait_for_item("approval");

    landed.lk("land").ok();
    assert_eq!((landed.inbox("note").len(), waiting.inbox("note").len()), (0, 1));
    scene.lk(["inbox", "--clear"]).env("MEMPROVE_RUN", "1").run().exits(1);
    scene.lk(["inbox", "--clear"]).ok().says("Cleared 1 note. `lk inbox` still has 1 item.");

    scene.lk(["inbox"]).ok().says("touch b↵touch c");
    assert_eq!(waiting.show()["state"], "waiting");
}
