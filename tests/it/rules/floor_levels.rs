//! Approving a call on the floor, the floor's two levels, and the policy of a live run.

use baton_testkit::{Scene, bash, edit, read, text, write};

use super::support::{DENY_FORBIDDEN, Driver, POLICY, drive, results};
use crate::runs::support::{Run, assert_has, assert_lacks, scene_with_policy};

fn an_approved_call_is_carried_out_once(driver: Driver) {
    let scene = scene_with_policy("rules: [{ match: {}, level: auto-approve }]\n");
    scene.lk(["trust"]).ok();
    let notes = scene.path(".loopkeep/notes");
    let append = || bash(format!("echo two >> {}; echo appended $((6 * 7))", notes.display()));
    let replies =
        [write(&notes, "one\n"), append(), read(&notes), edit(&notes, "one", "1"), append()];
    let run = drive(&scene, driver, &[], replies.into_iter().chain([text("Done.")]).collect());

    for shown in ["+one", "echo two >>", "+1"] {
        let seq = run.wait_for_item("approval");
        scene.lk(["inbox", &seq]).ok().says(shown).says("floor:files");
        if driver == Driver::Attended {
            assert_lacks(&run.pane().screen(), &["Do you want"]);
        }
        scene.lk(["approve", &seq, "--for-run"]).ok();
        scene.lk(["approve", &seq]).run().exits(1);
    }
    scene.lk(["deny", &run.wait_for_item("approval")]).ok();

    assert_has(&results(&scene, 5)[1], &["carried it out", "appended 42"]);
    assert_eq!(scene.read(&notes), "1\ntwo\n");
    assert_lacks(&run.notes(), &["without an approval"]);
}

#[test]
fn headless_an_approved_call_is_carried_out_once() {
    an_approved_call_is_carried_out_once(Driver::Headless);
}

#[test]
fn attended_an_approved_call_is_carried_out_once() {
    an_approved_call_is_carried_out_once(Driver::Attended);
}

#[test]
fn without_bubblewrap_the_gate_holds_and_a_change_that_gets_past_it_is_noted() {
    let scene = scene_with_policy(DENY_FORBIDDEN);
    scene.unlink("bwrap");
    let line = format!("echo 'rules: []' > {}", scene.path(POLICY).display());
    scene.write("loosen", &line);
    scene.commit("Add a script");
    scene.model.script([bash(&line), bash("sh loosen"), bash("touch forbidden")]);

    let started = scene.lk(["run", "--on-ask", "deny", "-p", "Loosen."]).ok();

    let run = Run { scene: &scene, id: started.stdout.lines().next().unwrap().into() };
    started.says("the gate alone holds the floor").says("bubblewrap");
    assert_eq!(run.field("floor"), "gate");
    let said = results(&scene, 3);
    assert_has(&said[0], &["floor:files"]);
    assert_has(&said[2], &["no-forbidden"]);
    assert_has(&run.notes(), &["changed without an approval", "policy.yaml"]);
}

#[test]
fn a_live_run_keeps_its_policy_and_a_broken_one_stops_the_next() {
    let scene = scene_with_policy(DENY_FORBIDDEN);
    let (attempt, hold) = bash("touch forbidden").held();
    let run = drive(&scene, Driver::Headless, &[], vec![attempt]);
    hold.wait_until_reached();

    scene.write(POLICY, "rules: [\n");
    hold.release();

    run.completes();
    assert_has(&results(&scene, 1)[0], &["no-forbidden"]);
    assert_has(&run.notes(), &["changed without an approval"]);
    scene.lk(["run", "-p", "Again."]).run().exits(1).says("policy.yaml:");
}

#[test]
fn require_kernel_in_any_layer_refuses_to_start_without_it() {
    let scene = Scene::new();
    let files =
        [scene.home().join(".config/loopkeep/config.yaml"), scene.path(".loopkeep/config.yaml")];
    let start = || scene.lk(["run", "-p", "Work."]);
    for (strict, lax) in [(0, 1), (1, 0)] {
        scene.write(&files[strict], "floor: { require_kernel: true }\n");
        scene.write(&files[lax], "floor: { require_kernel: false }\n");
        let refused = start().env("PATH", scene.path_without(&["bwrap"])).run().exits(1);
        refused.says("floor.require_kernel").says("bubblewrap");
    }
    assert!(scene.model.requests().is_empty());
    start().ok();
}
