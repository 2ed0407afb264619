//! What the commands say about a run's proof.

use baton_testkit::{Scene, Value, bash, json, text};

use super::support::person;
use crate::runs::support::{Run, assert_has, assert_lacks};
use crate::runs::until::{self, CHECK, task_state};

const STATE_FACT: &str = "memprove run -- python3 -B -m unittest; \
    memprove checkpoint create --fact 'The mean is right' --evidence last";
const SHORTCUT: &str = "sed -i 's/1.5)/1)/' test_calc.py";

fn pack(run: &Run) -> (String, Value) {
    let pack = || run.scene.memprove(["pack", "--task", "1"]).cwd(run.path(""));
    (pack().ok().stdout, pack().arg("--json").json()["proof"].clone())
}

#[test]
fn every_command_gives_the_proofs_level_and_whether_it_is_current() {
    let scene = person(until::project());
    scene.model.script([until::fix(), bash(STATE_FACT), bash("echo x > more.txt"), text("Done.")]);
    let run = until::start(&scene);
    let (current, outdated) = ("confirmed, of the present", "confirmed, but not of the present");

    run.lk("wait").ok().says(current);
    run.lk("logs").ok().says("proof: confirmed");
    let proof = run.show()["proof"].clone();
    assert_eq!(
        json!([proof["level"], proof["current"], proof["new_tests"]]),
        json!(["confirmed", true, null])
    );
    assert_has(&pack(&run).0, &[current]);
    assert_eq!(pack(&run).1, proof);

    run.write("calc.py", "broken");
    run.lk("show").ok().says(outdated).says("files have changed since");
    assert_eq!(run.show()["proof"]["current"], false);
    assert_has(&pack(&run).0, &[outdated]);
    run.git(&["checkout", "calc.py"]);
    run.leaves_no_process();
    run.lk("clean").ok();
    assert_eq!(run.show()["proof"], proof);

    let description = run.lk("land").args(["--branch", "review"]).ok().stdout;
    assert_has(&description, &[current, "still pass\n\n- The mean is right"]);
    assert_lacks(&description, &["stale", "sh -c"]);
    scene.write("other.txt", "mine");
    scene.sh("git add other.txt && git commit -m Other").ok();
    run.lk("land").ok().says("confirmed, but not of the landed content");
}

#[test]
fn lk_check_confirms_the_present_files_or_says_why_not() {
    let scene = person(until::project());
    scene.model.script([until::fix(), text("Done.")]);
    let run = until::start(&scene);
    run.completes();

    run.write("calc.py", "def mean(xs):\n    return 0\n");
    run.lk("check").run().exits(1).says("Not confirmed: it failed").says("0 != 1.5");

    run.write("calc.py", "from statistics import mean\n");
    let checked = run.lk("check").arg("--json").json();
    assert_eq!(json!([checked["proof"]["current"], checked["failure"]]), json!([true, null]));
    assert_has(&pack(&run).0, &["confirmed, of the present"]);
}

#[test]
fn a_shortcut_that_was_caught_lands_with_a_warning_and_completes_nothing() {
    let scene = person(until::project());
    scene.model.script([bash(SHORTCUT), bash(STATE_FACT), text("Done."), text("I insist.")]);
    let run = until::start(&scene);
    run.wait_for("state", "waiting");
    run.lk("abort").ok();
    assert_eq!(run.show()["proof"], Value::Null);
    assert_has(&pack(&run).0, &["Proof: none"]);

    let description = run.lk("land").args(["--branch", "review"]).ok().stdout;
    assert_has(&description, &["Its last confirmation failed", "content\n\nNothing."]);
    let landed = run.lk("land").ok().says("FAILED its last confirmation").says("not verified");
    assert_lacks(&landed.stdout, &["is verified", "verified: "]);
    assert_eq!(task_state(&scene), "closed");
}

#[test]
fn a_run_that_continues_a_task_does_not_take_an_earlier_agents_tests_for_the_persons() {
    let scene = person(until::project());
    scene.model.script([bash(SHORTCUT), text("Done.")]);
    Run::start(&scene, "Make the tests pass.").completes();
    scene.model.script([bash("echo x > more.txt"), text("Done."), text("I insist.")]);
    let run = Run::start_with(
        &scene,
        "Go on.",
        &["--task", "1", "--until", CHECK, "--protect", "test_*.py"],
    );

    scene.lk(["approve", &run.wait_for_item("question")]).ok();

    let diff = "+        self.assertEqual(mean([1, 2]), 1)";
    run.lk("wait").ok().says("accepted, of the present").says(diff);
    assert_has(&pack(&run).0, &["accepted, of the present", diff]);
    let description = run.lk("land").args(["--branch", "review"]).ok().stdout;
    assert_has(&description, &["accepted, of the present", "```diff\n", diff]);
}

#[test]
fn the_options_of_a_check_need_one_and_valid_globs() {
    let scene = Scene::new();
    let run = || scene.lk(["run", "-p", "Work."]);
    run().args(["--junit", "out.xml"]).run().exits(2).says("add `--until CMD`");
    run().args(["--until", "true", "--protect", "a["]).run().exits(2).says("--protect");
    assert_eq!(scene.lk(["runs", "--json"]).json(), json!([]));
}

#[test]
fn a_completed_run_takes_another_check() {
    let scene = person(until::project());
    scene.model.script([until::fix(), text("Done.")]);
    let run = Run::start(&scene, "Fix the mean.");
    run.completes();
    run.lk("check").run().exits(1).says("has no check").says("--until CMD");

    scene.model.script([text("It is done.")]);
    run.lk("resume").args(["--until", CHECK]).ok();

    run.lk("wait").ok().says(CHECK).says("confirmed, of the present");
}

#[test]
fn a_workflow_may_complete_with_nothing_to_do() {
    let workflow = "---\nx-loopkeep: { until: 'true', on_no_change: complete }\n---\nTidy up.\n";
    let scene = Scene::builder().file(".loopkeep/workflows/tidy.md", workflow).build();
    scene.lk(["trust", "--yes"]).ok();
    scene.model.script([text("Nothing to do.")]);

    scene.lk(["run", "tidy"]).ok().says("confirmed, of the present");
}
