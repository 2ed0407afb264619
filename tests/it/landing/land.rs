//! `lk land`, where it lands.

use baton_testkit::{Scene, bash, text};

use super::support::{checkout_state, finished, git, hook, message, person, sign};
use crate::runs::support::{Run, assert_has, assert_lacks};
use crate::runs::until::{self, CHECK, task_state};

#[test]
fn a_merge_runs_the_persons_hooks_and_signer_and_says_that_the_evidence_holds() {
    let scene = person(until::project());
    scene.model.script([until::fix(), text("Done.")]);
    let run = until::start(&scene);
    run.completes();
    sign(&scene);
    for name in ["pre-merge-commit", "pre-commit", "commit-msg", "post-merge"] {
        hook(&scene, name, &format!("grep -q ' / ' calc.py && echo {name} >> ../hooks"));
    }
    scene.write("README.md", "My own edit\n");
    scene.write("notes.txt", "My own notes\n");

    let said = run.lk("land").ok().stdout;
    assert_has(
        &said,
        &["Landed on main", "Evidence is verified", CHECK, "2 tests passed", "is completed"],
    );
    assert_eq!(scene.read("../hooks"), "pre-merge-commit\npre-commit\ncommit-msg\npost-merge\n");
    let commit = git(&scene, "cat-file commit HEAD");
    assert_has(&commit, &["gpgsig", "author Person", "Merge run_000001: Make the tests pass"]);
    assert_eq!(git(&scene, "rev-parse HEAD^2"), run.git(&["rev-parse", "HEAD"]));
    assert_eq!(git(&scene, "status --porcelain"), " M README.md\n?? notes.txt");

    run.lk("land").ok().says("main has all of this work already");
    assert_eq!(git(&scene, "cat-file commit HEAD"), commit);
}

#[test]
fn a_squash_onto_a_moved_branch_tells_of_stale_evidence_and_changed_rules() {
    let scene = person(until::project().file("old/only.txt", "x\n").file("lib", "a file\n"));
    let work = format!(
        "sed -i 's|//|/|' calc.py; git commit -qam 'Divide exactly'; rm -r old lib; mkdir lib; \
         echo x > 'lib/my #1*'; memprove run -- {CHECK}"
    );
    let run = finished(&scene, "Fix the mean. It rounds down.\n\n# Keep the tests", &work);
    run.write(".loopkeep/policy.yaml", "version: 1\n");
    run.lk("land").run().exits(1).says("that its last commit").says(".loopkeep/policy.yaml");
    run.git(&["add", "--all"]);
    run.git(&["commit", "--message", "Add a policy"]);
    scene.write("other.py", "");
    scene.commit("Move on");

    let ran = run.lk("land").arg("--squash").ok();
    assert_has(&ran.stdout, &["is not verified", "other.py", "Task 1 is closed"]);
    assert_has(&ran.stderr, &["changes the rules", ".loopkeep/policy.yaml"]);
    assert_eq!(
        message(&scene),
        "Fix the mean\n\nFix the mean. It rounds down.\n\n# Keep the tests\n\n\
         - Divide exactly\n- Add a policy"
    );
    assert_eq!(git(&scene, "log --format=%s"), "Fix the mean\nMove on\nStart the project");
    assert_eq!(git(&scene, "status --porcelain"), "");
    assert!(scene.exists("lib/my #1*") && !scene.exists("old"));
    assert_eq!(task_state(&scene), "closed");
}

#[test]
fn a_branch_for_a_pull_request_comes_with_a_description_and_leaves_the_checkout_alone() {
    let scene = person(until::project());
    let run = Run::busy(&scene, "Fix the mean. Use <b>true</b> division.");
    run.lk("land").run().exits(1).says("only a run that has ended");
    scene.lk(["land", "--task", "1"]).run().exits(1).says("only a run that has ended");
    run.take_over();
    run.write("calc.py", "def mean(xs):\n    return sum(xs) / len(xs)\n");
    let state = format!(
        "echo x > more.txt; memprove run -- {CHECK}; memprove checkpoint create \
         --fact 'Halves work' --evidence last --open 'An empty list fails'"
    );
    scene.model.script([bash(&state), text("Done.")]);
    run.hand_back("Divide exactly");
    sign(&scene);
    hook(&scene, "commit-msg", "echo 'Change-Id: 1' >> \"$1\"");
    scene.write("calc.py", "in the way of a merge\n");
    let before = checkout_state(&scene);

    let land = |name| scene.lk(["land", "--task", "1", "--branch", name]);
    land("main").run().exits(1).says("exists already");
    land("a..b").run().exits(1).says("no such name");
    let page = land("fix-mean").ok().says("Task 1 is still open").stdout;
    let theirs = run.git(&["rev-parse", "HEAD^"]);
    assert_has(
        &page,
        &[
            "# Fix the mean\n",
            r"> Fix the mean. Use \<b\>true\</b\> division.",
            &format!("## Verified on this content\n\n- `{CHECK}`: 2 tests passed\n"),
            &format!("- Halves work: `{CHECK}`\n"),
            "## Open items\n\n- An empty list fails\n",
            &format!("3 commits, 1 of them made by a person:\n\n- {}", &theirs[..7]),
            " Divide exactly\n",
        ],
    );
    let commit = git(&scene, "cat-file commit fix-mean");
    assert_has(&commit, &["gpgsig", "Fix the mean\n", "- Divide exactly", "Change-Id: 1"]);
    assert_lacks(&commit, &["loopkeep"]);
    assert_eq!(git(&scene, "rev-parse fix-mean^@"), git(&scene, "rev-parse main"));
    assert_eq!(git(&scene, "rev-parse fix-mean:"), run.git(&["rev-parse", "HEAD:"]));
    git(&scene, "update-ref -d refs/heads/fix-mean");
    assert_eq!(checkout_state(&scene), before);

    git(&scene, "checkout calc.py");
    let landed = scene.lk(["land", "--task", "1", "--json"]).json();
    assert_eq!(landed["persons_commits"][0]["id"], theirs);
    assert_eq!(landed["task"]["facts"][0]["verdict"], "verified");
    assert_eq!(task_state(&scene), "completed");
}

#[test]
fn a_dirty_run_lands_on_the_checkout_that_it_started_from() {
    let scene = person(Scene::builder());
    scene.write("README.md", "Begun\n");
    scene.write("new.txt", "Begun\n");
    scene.model.script([bash("echo Finished >> new.txt"), text("Done.")]);
    let run = Run::start_with(&scene, "Finish it.", &["--dirty"]);
    run.completes();

    let page = run.lk("land").args(["--branch", "pr"]).ok().stdout;
    assert_has(&page, &["2 commits, 1 of them made by a person", " work in progress"]);
    run.lk("land").arg("--squash").ok();
    assert_eq!([scene.read("README.md"), scene.read("new.txt")], ["Begun\n", "Begun\nFinished\n"]);
    assert_eq!(git(&scene, "status --porcelain"), "");
    assert_eq!(message(&scene), "Finish it");
}

#[test]
fn lfs_files_survive_a_worktree_a_checkpoint_commit_and_landing() {
    let scene = person(Scene::builder());
    git(&scene, "lfs install");
    git(&scene, "lfs track *.bin");
    scene.write("old.bin", "old weights\n");
    scene.commit("Use LFS");
    let run = finished(
        &scene,
        "Train.",
        "cat old.bin old.bin > new.bin; git lfs track '*.dat'; cp old.bin a.dat",
    );
    run.lk("clean").ok().says("removed");

    run.lk("land").ok().says("No Evidence");
    assert_eq!(scene.read("new.bin"), "old weights\nold weights\n");
    assert_eq!(scene.read("a.dat"), "old weights\n");
    for file in ["new.bin", "a.dat"] {
        assert_has(&git(&scene, &format!("show HEAD:{file}")), &["oid sha256:"]);
    }
    assert_eq!(git(&scene, "status --porcelain"), "");
}
