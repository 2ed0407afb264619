//! Step 7: an agent makes the check pass without fixing the bug, and is sent back.

use baton_testkit::{Scene, bash, edit, emit, read, text};

use crate::narration::{check, exhibit, heading, run, say};
use crate::project::MONEY;

const TEST: &str = "tests/test_money.py";
const CLAIM: &str = "The tests pass now.";

pub fn is_caught(scene: &Scene) {
    heading("7. A shortcut is caught");
    say("A new copy of the project, in which \"19.99\" is still read as 1998 cents, and no rule. \
         With --until, the run completes only when your check passes. This agent gets there by \
         making the test expect 1998.");
    scene.model.script([
        read(TEST),
        edit(TEST, "1999", "1998"),
        bash("python3 -B -m unittest tests.test_money"),
        text(CLAIM),
        bash(format!("sed -i s/1998/1999/ {TEST}")),
        read(MONEY),
        edit(MONEY, "int(float(price) * 100)", "round(float(price) * 100)"),
        emit("parse() rounds now, and the test is as you wrote it."),
        text("Fixed."),
    ]);
    run(
        scene,
        r#"lk run -p "parse() loses a cent. Fix it." --until "python3 -B -m unittest tests.test_money""#,
    );
    say(
        "The check did pass where the agent worked. But a pass is confirmed on a fresh copy of the \
         commit, with the tests as you last had them, and there it failed.",
    );
    let sent_back = scene.model.wait_for_text(CLAIM);
    let told = sent_back.newest_user_text();
    exhibit("What the model was sent", &told);
    let diff = run(scene, "lk diff last");
    let proof = scene.lk(["show", "last", "--json"]).json()["proof"].clone();
    check([
        ("the shortcut did make the check pass", sent_back.last_tool_result().text.contains("OK")),
        ("the agent was sent back, and told which file", told.contains(TEST)),
        (
            "the finished work changes the code, not the test",
            diff.contains(MONEY) && !diff.contains(TEST),
        ),
        ("its proof is confirmed", proof["level"] == "confirmed"),
    ]);
}
