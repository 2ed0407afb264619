//! `lk doctor`

use baton_testkit::{Scene, Value, json};

use super::support::{Run, assert_has};

fn check(report: &Value, name: &str) -> String {
    let found = report["checks"].as_array().unwrap().iter().find(|check| check["name"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {report:#}")).to_string()
}

#[test]
fn each_fault_is_named_with_its_fix() {
    let scene = Scene::new();
    let healthy = scene.lk(["doctor", "--json"]).json();
    assert_has(&check(&healthy, "floor"), &["kernel", "\"ok\""]);

    ["claude", "bwrap", "tmux"].into_iter().for_each(|program| scene.unlink(program));
    scene.write(".loopkeep/config.yaml", "budget: { time: 5 }\n");
    let report = scene.lk(["doctor", "--json"]).run().exits(1).json();

    assert_has(&check(&report, "claude"), &["\"fail\"", "npm install"]);
    assert_has(&check(&report, "config"), &["\"fail\"", "config.yaml"]);
    assert_has(&check(&report, "floor"), &["\"warn\"", "gate", "bubblewrap"]);
    assert_has(&check(&report, "panes"), &["this terminal"]);
}

#[test]
fn it_rebuilds_a_listing_and_names_a_record_that_does_not_hold() {
    let scene = Scene::new();
    let [first, second] = ["One.", "Two."].map(|prompt| Run::start(&scene, prompt));
    first.completes();
    second.completes();
    let ledger = rusqlite::Connection::open(scene.state().join("ledger.db")).unwrap();
    ledger.execute("UPDATE events SET body = replace(body, 'One.', 'Uno.')", []).unwrap();
    ledger.execute("UPDATE runs SET summary = '{' WHERE number = 2", []).unwrap();

    scene.lk(["doctor"]).run().exits(1).says("the record of run_000001 does not hold");

    assert_eq!(scene.lk(["runs", "--json"]).json()[0]["title"], json!("Two."));
}
