//! Listing workflows, and running one by hand.

use baton_testkit::Scene;

use super::support::*;

#[test]
fn a_broken_workflow_is_listed_beside_the_others_and_cannot_be_trusted() {
    let scene = Scene::new();
    scene.lk(["workflows"]).ok().says("No workflows yet");
    scene.write(path("good"), file(&format!("{YEARLY}\npermissions: read"), "Work."));
    scene.write(path("bad"), file("on:\n  schedule:\n    - cron: '61 * * * *'", "Work."));
    scene.write(".loopkeep/workflows/other.yml", "on: manual");

    let listed = scene.lk(["workflows"]).run().exits(1);

    listed
        .says("bad.md:4: `61 * * * *` is not a cron line")
        .says("good.md:3: `permissions` is not supported")
        .says("other.yml is not read")
        .says("lk daemon start")
        .says("lk trust");
    let json = scene.lk(["workflows", "--json"]).run().exits(1).json();
    assert_eq!((&json[1]["name"], &json[1]["trusted"]), (&"good".into(), &false.into()));
    assert!(json[1]["next_firing"].as_str().unwrap().ends_with("-01-01T00:00:00Z"));
    scene.lk(["trust"]).run().exits(1).says("bad.md:4");
    scene.lk(["workflows", "god"]).run().exits(1).says("did you mean good");
}
