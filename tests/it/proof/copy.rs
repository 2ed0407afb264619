//! The fresh copy of the commit: what it has, what it lacks, and that it goes away.

use std::path::Path;

use baton_testkit::{Scene, Signal, bash, text, wait_for, wait_until};

use super::support::{folders, level, log, logged, start};
use crate::runs::support::{Run, assert_has};

#[test]
fn what_the_commit_left_out_goes_back_to_the_agent_by_name() {
    let scene = Scene::new();
    scene.model.script([
        bash("git init -q nested && echo x > nested/part.txt && truncate -s 51M big.bin && echo x > small.txt"),
        text("Done."),
        bash("rm -rf nested/.git && echo x > big.bin"),
    ]);

    let run = start(&scene, "test -s nested/part.txt && test -s big.bin");

    assert_eq!(level(&run), "confirmed");
    assert_has(&scene.model.requests()[2].newest_user_text(), &["nested", "big.bin"]);
}

#[test]
fn with_no_setup_the_copy_is_lent_the_worktrees_dependencies() {
    let scene = Scene::builder()
        .file(".gitignore", "node_modules/\n")
        .file("package.json", "{}\n")
        .file("main.js", "process.exit(1);\n")
        .build();
    scene.model.script([bash(
        "mkdir -p node_modules/zero && echo 'module.exports = 0' > node_modules/zero/index.js && \
         echo 'process.exit(require(\"zero\"))' > main.js",
    )]);

    let run = start(&scene, "node -e 'require(\"./main\")'");

    assert_eq!(level(&run), "confirmed");
    run.lk("show").ok().says("node_modules");
    assert!(run.path("node_modules/zero/index.js").exists());
}

fn scene_with_setup() -> Scene {
    let scene = Scene::builder()
        .file(".gitignore", ".env\nprepared\n")
        .file(".worktreeinclude", ".env\n")
        .file(".env", "KEY=1\n")
        .build();
    let (setup, teardown) = (log("setup"), log("teardown"));
    scene.configure(&format!("setup: {setup}; cp .env prepared\nteardown: {teardown}\n"));
    scene
}

#[test]
fn the_copy_is_set_up_checked_once_torn_down_and_removed() {
    let scene = scene_with_setup();
    scene.model.script([bash("echo x > done.txt")]);

    let run = start(&scene, &format!("{}; test -s prepared && test -s done.txt", log("check")));

    assert_eq!(level(&run), "confirmed");
    let workdir = run.field("workdir");
    let (in_worktree, in_copy): (Vec<_>, Vec<_>) =
        logged(&scene).into_iter().partition(|(_, folder)| *folder == workdir);
    let words = |lines: &[(String, String)]| lines.iter().map(|l| l.0.clone()).collect::<Vec<_>>();
    assert_eq!(words(&in_worktree), ["setup", "check", "check"]);
    assert_eq!(words(&in_copy), ["setup", "check", "teardown"]);
    let copy = &in_copy[0].1;
    assert!(in_copy.iter().all(|(_, folder)| folder == copy), "{in_copy:?}");
    assert!(!Path::new(copy).exists() && Path::new(copy) != scene.project(), "{copy}");
}

/// Starts a run whose check hangs in the copy, and gives the copy's folder once it does.
fn hang_in_the_copy(scene: &Scene) -> (Run<'_>, String) {
    scene.model.script([bash("echo x > done.txt")]);
    let hang = format!("{}; sleep 86401", log("hang"));
    let check = format!("test -s done.txt && {{ case $PWD in *-check-*) {hang};; esac; }}");
    let run = start(scene, &check);
    let copy = wait_for("the check in the copy", || folders(scene, "hang").pop());
    assert!(Path::new(&copy).join("done.txt").exists());
    (run, copy)
}

#[test]
fn an_abort_tears_the_copy_down_and_removes_it() {
    let scene = scene_with_setup();
    let (run, copy) = hang_in_the_copy(&scene);

    run.lk("abort").ok();

    run.leaves_no_process();
    assert!(!Path::new(&copy).exists());
    assert_eq!(folders(&scene, "teardown"), [copy]);
}

#[test]
fn the_copy_of_a_killed_keeper_is_torn_down_and_removed() {
    let scene = scene_with_setup();
    let (run, copy) = hang_in_the_copy(&scene);

    run.keeper().signal(Signal::KILL);

    run.wait_for("state", "interrupted");
    wait_until("the copy to be removed", || !Path::new(&copy).exists());
    run.leaves_no_process();
    assert_eq!(folders(&scene, "teardown"), [copy]);
}

#[test]
fn a_teardown_that_fails_is_a_note_and_the_copy_still_goes() {
    let scene = Scene::new();
    scene.configure(&format!("teardown: {}; echo still up; exit 3\n", log("teardown")));
    scene.model.script([bash("echo x > done.txt")]);

    let run = start(&scene, "test -s done.txt");

    assert_eq!(level(&run), "confirmed");
    let note = scene.lk(["inbox", &run.wait_for_item("note")]).ok();
    note.says("The copy that the check ran in could not be cleared up").says("still up");
    assert!(!Path::new(&folders(&scene, "teardown")[0]).exists());
}
