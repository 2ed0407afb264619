//! Starting, correcting and updating a run's check.

use baton_testkit::{Scene, bash, hang, text, wait_until};

use super::support::{folders, level, log, start};
use crate::runs::support::{Run, assert_has};
use crate::runs::until::{CHECK, fix, project};

#[test]
fn a_check_that_can_not_start_is_told_to_both_at_once_and_resume_corrects_it() {
    let scene = project().build();
    let (stuck, hold) = hang().held();
    scene.model.script([stuck]);

    let run = start(&scene, "pyhton3 -m unittest");

    hold.wait_until_reached();
    assert_has(&scene.model.last().text(), &["pyhton3: not found"]);
    scene.lk(["inbox", &run.wait_for_item("note")]).ok().says("pyhton3: not found");
    run.lk("pause").ok();
    scene.model.script([fix()]);
    run.lk("resume").args(["--until", CHECK]).ok();
    assert_eq!(level(&run), "confirmed");
    assert_has(&scene.model.last().text(), &[CHECK]);
}

#[test]
fn a_junit_report_gives_the_counts_and_one_with_no_tests_is_no_pass() {
    let report = "test -e cases && echo \"<testsuite>$(cat cases)</testsuite>\" > report.xml";
    let scene = Scene::builder().file(".gitignore", "report.xml\n").build();
    let options = ["--until", report, "--junit", "report.xml"];

    scene.model.script([bash("echo '<testcase name=\"a\"/><testcase name=\"b\"/>' > cases")]);
    Run::start_with(&scene, "Go.", &options).lk("wait").ok().says("2 tests passed");
    scene.model.script([bash("touch cases")]);
    let empty = Run::start_with(&scene, "Go.", &options);

    scene.lk(["inbox", &empty.wait_for_item("question")]).ok().says("no test");
}

#[test]
fn an_update_sets_up_again_and_does_not_blame_the_run_for_a_teammates_deleted_test() {
    let scene =
        project().file(".gitignore", "installed\n").file("requirements.txt", "one\n").build();
    scene.configure(&format!("setup: {}; cp requirements.txt installed\n", log("setup")));
    scene.model.script([fix(), text("Done.")]);
    let run = start(&scene, &format!("cmp requirements.txt installed && {CHECK}"));
    assert_eq!(level(&run), "confirmed");
    let workdir = run.field("workdir");
    let setups = || folders(&scene, "setup").iter().filter(|folder| **folder == workdir).count();
    scene.sh("echo two >> requirements.txt; sed -i '/test_one/,+1d' test_calc.py").ok();
    scene.commit("Add a dependency, and drop a test");

    run.lk("update").ok();

    wait_until("the second setup", || setups() == 2);
    assert_eq!(level(&run), "confirmed");
    assert_eq!(run.show()["proof"]["current"], true);
    assert_eq!(scene.model.requests().len(), 2);
}
