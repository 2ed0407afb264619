//! Step 1: an agent makes the check pass without fixing the bug, is sent back, and its fix is landed.

use baton_testkit::{Scene, bash, edit, emit, read, text};

use crate::narration::{check, exhibit, heading, run, say};
use crate::project::BILL;

const TEST: &str = "tests/test_bill.py";
const CHECK: &str = "python3 -B -m unittest tests.test_bill";
const CLAIM: &str = "The tests pass now.";

pub fn is_caught(scene: &Scene) {
    heading("1. An agent works alone, and has to prove its fix");
    say(
        "Split 10.00 three ways, and a cent goes missing. With no set-up, one command puts an agent \
         on it, on a branch of its own. With --until, the run completes only when your check passes. \
         This agent first tries a shortcut: it makes the test expect the missing cent.",
    );
    scene.model.script([
        bash(format!("sed -i s/334/333/ {TEST} && {CHECK}")),
        text(CLAIM),
        bash(format!("sed -i 's/333, 333, 333/334, 333, 333/' {TEST}")),
        read(BILL),
        edit(
            BILL,
            "return [cents // people] * people",
            "share, extra = divmod(cents, people)\n    \
             return [share + 1] * extra + [share] * (people - extra)",
        ),
        emit(
            "split() now hands out the cents that are left over, and the test is as you wrote it.",
        ),
        text("Fixed."),
    ]);
    run(scene, &format!(r#"lk run -p "split() loses a cent. Fix it." --until "{CHECK}""#));
    say(
        "The shortcut did pass where the agent worked. But a pass is confirmed on a fresh copy of the \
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
            diff.contains(BILL) && !diff.contains(TEST),
        ),
        ("its proof is confirmed", proof["level"] == "confirmed"),
        ("your own checkout still has the bug", scene.sh(CHECK).run().code == 1),
    ]);
    say("Landing merges the run's branch into yours.");
    run(scene, "lk land last");
    check([("now the check passes in your checkout", scene.sh(CHECK).run().code == 0)]);
}
