//! What a resumed agent is told of the work that others did while it was stopped.

use baton_testkit::{Scene, bash};

use super::support::{Run, assert_has, assert_lacks, long_command};
use crate::tasks::by;

const TOLD: &str = "Somebody else has worked here";

/// What the agent is sent when it is resumed.
#[track_caller]
fn resumed(run: &Run<'_>, options: &[&str]) -> String {
    run.lk("resume").args(options).ok();
    run.completes();
    run.scene.model.last().newest_user_text()
}

#[test]
fn a_resume_tells_once_of_changes_to_the_worktree_and_the_task() {
    let scene = Scene::builder().file("a.txt", "old\n").build();
    scene.model.script([
        bash("echo half > unfinished.txt"),
        bash("memprove run -- grep old a.txt && memprove checkpoint create --fact Old --evidence last"),
        long_command(),
    ]);
    let run = Run::start(&scene, "Work.");
    run.wait_for_long_command();
    run.lk("pause").ok();

    run.write("a.txt", "new\n");
    run.git(&["commit", "-am", "Renew it"]);
    run.write("untracked.txt", "by hand\n");
    for line in ["begin --task 1", "decide UseUtc", "checkpoint create --next Ship", "end"] {
        by(&scene, "colleague", line).ok();
    }

    let told = resumed(&run, &[]);
    assert_has(&told, &[TOLD, "changed a.txt", "added untracked.txt", "Renew it", "+by hand"]);
    assert_has(
        &told,
        &["「Old」; check again", "agent「colleague」", "「UseUtc」is new", "「Ship」is new"],
    );
    assert_lacks(&told, &["added unfinished.txt", "「Old」is new"]);
    assert_lacks(&resumed(&run, &["-p", "More."]), &[TOLD]);
}

#[test]
fn changes_that_another_command_has_committed_meanwhile_are_still_told() {
    let scene = Scene::new();
    let run = Run::busy(&scene, "Work.");
    run.lk("pause").ok();
    scene.write("upstream.txt", "theirs\n");
    scene.commit("Move the base");
    run.lk("update").ok();
    let told = resumed(&run, &[]);
    assert_has(&told, &["merged into your branch"]);
    assert_lacks(&told, &[TOLD]);

    run.write("first.txt", "one\n");
    run.take_over();
    run.write("second.txt", "two\n");
    run.lk("abort").ok();
    let told = resumed(&run, &["-p", "Go on."]);
    assert_has(&told, &[TOLD, "added first.txt", "added second.txt", "Go on."]);
    assert_lacks(&told, &["another run"]);
}
