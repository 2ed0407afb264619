//! `lk land --check`, which tests the merged result before the branch moves.

use baton_testkit::{Scene, SceneBuilder, Signal, Value, bash, json, text, wait_until};

use super::support::{checkout_state, finished, git, hook, person};
use crate::runs::support::{Run, assert_has, assert_lacks};
use crate::runs::until::{self, CHECK, task_state};

/// Each passes alone: one renames a function, and the other adds a caller of the old name.
const RENAME: &str = "sed -i 's/_total/_sum/' shop.py";
const CALL: &str = "printf 'import unittest, shop\\nclass Tax(unittest.TestCase):\\n  \
    def test_tax(self): self.assertEqual(shop._total([2]), 2)\\n' > test_tax.py";

fn shop() -> SceneBuilder {
    let code = "def _total(xs):\n    return sum(xs)\n\ndef price(xs):\n    return _total(xs)\n";
    let test = "import unittest, shop\nclass Price(unittest.TestCase):\n    \
        def test_one(self): self.assertEqual(shop.price([1]), 1)\n    \
        def test_two(self): self.assertEqual(shop.price([1, 2]), 3)\n";
    Scene::builder().file("shop.py", code).file("test_shop.py", test)
}

#[track_caller]
fn checked<'a>(scene: &'a Scene, check: &str, line: &str) -> Run<'a> {
    scene.model.script([bash(line), text("Done.")]);
    let run = Run::start_with(scene, "Change the shop.", &["--until", check]);
    run.completes();
    run.leaves_no_process();
    run
}

fn commit_other_work(scene: &Scene) {
    scene.sh("echo mine >> other.txt; git add other.txt; git commit -qm Other").ok();
}

fn landings(scene: &Scene) -> usize {
    git(scene, "log --first-parent --format=%B").matches("Baton-Work: ").count()
}

fn worktrees(scene: &Scene) -> usize {
    git(scene, "worktree list").lines().count()
}

#[test]
fn of_two_runs_that_each_pass_and_break_each_other_only_the_first_lands() {
    let scene = person(shop());
    let (first, second) = (checked(&scene, CHECK, CALL), checked(&scene, CHECK, RENAME));
    finished(&scene, "Add a note.", "echo x > note.txt");
    let (proof, requests) = (second.show()["proof"].clone(), scene.model.requests().len());
    let land = || scene.lk(["land", "1", "2", "3", "--check"]);

    let before = checkout_state(&scene);
    land().arg("--dry-run").run().exits(1).says("Would land: run_000001. Stopped at: run_000002.");
    assert_eq!(checkout_state(&scene), before);
    let ran = land().run().exits(1);

    assert_has(&ran.stdout, &["Landed on main", "was not run again"]);
    let summary = "Landed: run_000001. Stopped at: run_000002. Not tried: run_000003.";
    assert_has(&ran.stderr, &["no attribute '_total'", "`lk update run_000002`", summary]);
    assert_eq!((landings(&scene), worktrees(&scene)), (1, 4));
    assert_eq!(first.field("landed"), git(&scene, "rev-parse HEAD"));
    let after = second.show();
    assert_eq!(
        json!([after["state"], after["proof"], after["landed"]]),
        json!(["completed", proof, null])
    );
    assert_eq!(scene.model.requests().len(), requests);

    scene.model.script([bash("echo '_total = _sum' >> shop.py"), text("Fixed.")]);
    second.lk("update").ok();
    second.completes();
    let landed = land().arg("--json").json();

    assert_eq!(landed[0]["commit"], Value::Null);
    let check = json!([{"runs": ["run_000001", "run_000002"], "command": CHECK,
        "tests_passed": 3, "skipped": false, "current": true}]);
    assert_eq!([&landed[1]["checks"], &landed[2]["checks"]], [&check, &check]);
    assert_eq!(landings(&scene), 3);
}

#[test]
fn an_earlier_runs_check_holds_against_a_run_that_has_none_or_changes_its_tests() {
    let scene = person(shop());
    checked(&scene, CHECK, "echo x > a.txt");
    let weaken = "sed -i 's/sum(xs)/xs[0]/' shop.py; sed -i 's/, 3)/, 1)/' test_shop.py";
    let weakened = checked(&scene, CHECK, weaken);
    assert_eq!(weakened.show()["proof"]["level"], "tests-changed");
    finished(&scene, "Break it.", "sed -i 's/sum(xs)/0/' shop.py");
    finished(&scene, "Drop a test.", "sed -i /test_two/d test_shop.py");
    finished(&scene, "Add a note.", "echo x > note.txt");
    let land_after_first = |run| scene.lk(["land", "1", run, "--check", "--squash"]).run();

    land_after_first("2").exits(1).says("only with its changes to test_shop.py").says("1 != 3");
    land_after_first("3").exits(1).says("the check of run_000001").says("lk update run_000003");
    land_after_first("4").exits(1).says("it ran 1 test of 2");
    assert_eq!(landings(&scene), 1);

    land_after_first("5").ok().says("run_000005 has no check, so only earlier runs' checks ran");
    weakened.lk("land").arg("--check").ok().says("tests-changed, of the landed content");
}

#[test]
fn a_refuted_run_does_not_pass_by_its_own_tests() {
    let scene = person(until::project());
    let shortcut = bash("sed -i 's/1.5)/1)/' test_calc.py");
    scene.model.script([shortcut, text("Done."), text("I insist.")]);
    let run = until::start(&scene);
    run.wait_for("state", "waiting");
    run.lk("abort").ok();

    run.lk("land").arg("--check").run().exits(1).says("only with its changes to test_calc.py");

    assert_eq!((landings(&scene), task_state(&scene)), (0, "open".into()));
}

#[test]
fn a_pass_on_a_moved_branch_keeps_the_proof_and_completes_the_task_also_after_a_clean() {
    let scene = person(until::project());
    scene.model.script([until::fix(), crate::runs::support::long_command()]);
    let run = until::start(&scene);
    run.wait_for_long_command();
    run.lk("abort").ok();
    run.lk("check").ok();
    let workdir = run.path("");
    run.lk("clean").ok();
    commit_other_work(&scene);
    assert_eq!(task_state(&scene), "open");

    let description = run.lk("land").args(["--check", "--branch", "review"]).ok().stdout;
    assert_has(&description, &["confirmed, of the present content"]);
    assert_eq!(run.show()["landed"], Value::Null);
    let ran = scene.lk(["land", "--task", "1", "--check"]).ok();

    let passed = "passed on exactly the landed content";
    assert_has(&ran.stdout, &[passed, "confirmed, of the landed", "is verified", "is completed"]);
    assert_lacks(&ran.stdout, &["but not", "again"]);
    assert_eq!((worktrees(&scene), workdir.exists()), (1, false));
    assert_eq!(task_state(&scene), "completed");
    run.leaves_no_process();
}

#[test]
fn a_hook_that_changes_the_commit_leaves_it_untested() {
    let scene = person(shop());
    let run = checked(&scene, CHECK, RENAME);
    commit_other_work(&scene);
    hook(&scene, "pre-commit", "echo '# formatted' >> shop.py; git add shop.py");

    let ran = run.lk("land").args(["--check", "--json"]).ok().says("untested");

    let landed = ran.json();
    assert_eq!(
        json!([landed["checks"][0]["current"], landed["proof"]["current"]]),
        json!([false, false])
    );
}

#[test]
fn nothing_lands_if_the_check_is_interrupted_or_the_branch_moves_meanwhile() {
    let scene = person(shop());
    let (hold, waiting) = (scene.root().join("hold"), scene.root().join("waiting"));
    let (hold_path, waiting_path) = (hold.display(), waiting.display());
    let check = format!("while [ -e {hold_path} ]; do touch {waiting_path}; sleep 0.05; done");
    let run = checked(&scene, &check, RENAME);
    commit_other_work(&scene);
    scene.write(&hold, "");
    let start = || {
        let _ = std::fs::remove_file(&waiting);
        let landing = run.lk("land").arg("--check").spawn();
        wait_until("the check", || waiting.exists());
        landing
    };

    let mut landing = start();
    landing.signal(Signal::INT);
    landing.wait().exits(1).says("interrupted");
    run.leaves_no_process();
    assert_eq!((worktrees(&scene), run.events("check.commit_checked").len()), (2, 0));

    let landing = start();
    run.keeper().signal(Signal::KILL);
    landing.wait().exits(1).says("could not run");
    wait_until("the copy's removal", || run.show().is_object() && worktrees(&scene) == 2);
    run.leaves_no_process();

    let landing = start();
    commit_other_work(&scene);
    std::fs::remove_file(&hold).unwrap();
    landing.wait().exits(1).says("the branch moved");
    assert_eq!((landings(&scene), run.notes()), (0, String::new()));
}

#[test]
fn the_copy_gets_setup_and_teardown_and_its_output_is_masked() {
    let scene = person(shop());
    let log = scene.root().join("log");
    let note = |word| format!("echo {word} >> {}", log.display());
    let config = format!("setup: {}\nteardown: {}\n", note("up"), note("down"));
    scene.write(".loopkeep/config.yaml", &config);
    scene.lk(["trust", "--yes"]).ok();
    let run = checked(&scene, "echo \"key $SHOP_TOKEN\"; test ! -e other.txt", RENAME);
    commit_other_work(&scene);
    scene.write(&log, "");

    let ran = run.lk("land").arg("--check").env("SHOP_TOKEN", "s3cret-value-1234").run().exits(1);

    assert_has(&ran.stderr, &["key [masked]"]);
    assert_eq!(scene.read(&log), "up\ndown\n");
}
