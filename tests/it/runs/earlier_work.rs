//! The proof and the landing of a run that starts from another's work.

use baton_testkit::{Scene, bash, text};

use super::support::{Run, assert_has, assert_lacks};
use super::until::{CHECK, project};
use crate::landing::support::{git, person};

/// A completed run that ran `line`.
fn done<'a>(scene: &'a Scene, line: &str, options: &[&str]) -> Run<'a> {
    scene.model.script([bash(line), text("Done.")]);
    let run = Run::start_with(scene, "Go.", options);
    run.completes();
    run
}

const BEND: &str = "sed -i 's/1\\.5/1/' test_calc.py";

#[test]
fn the_earlier_runs_edits_of_the_tests_are_the_persons_only_once_landed() {
    let scene = person(project());
    let first = done(&scene, BEND, &[]);
    scene.model.script([bash("touch more"), text("Done."), text("It is right.")]);
    let options = ["--after", &first.id, "--until", CHECK];

    let doubted = Run::start_with(&scene, "Go.", &options);

    scene.lk(["inbox", &doubted.wait_for_item("question")]).ok().says("1 != 1.5");
    doubted.lk("abort").ok();
    first.lk("land").arg("--squash").ok();
    assert_eq!(done(&scene, "touch more", &options).show()["proof"]["level"], "confirmed");
    doubted.lk("update").ok();
    doubted.lk("check").ok();
}

#[test]
fn its_diff_and_landing_have_the_earlier_work_until_that_has_landed() {
    for landing in [None, Some("--squash"), Some("--merge")] {
        let scene = person(Scene::builder().file("list.txt", "0\n"));
        let first = done(&scene, "echo 1 > list.txt; touch first.txt", &[]);
        let second = done(&scene, "echo 2 > list.txt", &["--after", &first.id]);
        if let Some(how) = landing {
            first.lk("land").args(Some(how).filter(|how| *how != "--merge")).ok();
        }
        first.lk("clean").ok();
        git(&scene, &format!("branch -D {}", first.field("branch")));
        scene.write("other.txt", "");
        scene.commit("Move on");

        let diff = second.lk("diff").ok().stdout;
        assert_eq!(diff.contains("first.txt"), landing.is_none(), "{landing:?}: {diff}");
        second.lk("update").ok().says("Merged main");
        second.lk("land").ok();

        assert!(scene.read("list.txt") == "2\n" && scene.exists("first.txt"), "{landing:?}");
        assert!(first.show()["landed"].is_string(), "{landing:?}");
    }
}

#[test]
fn what_was_handed_over_to_the_earlier_run_lands_and_its_credentials_stay_out() {
    let scene = person(Scene::builder().file("list.txt", "0\n"));
    scene.write("list.txt", "mine\n");
    scene.write(".env", "API_KEY=k3y-0123456789\n");
    let first = done(&scene, "touch first.txt", &["--dirty"]);

    let second = done(&scene, "echo 2 >> list.txt; git add -A", &["--after", &first.id]);

    assert_has(&scene.read(second.path(".env")), &["k3y"]);
    second.lk("land").ok();
    assert_lacks(&git(&scene, "log --stat --format="), &[".env"]);
    assert_eq!(scene.read("list.txt"), "mine\n2\n");
}
