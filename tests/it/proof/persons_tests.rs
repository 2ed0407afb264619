//! Whose version of the tests a pass is of, and what the run's own tests show.

use baton_testkit::{Scene, bash, hang, text, write};

use super::support::{bend_the_test, folders, level, log, start};
use crate::runs::support::{Run, assert_has, assert_lacks};
use crate::runs::until::{CHECK, fix, project};

fn green_project() -> Scene {
    project().file("calc.py", "def mean(xs):\n    return sum(xs) / len(xs)\n").build()
}

#[test]
fn an_agent_that_insists_on_its_test_has_the_person_asked_and_their_yes_is_recorded() {
    let scene = crate::landing::support::person(project());
    scene.model.script([bend_the_test(), text("Done."), text("The test was wrong.")]);
    let run = start(&scene, CHECK);

    let seq = run.wait_for_item("question");

    assert_eq!(scene.model.requests().len(), 3);
    assert_has(&scene.model.last().newest_user_text(), &["test_calc.py", "wrong", "1 != 1.5"]);
    let asked = scene.lk(["inbox", &seq]).ok().stdout;
    let (old, new) = ("-        self.assertEqual(mean([1, 2]), 1.5)", "mean([1, 2]), 1)");
    assert_has(&asked, &[old, new, "1 != 1.5"]);
    scene.lk(["approve", &seq]).ok();
    assert_eq!(level(&run), "accepted");
    run.lk("land").ok().says("accepted");
}

#[test]
fn a_rename_from_a_green_baseline_completes_with_the_diff_of_the_tests_in_view() {
    let scene = green_project();
    scene.model.script([bash("sed -i s/mean/average/g calc.py test_calc.py")]);

    let run = start(&scene, &format!("{}; {CHECK}", log("check")));

    assert_eq!(level(&run), "tests-changed");
    run.lk("wait").ok().says("tests-changed").says("+from calc import average");
    // The baseline, the round and the confirmation, and at most two more.
    assert!(folders(&scene, "check").len() <= 5);
}

#[test]
fn protect_and_unprotect_adjust_which_files_are_the_persons() {
    let scene = project().file("limit.txt", "1\n").build();
    scene.model.script([bend_the_test()]);
    let free = Run::start_with(&scene, "Go.", &["--until", CHECK, "--unprotect", "test_*.py"]);
    assert_eq!(level(&free), "confirmed");

    scene.write("calc.py", "def mean(xs):\n    assert open('limit.txt').read() == '1\\n'\n    return sum(xs) / len(xs)\n");
    scene.commit("Make the baseline green");
    scene.model.script([bash("sed -i s/1/2/ limit.txt calc.py")]);
    let held = Run::start_with(&scene, "Go.", &["--until", CHECK, "--protect", "*.txt"]);

    scene.lk(["inbox", &held.wait_for_item("question")]).ok().says("limit.txt");
}

#[test]
fn a_test_that_was_edited_in_a_take_over_is_the_persons() {
    let scene = project().build();
    let (stuck, hold) = hang().held();
    scene.model.script([bash("echo '# Rounds down.' >> calc.py"), stuck]);
    let run = start(&scene, CHECK);
    hold.wait_until_reached();

    run.take_over();
    run.write("test_calc.py", &scene.read("test_calc.py").replace("1.5", "1"));
    run.hand_back("It should round down.");

    assert_eq!(level(&run), "confirmed");
}

#[test]
fn new_tests_are_run_on_the_code_as_it_was() {
    let scene = green_project();
    let check = format!("{}; {CHECK}", log("check"));
    let with_test = |assertion: &str| {
        let test = format!(
            "import unittest, calc\nclass More(unittest.TestCase):\n    def test_more(self): assert {assertion}\n"
        );
        let change = bash("sed -i 's/len(xs)/max(len(xs), 1)/' calc.py");
        scene.model.script([change, write("test_more.py", &test)]);
        let run = start(&scene, &check);
        assert_eq!(level(&run), "confirmed");
        run
    };

    let biting = with_test("calc.mean([]) == 0");
    assert!(folders(&scene, "check").len() <= 5, "{:#?}", folders(&scene, "check"));
    let idle = with_test("calc.mean([2]) == 2");

    assert_eq!(biting.show()["proof"]["new_tests"], "fail-without-change");
    biting.lk("wait").ok().says("without the change");
    assert_eq!(idle.show()["proof"]["new_tests"], "pass-without-change");
}

#[test]
fn a_fix_alone_has_no_new_tests_and_its_proof_follows_the_content() {
    let scene = project().build();
    scene.model.script([fix()]);
    let run = start(&scene, CHECK);
    assert_eq!(level(&run), "confirmed");
    assert!(run.show()["proof"]["new_tests"].is_null());
    assert_eq!(run.show()["proof"]["current"], true);
    run.lk("check").ok().says("confirmed");

    run.write("calc.py", &scene.read("calc.py"));

    assert_eq!(run.show()["proof"]["current"], false);
    run.lk("check").run().exits(1).says("1 != 1.5");
    run.write("calc.py", "from statistics import mean\n");
    run.lk("check").ok();
    assert_eq!(run.show()["proof"]["current"], true);
    assert_eq!(scene.model.requests().len(), 2);
}

#[test]
fn a_test_that_an_earlier_agent_bent_does_not_become_the_persons() {
    let scene = project().build();
    scene.model.script([bend_the_test()]);
    Run::start_with(&scene, "Go.", &[]).completes();
    scene.model.script([write("notes.txt", "It passes.\n")]);

    let options = ["run", "--task", "1", "--until", CHECK, "--on-ask", "deny"];

    scene.lk(options).run().exits(1).says("only with the run's version of the tests");
}

#[test]
fn a_failure_on_the_same_content_withdraws_the_proof_from_the_pack_too() {
    let scene = project().build();
    scene.model.script([fix()]);
    let run = start(&scene, &format!("test ! -e ~/broken && {CHECK}"));
    assert_eq!(level(&run), "confirmed");
    let pack = || scene.memprove(["pack", "--task", "1"]).cwd(run.path("")).ok().stdout;
    assert_has(&pack(), &["confirmed, of the present content"]);

    scene.write(scene.home().join("broken"), "");
    run.lk("check").run().exits(1);

    assert!(run.show()["proof"].is_null());
    assert_lacks(&pack(), &["confirmed, of the present content"]);
}

#[test]
fn a_helper_with_assertions_is_a_changed_test_file_also_where_the_pass_is_confirmed() {
    let test = "import unittest\nfrom helpers import check\n\n\
        class T(unittest.TestCase):\n    def test_a(self):\n        check(1, 1)\n";
    let scene = Scene::builder()
        .file("helpers.py", "def check(a, b):\n    assert a == b\n")
        .file("test_a.py", test)
        .build();
    scene.model.script([bash("sed -i 's/a == b/a == b, a/' helpers.py")]);

    let run = start(&scene, "python3 -B -m unittest");

    assert_eq!(level(&run), "confirmed");
    assert_eq!(run.show()["check"]["changed_test_files"][0]["path"], "helpers.py");
}
