//! An approval that the pane and the inbox both show.

use baton_testkit::{Value, bash, text, wait_for, wait_until};

use super::attend;
use crate::runs::support::{ASK_ON_TOUCH, Run, assert_has, scene_with_policy};

const DIALOG: &str = "Do you want to proceed?";

/// How the nth item left the inbox, once it has.
#[track_caller]
fn closing(run: &Run<'_>, nth: usize) -> Value {
    wait_for("the item to close", || run.events("inbox.closed").get(nth).cloned())
}

#[test]
fn the_first_answer_wins_and_clears_the_other() {
    let scene = scene_with_policy(ASK_ON_TOUCH);
    let (run, pane) = attend(&scene, []);
    let slow = "touch c; until [ -e go ]; do sleep 0.05; done";
    scene.model.script(["touch a", "touch b", slow, "touch d"].map(bash));
    pane.type_line("Make files.");

    pane.wait_for("files need a person");
    scene.lk(["approve", &run.wait_for_item("approval")]).ok();
    assert_eq!(closing(&run, 0)["answer"], "approve");

    scene.lk(["approve", &run.wait_for_item("approval"), "--steer", "Try c."]).ok();
    assert_eq!(closing(&run, 1)["answer"], "steer");

    let seq = run.wait_for_item("approval");
    assert_has(&scene.model.last().last_tool_result().text, &["Try c."]);
    pane.answer_dialog(DIALOG, "Enter");
    assert_eq!(closing(&run, 2)["how"], "in_pane");
    scene.lk(["deny", &seq]).run().exits(1).says("no longer open");
    run.write("go", "");

    run.wait_for_item("approval");
    pane.answer_dialog(DIALOG, "Escape");
    assert_eq!(closing(&run, 3)["how"], "in_pane");
    run.wait_for("turn", "person");
    assert_eq!(run.field("state"), "running");
    assert_eq!(
        ["a", "b", "c", "d"].map(|file| run.path(file).exists()),
        [true, false, true, false]
    );
}

#[test]
fn the_record_never_claims_an_answer_that_lost_the_race() {
    let scene = scene_with_policy(ASK_ON_TOUCH);
    let (run, pane) = attend(&scene, []);
    for nth in 0..4 {
        let (file, said) = (format!("file{nth}"), format!("Round {nth} is over."));
        scene.model.script([bash(format!("touch {file}")), text(&said)]);
        pane.type_line(&format!("Make {file}."));
        let seq = run.wait_for_item("approval");
        pane.wait_for(DIALOG);
        // The dialog takes no key in its first moments.
        wait_until("the dialog to take a key", || {
            pane.keys(["Down"]);
            !pane.screen().contains("❯ 1.")
        });

        let denying = (nth % 2 == 0).then(|| scene.lk(["deny", &seq]).spawn());
        pane.keys(["1"]);
        denying.unwrap_or_else(|| scene.lk(["deny", &seq]).spawn()).wait();

        pane.wait_for(&said);
        let expected = if run.path(&file).exists() { "in_pane" } else { "answered" };
        let approvals = || run.events("inbox.closed");
        wait_until("the item to close", || approvals().len() > nth);
        assert_eq!(approvals()[nth]["how"], expected);
    }
}
