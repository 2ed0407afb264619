//! `lk diff` and `lk land --dry-run` show all that lands.

use baton_testkit::{Scene, bash, json, text};

use super::support::{checkout_state, finished, git, person};
use crate::runs::support::Run;

/// Checks that every view of the run names `files`, and that a landing commits just those.
#[track_caller]
pub fn shows_and_lands(run: &Run, files: &[&str]) {
    let scene = run.scene;
    let stat = run.lk("diff").arg("--stat").ok().stdout;
    let named = stat.lines().filter_map(|line| Some(line.split_once('|')?.0.trim()));
    assert_eq!(named.collect::<Vec<_>>(), files);
    let patch = run.lk("diff").ok().stdout;
    assert_eq!(patch.matches("diff --git ").count(), files.len());
    assert_eq!(run.lk("diff").arg("--json").json()["diff"], patch);
    let before = checkout_state(scene);
    assert_eq!(run.lk("land").args(["--dry-run", "--json"]).json()["files"], json!(files));
    assert_eq!(checkout_state(scene), before);

    run.lk("land").args(["--branch", "pr"]).ok();
    assert_eq!(git(scene, "diff --name-only HEAD pr"), files.join("\n"));
    git(scene, "branch -D pr");
}

#[test]
fn handed_over_work_is_shown_until_the_person_commits_it_and_after_it_has_landed() {
    let scene = person(Scene::builder());
    scene.write("README.md", "Begun\n");
    scene.write("notes.txt", "mine\n");
    scene.model.script([bash("echo x > work.txt"), text("Done.")]);
    let run = Run::start_with(&scene, "Finish it.", &["--dirty"]);
    run.completes();

    shows_and_lands(&run, &["README.md", "notes.txt", "work.txt"]);
    run.lk("diff").args(["--since-start", "--stat"]).ok().says("1 file changed");
    run.lk("land").arg("-n").ok().says("would change 3 files:\n  README.md\n");
    scene.commit("The same work");
    shows_and_lands(&run, &["work.txt"]);
    git(&scene, "reset HEAD^");
    run.lk("land").ok();
    run.lk("diff").arg("--stat").ok().says("3 files changed");
}

#[test]
fn the_work_of_another_branch_and_of_an_earlier_run_is_shown_until_it_has_landed() {
    let scene = person(Scene::builder());
    scene.sh("git switch -qc feat && echo x > feat.txt").ok();
    scene.commit("Begin the feature");
    let first = finished(&scene, "Begin.", "echo x > first.txt");
    first.leaves_no_process();
    scene.model.script([bash("echo x > second.txt"), text("Done.")]);
    scene.lk(["run", "--task", "1"]).ok();
    let second = Run { scene: &scene, id: "2".into() };

    shows_and_lands(&second, &["first.txt", "second.txt"]);
    git(&scene, "switch main");
    shows_and_lands(&second, &["feat.txt", "first.txt", "second.txt"]);
    first.lk("land").arg("--squash").ok();
    shows_and_lands(&second, &["second.txt"]);
}

#[test]
fn a_diff_applies_with_its_binary_files_and_long_lines_survive_json() {
    let scene = person(Scene::builder().file("old.bin", "a\0b"));
    let work = r#"head -c 99999 /dev/urandom > new.bin; printf 'c\0' >> old.bin
        python3 -c 'print("\u20ac\U0001f600\x7f" * 40000 + "\u20ac" * 70000)' > wide.txt"#;
    let run = finished(&scene, "Draw.", work);

    assert_eq!(run.lk("diff").arg("--json").json()["diff"], run.lk("diff").ok().stdout);
    scene.sh("lk diff last | git apply --index").ok();
    assert_eq!(git(&scene, "write-tree"), run.git(&["rev-parse", "HEAD:"]));
}
