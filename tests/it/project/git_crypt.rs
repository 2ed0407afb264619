//! Runs in a repository that uses the real git-crypt.

use baton_testkit::{Scene, bash, text};

use crate::landing::support::{git, person};
use crate::proof::support::{level, start};
use crate::runs::support::assert_lacks;

fn project() -> Scene {
    let scene = person(Scene::builder());
    git(&scene, "crypt init");
    scene.write(".gitattributes", "*.secret filter=git-crypt diff=git-crypt\n");
    scene.write("a.secret", "hush one\n");
    scene.commit("Add a secret");
    scene
}

#[track_caller]
fn assert_no_plain_text(scene: &Scene) {
    let objects = scene.sh("git cat-file --batch-all-objects --batch | tr -cd '[:print:]'").ok();
    assert_lacks(&objects.stdout, &["hush "]);
}

#[test]
fn an_unlocked_repository_is_checked_updated_and_landed_with_no_plain_text_in_git() {
    let scene = project();
    scene.lk(["doctor"]).ok().says("unlocked");
    scene.model.script([bash("sed -i s/one/two/ a.secret; cp a.secret b.secret"), text("Done.")]);

    let run = start(&scene, "grep -q two a.secret");
    assert_eq!(level(&run), "confirmed");
    run.lk("diff").ok().says("b.secret");
    scene.write("c.secret", "hush three\n");
    scene.commit("Add another");
    run.lk("update").ok();
    assert_eq!(scene.read(run.path("c.secret")), "hush three\n");
    run.lk("land").ok();
    scene.lk(["clean"]).ok().says("in 1 worktree");

    assert_eq!([scene.read("a.secret"), scene.read("b.secret")], ["hush two\n"; 2]);
    assert_eq!(git(&scene, "status --porcelain"), "");
    assert_no_plain_text(&scene);
}

#[test]
fn a_locked_repository_runs_with_a_warning_and_commits_no_secret() {
    let scene = project();
    git(&scene, "crypt lock");
    scene.lk(["doctor"]).ok().says("git-crypt is locked").says("git-crypt unlock");
    scene.model.script([bash("echo hush two > b.secret; echo x > x.txt"), text("Done.")]);

    let ran = scene.lk(["run", "-p", "Go."]).ok().says("git-crypt is locked");

    ran.says("Left out of the checkpoint commit");
    assert_eq!(git(&scene, "diff --name-only main loopkeep/run_000001"), "x.txt");
    assert_no_plain_text(&scene);
}

#[test]
fn a_filter_that_is_broken_fails_the_doctor_and_a_run_alike() {
    let scene = project();
    git(&scene, "config filter.git-crypt.clean /gone/git-crypt");
    for command in [&["doctor"][..], &["run", "-p", "Go."]] {
        scene.lk(command).run().exits(1).says("does not work").says("install git-crypt");
    }
}
