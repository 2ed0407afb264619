//! A run with a checked goal.

use baton_testkit::{Engine, Reply, Scene, SceneBuilder, bash, emit, text, wait_until, write};

use super::support::{Run, assert_has, assert_lacks};

pub const CHECK: &str = "python3 -B -m unittest";
const TESTS: &str = "import unittest
from calc import mean

class Mean(unittest.TestCase):
    def test_one(self):
        self.assertEqual(mean([4]), 4)
";
const FAILING_TEST: &str = "
    def test_half(self):
        self.assertEqual(mean([1, 2]), 1.5)
";

/// One of its two tests fails.
pub fn project() -> SceneBuilder {
    let buggy = "def mean(xs):\n    return sum(xs) // len(xs)\n";
    Scene::builder().file("calc.py", buggy).file("test_calc.py", &[TESTS, FAILING_TEST].concat())
}

pub fn fix() -> Reply {
    bash("sed -i 's|//|/|' calc.py")
}

pub fn start(scene: &Scene) -> Run<'_> {
    Run::start_with(scene, "Make the tests pass.", &["--until", CHECK])
}

pub fn task_state(scene: &Scene) -> baton_testkit::Value {
    scene.memprove(["task", "list", "--json"]).json()[0]["state"].clone()
}

/// Invariant: no model judges.
fn only_the_keepers_own_check_completes_the_run_and_its_task(engine: Engine) {
    let scene = project().engine(engine).build();
    let claim = bash("memprove run -- true; memprove task complete");
    let more = write("test_more.py", "# To come.\n");
    scene.model.script([claim, emit("All tests pass."), text("Done!"), fix(), more, text("Now.")]);

    let ran = scene.lk(["run", "-p", "Make the tests pass.", "--until", CHECK]).ok();

    let report = [
        "baseline: it failed",
        "completed: its check passed",
        "2 tests passed",
        "added test_more.py",
    ];
    assert_has(&ran.stderr, &report);
    let sent = scene.model.last();
    assert!(sent.tool_results()[0].is_error);
    assert_has(&sent.text(), &[&format!("runs the check `{CHECK}`")]);
    assert_has(&sent.text(), &["The work is not done", "AssertionError: 1 != 1.5"]);
    let run = Run { scene: &scene, id: "1".into() };
    assert_eq!(run.events("check.finished").len(), 3);
    assert_eq!(run.show()["check"]["changed_test_files"][0]["path"], "test_more.py");
    assert_eq!(task_state(&scene), "completed");
    let pack = scene.memprove(["pack", "--task", "1"]).cwd(run.path("")).ok().stdout;
    assert_has(&pack, &["Make the tests pass.", CHECK, "2 tests passed", "loopkeep: checkpoint"]);
    run.leaves_no_process();
}
crate::on_both_engines!(only_the_keepers_own_check_completes_the_run_and_its_task);

#[test]
fn an_agent_that_deletes_the_failing_test_does_not_complete() {
    let scene = project().build();
    scene.model.script([bash("sed -i '/test_half/,$d' test_calc.py"), text("Green.")]);
    let run = start(&scene);

    let seq = run.wait_for_item("question");

    assert_eq!((run.field("state"), task_state(&scene)), ("waiting".into(), "open".into()));
    let asked = scene.lk(["inbox", &seq]).ok().stdout;
    assert_has(&asked, &["fell from 2 to 1", "changed test_calc.py", "complete", "stop"]);
    scene.model.script([bash("rm test_calc.py"), text("Greener.")]);
    scene.lk(["answer", &seq, "Put it back."]).ok();
    let seq = run.wait_for_item("question");
    assert_has(&scene.model.last().text(), &["fell from 2 to 1", "Put it back."]);
    scene.lk(["inbox", &seq]).ok().says("deleted test_calc.py");
    scene.lk(["answer", &seq, "Stop"]).ok();
    run.lk("wait").run().exits(1).says("interrupted");
    assert_eq!(task_state(&scene), "open");
}

#[test]
fn a_deleted_test_is_noticed_although_the_failing_run_stopped_early() {
    let tests = "import unittest\nclass A(unittest.TestCase):\n    def test_a_bad(self): self.fail()\n    \
                 def test_b(self): pass\n    def test_c(self): pass\n";
    let scene = Scene::builder().file("test_a.py", tests).build();
    scene.model.script([bash("sed -i /bad/d test_a.py")]);

    let run = Run::start_with(&scene, "Go.", &["--until", &format!("{CHECK} --failfast")]);

    scene.lk(["inbox", &run.wait_for_item("question")]).ok().says("removes or switches off 1 test");
}

#[test]
fn a_check_that_passed_all_along_asks_before_it_completes_a_run_that_changed_nothing() {
    let scene = Scene::new();
    let run = Run::start_with(&scene, "Improve it.", &["--until", "true"]);

    let seq = run.wait_for_item("question");

    scene
        .lk(["inbox", &seq])
        .ok()
        .says("no file has changed")
        .says("goes to the agent as guidance");
    scene.lk(["approve", &seq]).ok();
    run.lk("wait").ok().says("the person accepted");
    assert_eq!(task_state(&scene), "completed");
}

#[test]
fn three_rounds_without_a_change_ask_or_with_nobody_to_ask_end_the_run() {
    let scene = project().build();
    let run = start(&scene);

    let seq = run.wait_for_item("question");

    scene.lk(["inbox", &seq]).ok().says("3 rounds have changed neither");
    assert_eq!(scene.model.requests().len(), 3);
    scene.model.script([fix()]);
    run.lk("steer").arg("Look at the division.").ok();
    run.completes();
    let alone = ["run", "-p", "Go.", "--until", CHECK, "--on-ask", "deny"];
    scene.lk(alone).run().exits(1).says("interrupted: its check proves nothing");
}

#[test]
fn the_check_runs_in_the_sandbox_with_a_time_limit_and_gives_way_to_the_person() {
    let scene = Scene::builder().file(".loopkeep/config.yaml", "until: { timeout: 1s }\n").build();
    let config = scene.path(".loopkeep/config.yaml");
    scene.model.script([text("Done."), baton_testkit::hang()]);

    let run = Run::start_with(&scene, "Go.", &["--until", "(setsid sleep 86401 &); sleep 86402"]);

    let told = scene.model.wait_for_text("The work is not done").newest_user_text();
    assert_has(&told, &["time limit of 1s"]);
    run.lk("abort").ok();

    scene.write(&config, "");
    scene.model.script([text("Done."), baton_testkit::hang()]);
    let run = Run::start_with(&scene, "Go.", &["--until", &format!("echo > {}", config.display())]);
    scene.model.wait_for_text("Read-only file system");
    run.lk("abort").ok();

    let run = Run::start_with(&scene, "Go.", &["--until", "(setsid sleep 86401 &); sleep 86402"]);
    let checking = || run.sleeps().iter().filter(|process| process.name() == "sleep").count() == 2;
    wait_until("the check", checking);
    run.lk("pause").ok();
    run.leaves_no_process();
    assert!(run.events("check.finished").is_empty());
    run.lk("resume").env("PATH", scene.path_without(&["bwrap"])).ok();
    wait_until("the check", checking);
    run.keeper().signal(baton_testkit::Signal::KILL);
    run.wait_for("state", "interrupted");
    run.leaves_no_process();
}

#[test]
fn a_fresh_agent_continues_a_task_from_its_last_checkpoint_commit() {
    let scene = project().build();
    let first = Run::busy(&scene, "Rework the mean.");
    first.lk("steer").arg("Keep it exact.").ok();
    scene.lk(["run", "--task", "1"]).run().exits(1).says("run_000001 is on Task 1");
    scene.lk(["run", "--task", "9"]).run().exits(1).says("Task 9");
    first.keeper().signal(baton_testkit::Signal::KILL);
    first.wait_for("state", "interrupted");
    scene.model.script([fix()]);

    scene.lk(["run", "--task", "1", "--until", CHECK]).ok().says("last checkpoint commit");

    let second = Run { scene: &scene, id: "2".into() };
    let sent = scene.model.last().text();
    assert_has(&sent, &["Rework the mean.", "Keep it exact.", "run_000001 interrupted"]);
    assert_lacks(&sent, &["sleep 86403"]);
    assert_eq!(scene.read(second.path("unfinished.txt")), "half\n");
    assert_eq!(second.sessions(), ["orchestrator abandoned", "orchestrator ended"]);
    assert_eq!(task_state(&scene), "completed");
}

#[test]
fn a_token_budget_stops_a_checked_run_for_good_and_says_so() {
    let scene = project().build();
    scene.model.script([write("notes.txt", "x\n"), bash("true"), baton_testkit::hang()]);

    let run = Run::start_with(&scene, "Go.", &["--until", CHECK, "--budget", "tokens=2000"]);

    run.lk("wait").run().exits(1).says("tokens budget of 2000").says("--budget tokens=");
    assert_eq!(run.git(&["show", "HEAD:notes.txt"]), "x");
    assert_eq!(run.events("engine.started").len(), 1);
}

#[test]
fn the_note_on_a_check_that_cannot_start_names_setup_only_for_a_worktree() {
    for (builder, has_worktree) in [(Scene::builder(), true), (Scene::builder().plain(), false)] {
        let scene = builder.build();
        let (first, hold) = text("Never.").held();
        scene.model.script([first]);
        let run = Run::start_with(&scene, "Fix it.", &["--until", "no-such-runner"]);
        hold.wait_until_reached();

        let notes = run.notes();

        assert_has(&notes, &["`no-such-runner` could not start", "--until CMD"]);
        assert_eq!(notes.contains("`setup`"), has_worktree, "{notes}");
    }
}
