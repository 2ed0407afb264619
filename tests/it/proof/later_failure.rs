//! A completed run whose check fails when the person runs it again.

use baton_testkit::{Scene, text};

use super::support::{level, start};
use crate::runs::support::{Run, assert_has, assert_lacks};
use crate::runs::until::{CHECK, fix, project};

const NO_PROOF: &str = "no proof: the check has failed since the run completed";

fn confirmed<'a>(scene: &'a Scene, check: &str) -> Run<'a> {
    scene.sh("git config user.name Person && git config user.email person@example.com").ok();
    scene.model.script([fix(), text("Done.")]);
    let run = start(scene, check);
    assert_eq!(level(&run), "confirmed");
    run
}

fn pack(run: &Run) -> String {
    run.scene.memprove(["pack", "--task", "1"]).cwd(run.path("")).ok().stdout
}

fn description(run: &Run, branch: &str) -> String {
    run.lk("land").args(["--branch", branch]).ok().stdout
}

#[test]
fn a_failure_on_the_same_files_is_evidence_and_every_command_says_so_until_it_passes() {
    let scene = project().build();
    let run = confirmed(&scene, &format!("test ! -e $HOME/down && {CHECK}"));
    scene.write(scene.home().join("down"), "");

    run.lk("check").run().exits(1);

    run.lk("show").ok().says(NO_PROOF);
    let failed = "on the present content: it failed with exit code 1";
    assert_has(&pack(&run), &["Proof: none. Its last check failed", failed]);
    assert_has(&description(&run, "one"), &["its last check failed", "content\n\nNothing."]);
    run.lk("land").ok().says("its last check failed").says("not verified");

    std::fs::remove_file(scene.home().join("down")).unwrap();
    run.lk("check").ok();
    assert_lacks(&run.lk("show").ok().stdout, &[NO_PROOF]);
    assert_has(&pack(&run), &["Proof: confirmed, of the present"]);
}

#[test]
fn a_failure_after_an_edit_counts_until_the_edit_is_undone() {
    let scene = project().build();
    let run = confirmed(&scene, CHECK);
    let fixed = std::fs::read_to_string(run.path("calc.py")).unwrap();
    run.write("calc.py", "def mean(xs):\n    return 0\n");

    run.lk("check").run().exits(1);

    run.lk("show").ok().says(NO_PROOF);
    assert_has(&pack(&run), &["Its last check failed"]);
    assert_has(&description(&run, "one"), &["its last check failed"]);

    run.write("calc.py", &fixed);
    assert_lacks(&run.lk("show").ok().stdout, &[NO_PROOF]);
    assert_lacks(&pack(&run), &["Its last check failed"]);
    run.git(&["commit", "-am", "Undo the edit"]);
    assert_lacks(&description(&run, "two"), &["its last check failed"]);
}

#[test]
fn a_failure_on_the_copy_alone_reaches_the_task_too() {
    let scene = project().build();
    let check = format!("case $PWD in *-check-*) test ! -e $HOME/down;; esac && {CHECK}");
    let run = confirmed(&scene, &check);
    scene.write(scene.home().join("down"), "");

    run.lk("check").run().exits(1);

    run.lk("show").ok().says(NO_PROOF);
    assert_has(&pack(&run), &["Its last check failed", "on a fresh copy of the commit"]);
    run.lk("land").ok().says("FAILED its last confirmation");
}
