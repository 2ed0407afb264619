//! `lk clean`.

use baton_testkit::{Scene, bash, text, wait_until};

use super::support::{finished, git, person};
use crate::runs::support::{Run, assert_has};
use crate::runs::until;

#[test]
fn a_cleaned_run_keeps_its_branch_and_resumes() {
    let scene = until::project().file(".gitignore", "build/\n").build();
    let build = bash("mkdir build; head -c 3000000 /dev/urandom > build/out");
    scene.model.script([build, until::fix(), text("Done.")]);
    let run = until::start(&scene);
    run.completes();
    let live = Run::busy(&scene, "Go on.");

    scene.lk(["clean", "--dry-run"]).ok().says("2.9 MiB  would be removed");
    assert!(run.path("calc.py").exists());
    assert_has(&scene.lk(["clean"]).ok().stdout, &["MiB  removed", "kept: it has not ended"]);
    assert!(!run.path("").exists() && live.path("unfinished.txt").exists());
    assert_eq!(git(&scene, "worktree list").lines().count(), 2);
    run.lk("clean").ok().says("has no worktree");
    live.lk("abort").ok();

    scene.model.script([bash("cp calc.py copy.py"), text("Done.")]);
    run.lk("resume").args(["-p", "Copy it."]).ok();
    run.completes();
    assert_has(&run.git(&["show", "HEAD:copy.py"]), &["sum(xs) / len(xs)"]);
}

/// Invariant: the person's things are theirs.
#[test]
fn a_worktree_stays_while_it_has_work_that_no_ref_holds() {
    let scene = person(Scene::builder());
    let run = finished(&scene, "Write.", "echo run > a.txt");
    let kept = |make: &str, why: &str, undo: &str| {
        scene.sh(make).cwd(run.path("")).ok();
        run.lk("clean").run().exits(1).says(why);
        scene.sh(undo).cwd(run.path("")).ok();
    };
    kept("echo mine > a.txt", "changes to a.txt", "git checkout a.txt");
    kept("echo x > a.txt; git add a.txt; echo run > a.txt", "changes to a.txt", "git reset");
    kept("truncate -s 60M huge", "no commit holds huge", "rm huge");
    kept("git init nested", "no commit holds nested", "rm -rf nested");
    kept("git switch -d; git commit --allow-empty -m x", "no ref holds", "git switch -");
    kept("git switch -d HEAD~; git switch -", "no ref holds", "git branch mine HEAD@{3}");
    kept("git bisect start", "unfinished bisect", "git bisect reset");
    kept("git worktree lock .", "locked", "git worktree unlock .");
    kept("git worktree add -d inner", "another worktree", "git worktree remove inner");

    let mut shell =
        scene.sh("touch \"$HOME/here\"; read line").cwd(run.path("")).stdin_open().spawn();
    wait_until("the shell", || scene.exists(scene.home().join("here")));
    run.lk("clean").run().exits(1).says(&format!("(pid {}) is working in it", shell.pid()));
    shell.send("");
    shell.wait();
    assert_eq!(scene.lk(["clean", "--all", "--json"]).cwd("..").json()[0]["fate"], "removed");
}

/// Invariant: the person's things are theirs.
#[test]
fn ignored_files_that_may_be_work_are_named_and_kept() {
    let project = Scene::builder()
        .file(".gitignore", "lib/\nbuild/\n__pycache__/\nnode_modules/\n*.local\n")
        .file(".worktreeinclude", "key.local\n");
    let scene = person(project);
    scene.write("key.local", "copied");
    scene.write(
        scene.home().join(".config/loopkeep/config.yaml"),
        "setup: mkdir lib; echo a > lib/made; echo b > lib/edited\n",
    );
    let run = finished(
        &scene,
        "Fix.",
        "mkdir -p build lib/__pycache__ new/__pycache__ new/lib/deep web/node_modules lib/go/x@v1.0.0 lib/go/cache/download; \
         touch lib/go/x@v1.0.0/x.go lib/go/cache/download/list; chmod a-w lib/go/x@v1.0.0; \
         for f in a.txt build/out lib/fix.py lib/edited lib/__pycache__/fix.pyc \
         new/__pycache__/x.pyc new/lib/deep/y.py web/node_modules/z.js; do echo x > $f; done",
    );
    run.leaves_no_process();
    let named = "lib/edited, lib/fix.py, new/lib/deep/y.py";

    run.lk("land").ok().says("git ignores these new files").says(&format!(": {named}. If"));
    run.lk("clean").run().exits(1).says(&format!("git ignores {named}, so no commit"));
    scene.lk(["clean"]).ok().says("kept: git ignores");
    assert!(run.path("lib/fix.py").exists());

    scene.write("lib/fix.py", "x\n");
    scene.sh("rm -r new lib/edited").cwd(run.path("")).ok();
    run.lk("clean").ok().says("removed");
}

#[test]
fn a_worktree_stays_while_its_pane_is_open() {
    let scene = Scene::new();
    scene.model.script([text("Over to you.")]);
    let run = Run::start_with(&scene, "Begin.", &["--attended"]);
    let pane = run.pane();
    pane.wait_for("Over to you.");
    run.lk("finish").ok();
    run.lk("clean").run().exits(1).says("close that pane");
    pane.kill();
    run.leaves_no_process();
    run.lk("clean").ok().says("removed");
}
