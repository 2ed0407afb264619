//! Landing work that did not start from the branch as it is.

use baton_testkit::{Scene, bash, text};

use super::support::{finished, git, person};
use crate::runs::support::{Run, assert_has, assert_lacks};

fn dirty<'a>(scene: &'a Scene, line: &str) -> Run<'a> {
    scene.model.script([bash(line), text("Done.")]);
    let run = Run::start_with(scene, "Finish it.", &["--dirty"]);
    run.completes();
    run
}

#[test]
fn another_branchs_commits_are_announced_and_count_as_the_persons() {
    let scene = person(Scene::builder());
    git(&scene, "switch -c feat");
    scene.write("feat.txt", "x\n");
    scene.commit("Begin the feature");
    scene.write("feat.txt", "more\n");
    let run = dirty(&scene, "git commit -q --allow-empty -m Agent; echo x > a.txt");
    scene.sh("git checkout -q . && git switch -q main").ok();
    scene.model.script([bash("echo x > b.txt"), text("Done.")]);
    run.leaves_no_process();
    scene.lk(["run", "--task", "1"]).ok();

    let ran = scene.lk(["land", "last", "--branch", "pr"]).ok();
    assert_has(&ran.stdout, &["5 commits, 2 of them made by a person", "Begin the feature"]);
    assert_has(&ran.stderr, &["also brings 1 commit that", "Begin the feature"]);
    run.lk("land").arg("--squash").ok().says("also brings 1 commit that");
    assert_lacks(&scene.lk(["land", "last"]).ok().stderr, &["also brings"]);
}

#[test]
fn a_squashed_run_goes_on_and_lands_again() {
    let scene = person(Scene::builder());
    let run = finished(&scene, "Count.", "seq 9 > n.txt");
    let append = |line: &str| {
        scene.model.script([bash(format!("echo {line} >> n.txt")), text("Done.")]);
        run.lk("resume").args(["-p", "More."]).ok();
        run.completes();
    };
    run.lk("land").args(["--squash", "-m", "Count\n\nSigned-off-by: P <p@example.invalid>"]).ok();
    assert_has(&git(&scene, "log -1 --format=%(trailers)"), &["Signed-off-by", "Baton-Work"]);
    append("ten");
    run.lk("land").arg("--squash").ok();
    scene.sh("git revert --no-edit HEAD").ok();
    run.lk("land").arg("--squash").ok().says("Landed");

    scene.sh("sed -i s/1/one/ n.txt && git commit -qam Spell").ok();
    append("eleven");
    run.lk("land").ok();
    assert_eq!(scene.read("n.txt"), "one\n2\n3\n4\n5\n6\n7\n8\n9\nten\neleven\n");
}

#[test]
fn handed_over_work_that_the_person_then_committed_is_no_conflict() {
    let scene = person(Scene::builder());
    scene.sh("seq 5 > n.txt").ok();
    let run = dirty(&scene, "echo 6 >> n.txt");
    scene.commit("The same work");
    scene.sh("echo mine >> n.txt && git commit -qam Clash").ok();
    run.lk("land").run().exits(1).says("conflicts with this branch in n.txt");
    scene.sh("git reset -q --hard HEAD^").ok();
    run.lk("land").args(["--branch", "pr"]).ok();

    scene.sh("sed -i s/1/one/ n.txt && git commit -qam Spell").ok();
    run.lk("land").ok();
    assert_eq!(scene.read("n.txt"), "one\n2\n3\n4\n5\n6\n");
}

#[test]
fn handed_over_files_that_the_run_removed_go_unless_they_were_edited_since() {
    let scene = person(Scene::builder());
    for file in ["old/moved.txt", "staged.txt", "edited.txt", "README.md"] {
        scene.write(file, file);
    }
    git(&scene, "add staged.txt");
    let work =
        "mv old/moved.txt new.txt; rm staged.txt edited.txt; git show HEAD^:README.md > README.md";
    let run = dirty(&scene, work);
    scene.write("edited.txt", "since\n");

    run.lk("land").ok().says("changes 1 file").says("so they stay: edited.txt");
    assert_eq!(git(&scene, "status --porcelain"), "?? edited.txt");
    assert!(scene.exists("new.txt") && !scene.exists("old"));

    dirty(&scene, "rm edited.txt").lk("land").ok();
    assert_eq!(git(&scene, "status --porcelain"), "");
}

#[test]
fn an_update_sees_no_conflict_in_what_the_branch_has_from_the_run() {
    for was_squashed in [true, false] {
        let scene = person(Scene::builder());
        scene.sh("seq 8 > n.txt").ok();
        let run = dirty(&scene, "echo 9 >> n.txt");
        if was_squashed {
            run.lk("land").arg("--squash").ok();
        } else {
            scene.commit("The same work");
        }
        scene.model.script([bash("echo ten >> n.txt"), text("Done.")]);
        run.lk("resume").args(["-p", "More."]).ok();
        run.completes();
        scene.sh("sed -i s/1/one/ n.txt && git commit -qam Spell").ok();

        assert_lacks(&run.lk("update").ok().says("Merged main").stderr, &["conflict"]);

        run.lk("update").ok().says("has all of main already");
        run.lk("land").arg("--squash").ok();
        assert_eq!(scene.read("n.txt"), "one\n2\n3\n4\n5\n6\n7\n8\n9\nten\n");
        assert_lacks(&git(&scene, "log -1 --format=%B"), &["step", "merge"]);
    }
}

#[test]
fn handed_over_files_are_still_the_persons_and_not_in_the_way_after_an_update() {
    let scene = person(Scene::builder());
    scene.write("n.txt", "1\n");
    scene.write("scratch.txt", "x\n");
    let run = dirty(&scene, "echo 2 >> n.txt; rm scratch.txt");
    scene.sh("echo more >> README.md && git commit -qam More").ok();
    run.lk("update").ok().says("Merged main");

    let landed = run.lk("land").arg("--json").json();

    assert_has(&landed["persons_commits"].to_string(), &["as it was handed over"]);
    assert_eq!(scene.read("n.txt"), "1\n2\n");
    assert_eq!(git(&scene, "status --porcelain"), "");
}

#[test]
fn a_commit_of_some_handed_over_work_is_no_conflict_before_or_after_an_update() {
    for was_updated in [true, false] {
        let scene = person(Scene::builder());
        scene.sh("seq 3 > n.txt && git add n.txt && git commit -qm Count").ok();
        scene.sh("sed -i s/2/mine/ n.txt && echo x > scratch.txt").ok();
        let run = dirty(&scene, "sed -i s/mine/agent/ n.txt");
        if was_updated {
            scene.sh("echo more >> README.md && git commit -qm More README.md").ok();
            run.lk("update").ok().says("Merged main");
            assert_lacks(&run.subjects().join("\n"), &["step"]);
        }
        git(&scene, "commit -qam Mine");

        run.lk("land").args(["--branch", "pr"]).ok();
        assert_lacks(&run.lk("update").ok().says("Merged main").stderr, &["conflict"]);

        run.lk("land").ok();
        assert_eq!(scene.read("n.txt"), "1\nagent\n3\n");
    }
}
