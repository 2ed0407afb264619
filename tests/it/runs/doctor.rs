//! `lk doctor`

use baton_testkit::{Scene, Value};

use super::support::assert_has;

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
