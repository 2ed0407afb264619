//! Listing workflows, and running one by hand.

use baton_testkit::{Scene, bash, text};

use super::support::*;
use crate::runs::support::assert_has;

#[test]
fn a_broken_workflow_is_listed_beside_the_others_and_cannot_be_trusted() {
    let scene = Scene::new();
    scene.lk(["workflows"]).ok().says("No workflows yet");
    scene.write(path("good"), file(&format!("{YEARLY}\npermissions: read"), "Work."));
    scene.write(path("bad"), file("on:\n  schedule:\n    - cron: '61 * * * *'", "Work."));
    scene.write(path("next"), file("on: { run-completed: { workflow: gone } }", "Work."));
    scene.write(".loopkeep/workflows/other.yml", "on: manual");

    let listed = scene.lk(["workflows"]).run().exits(1);

    listed
        .says("bad.md:4: `61 * * * *` is not a cron line")
        .says("good.md:3: `permissions` is not supported")
        .says("no workflow `gone` to follow")
        .says("other.yml is not read")
        .says("lk daemon start")
        .says("lk trust");
    let json = scene.lk(["workflows", "--json"]).run().exits(1).json();
    assert_eq!((&json[1]["name"], &json[1]["trusted"]), (&"good".into(), &false.into()));
    assert!(json[1]["next_firing"].as_str().unwrap().ends_with("-01-01T00:00:00Z"));
    scene.lk(["trust"]).run().exits(1).says("bad.md:4");
    scene.lk(["workflows", "god"]).run().exits(1).says("did you mean good");
}

#[test]
fn by_hand_a_check_and_tags_need_trust_and_limits_only_warn() {
    let policy = "version: 1
rules:
  - { id: no-touch, match: { tags: [careful], command: touch }, level: deny, reason: not in here }
";
    let ran = "x-loopkeep: { until: touch checked.txt }";
    let scene = Scene::builder()
        .file(".loopkeep/policy.yaml", policy)
        .file(
            &path("plain"),
            &file("x-loopkeep: { budget: { daily_runs: 1 } }", "By {{ trigger.type }}."),
        )
        .file(&path("checked"), &file(ran, "Work."))
        .file(&path("tagged"), &file("x-loopkeep: { tags: careful }", "Work."))
        .build();
    scene.model.respond(|_| text("Done."));

    scene.lk(["run", "checked"]).run().exits(1).says("touch checked.txt").says("lk trust");
    scene.lk(["run", "tagged"]).run().exits(1).says("its tags");
    assert_eq!(run_count(&scene), 0);
    scene.lk(["run", "plain"]).ok();
    assert_has(&scene.model.last().text(), &["By manual."]);
    scene.lk(["run", "Plain.md"]).ok().says("daily_runs is 1");

    scene.lk(["trust"]).ok();
    scene.model.script([bash("touch a.txt")]);
    scene.lk(["run", "tagged"]).ok();
    assert_has(&scene.model.last().last_tool_result().text, &["not in here"]);
}
