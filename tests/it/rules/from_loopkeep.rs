//! What policy files and commands bring along from loopkeep.

use baton_testkit::{Scene, bash, json, loopkeep, text, wait_until};

use super::support::POLICY;
use crate::runs::support::{Run, assert_has, assert_lacks, scene_with_policy};

const RULES: &str = "rules:
  - { id: wipe, match: { command: rm -rf }, level: deny }
  - { id: prod, match: { tags: prod }, level: ask-first }
  - { id: lint, match: { command: mylint }, level: auto-approve }
";

#[test]
fn without_an_expected_level_a_test_exits_with_the_level() {
    let scene = scene_with_policy(RULES);
    let test = |line| scene.lk(["policy", "test", "bash", "--command", line]);

    for (line, code) in [("ls", 0), ("frobnicate", 1), ("git push", 2), ("rm -rf a", 3)] {
        test(line).run().exits(code);
    }
    test("ls").args(["--tags", "a, prod"]).run().exits(2);
    test("git push").args(["--expect", "deny"]).run().exits(1);
    scene.write(POLICY, "rules: 7");
    test("ls").run().exits(4);
}

#[test]
fn the_doctor_names_the_rules_that_stop_less_than_in_loopkeep() {
    let scene = scene_with_policy(RULES);
    let check = || {
        let report = scene.lk(["doctor", "--json"]).run().stdout;
        let report: baton_testkit::Value = serde_json::from_str(&report).unwrap();
        let mut checks = report["checks"].as_array().unwrap().iter();
        checks.find(|check| check["name"] == "loopkeep").map(ToString::to_string)
    };
    assert_eq!(check(), None);
    scene.write(".loopkeep/events.db", b"SQLite format 3\0\xff");
    scene.write(".loopkeep/trust/approved", "x");

    scene.lk(["init"]).ok().says("loopkeep has used this project");
    scene.lk(["trust"]).ok();

    let found = check().unwrap();
    assert_has(&found, &["policy.yaml:2 (wipe, deny)", "`contains`", "warn"]);
    assert_lacks(&found, &["prod", "lint"]);
    assert_lacks(&scene.git(["status", "--short", "-uall"]).ok().stdout, &["events.db", "trust"]);
}

#[test]
fn in_quiet_hours_a_held_call_is_announced_with_its_deadline_and_no_note_is() {
    let scene = Scene::new();
    let policy = "delivery: { quiet_hours: ['00:00-24:00'] }
policies: { brief: { level: ask-first, timeout: { after: 1s, then: deny } } }
rules: [{ match: { command: touch }, policy: brief }]";
    scene.write(scene.home().join(".config/loopkeep/policy.yaml"), policy);
    scene.configure("inbox: { announce: 'cat >> announced' }");
    let note = loopkeep("notify_human", json!({ "message": "Look." }));
    scene.model.script([note, bash("touch a"), text("Done.")]);

    let run = Run::start(&scene, "Go.");
    run.completes();

    assert!(!run.path("a").exists());
    assert_has(&scene.model.last().text(), &["did not run, since nobody answered within 1s"]);
    assert_eq!(run.inbox("note").len(), 2);
    let announced = scene.home().join("announced");
    wait_until("the announcement", || {
        scene.exists(&announced) && !scene.read(&announced).is_empty()
    });
    assert_has(&scene.read(&announced), &["bash: touch a (denied at 20"]);
    assert_eq!(scene.read(&announced).lines().count(), 1);
}

#[test]
fn a_timeout_closes_the_dialog_of_an_attended_run() {
    let scene = scene_with_policy(
        "policies: { brief: { level: ask-first, timeout: { after: 2s, then: deny } } }
rules: [{ match: { command: touch }, policy: brief }]",
    );
    scene.model.script([bash("touch a"), text("It was refused.")]);

    let run = Run::start_with(&scene, "Go.", &["--attended"]);

    scene.model.wait_for_text("did not run, since nobody answered within 2s");
    run.wait_for("turn", "person");
    assert!(!run.path("a").exists() && run.inbox("approval").is_empty());
}
