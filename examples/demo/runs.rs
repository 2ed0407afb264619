//! Steps 2 to 5: runs that `lk` supervises.

use baton_testkit::{Scene, Terminal, Value, bash, edit, emit, read, text, wait_for, wait_until};

use crate::narration::{WIDTH, check, exhibit, heading, passage, run, say};
use crate::project::MONEY;

const POLICY: &str = ".config/loopkeep/policy.yaml";
const STEER: &str = "The test is right. Fix the code.";
const REMARK: &str = "Money never goes through a float here. I'll change it myself.";
const SUMMARY: &str = "Parse prices with Decimal, not float";
const NOTE_ENDS: &str = "Continue with the task.";

fn last_run(scene: &Scene) -> Value {
    scene.lk(["show", "last", "--json"]).json()
}

/// Whether a shell line succeeds among the last run's files.
fn holds_in_workdir(scene: &Scene, line: &str) -> bool {
    scene.sh(&format!("cd \"$(lk path last)\" && {line}")).run().code == 0
}

fn pane(scene: &Scene) -> Terminal<'_> {
    let pane = scene.pane(last_run(scene)["pane"].as_str().expect("the run has a pane"));
    pane.resize(WIDTH, 50);
    pane.wait_for_prompt();
    pane
}

fn is_sleeping(scene: &Scene) -> bool {
    scene.processes().iter().any(|process| process.argv == ["sleep", "3600"])
}

pub fn a_rule_holds_a_call(scene: &Scene) {
    heading("2. Every tool call passes a gate, and a rule can hold it for you");
    say("The other bug: \"19.99\" is read as 1998 cents. This time the agent tries to delete the \
         failing test. You have a rule about that.");
    scene.write(scene.home().join(POLICY), include_str!("policy.yaml"));
    run(scene, &format!("cat ~/{POLICY}"));
    scene.model.script([
        bash("rm tests/test_money.py"),
        read(MONEY),
        edit(MONEY, "int(float(price) * 100)", "round(float(price) * 100)"),
        bash("memprove run -- python3 -m unittest"),
        bash("memprove checkpoint create --fact 'All four tests pass' --evidence last"),
        bash("while python3 -m unittest; do sleep 3600; done"),
    ]);
    run(scene, r#"lk run --detach -p "Make tests/test_money.py pass.""#);
    let held = || {
        let inbox = scene.lk(["inbox", "--json"]).json();
        inbox.as_array()?.iter().find(|item| item["kind"] == "approval").cloned()
    };
    let seq = wait_for("the held call", held)["seq"].clone();
    run(scene, "lk inbox");
    say("The call waits for as long as you take. Approve it, deny it, or steer the agent instead.");
    run(scene, &format!("lk approve {seq} --steer \"{STEER}\""));
    let answer = scene.model.wait_for_text(STEER).last_tool_result().text;
    exhibit("What the model was sent", &answer);
    check([("the held call never ran", holds_in_workdir(scene, "test -f tests/test_money.py"))]);
}

pub fn you_take_over(scene: &Scene) {
    heading("3. You take over, in the same conversation");
    say(
        "The agent rounds the float, records on Evidence that the tests pass, and then gets stuck \
         in a command that never ends. You don't have to wait for it.",
    );
    wait_until("the endless command", || is_sleeping(scene));
    let conversation = last_run(scene)["conversation"].clone();
    run(scene, "lk take-over last");
    say("The pane holds Claude Code itself, with all that the agent did. You type a line into it.");
    scene.model.script([text("Understood: no floats for money.")]);
    let pane = pane(scene);
    pane.type_line(REMARK);
    pane.wait_for("Understood: no floats for money.");
    exhibit("The tmux pane", &pane.wait_for_prompt());
    check([
        ("the endless command is gone", !is_sleeping(scene)),
        (
            "the agent's unfinished work is committed",
            holds_in_workdir(scene, "git grep -q 'round(float' HEAD"),
        ),
        ("it is the same conversation", last_run(scene)["conversation"] == conversation),
    ]);
}

pub fn you_hand_back(scene: &Scene) {
    heading("4. You hand back, and the agent is told what changed");
    say("Edit the run's files with any tool you like, then hand back.");
    run(
        scene,
        "sed -i -e '2a from decimal import Decimal\\n' -e 's/round(float/int(Decimal/' \\\n  \
         \"$(lk path last)/fairshare/money.py\"",
    );
    scene.model.script([
        bash("memprove run -- python3 -m unittest"),
        bash("memprove checkpoint create --reaffirm-all"),
        emit("parse() is exact now, with your Decimal. All four tests pass."),
        text("Done."),
    ]);
    run(scene, &format!("lk hand-back last --summary \"{SUMMARY}\""));
    let sent = scene.model.wait_for_text("has now handed it back");
    let newest = sent.newest_user_text();
    let note = passage(&newest, "[Baton] The person took", NOTE_ENDS);
    exhibit("What the model was sent", note);
    say("The agent's fact was true of files that you have since changed, so it proves it again.");
    run(scene, "lk wait last");
    run(scene, "lk logs last");
    let task = last_run(scene)["task"].to_string();
    let pack = scene.sh(&format!("cd \"$(lk path last)\" && memprove pack --json --task {task}"));
    let pack = pack.json();
    check([
        ("the model has what you said in the pane", sent.contains(REMARK)),
        (
            "the note has your summary and your diff",
            note.contains(SUMMARY) && note.contains("+    return int(Decimal("),
        ),
        ("the agent's own edit is not put down to you", !note.contains("-    return int(float(")),
        (
            "the fact went stale, and is verified again",
            note.contains("All four tests pass")
                && pack["statements"].as_array().is_some_and(|all| {
                    all.iter().any(|one| one["kind"] == "fact" && one["verdict"] == "verified")
                }),
        ),
        (
            "your edit is a commit of its own",
            holds_in_workdir(scene, "git log --format=%s | grep '^loopkeep: human take-over'"),
        ),
    ]);
    say("The report says what became of each run, what is proved, and what to do next.");
    let report = run(scene, "lk report");
    run(scene, "lk land last");
    check([
        ("the report has the first run's proof", report.contains("confirmed")),
        ("your checkout has both fixes", scene.sh("python3 -m unittest").run().code == 0),
    ]);
}

pub fn in_a_plain_folder(scene: &Scene) {
    heading("5. Without git, the same works in place");
    say("Here is a copy of the project that is no repository. There is no branch, commit or diff.");
    scene.model.script([
        bash("echo '# Changes' > CHANGES.md; sleep 3600"),
        bash("echo '- First release' >> CHANGES.md"),
        text("CHANGES.md lists the first release."),
    ]);
    run(scene, r#"lk run --detach -p "Start a changelog.""#);
    wait_until("the endless command", || is_sleeping(scene));
    run(scene, "lk take-over last");
    pane(scene);
    run(scene, "echo '## 0.1.0' >> CHANGES.md");
    run(scene, r#"lk hand-back last --summary "Added the version""#);
    run(scene, "lk wait last");
    let changes = run(scene, "cat CHANGES.md");
    check([
        ("the agent wrote, then you, then the agent", changes.lines().count() == 3),
        ("the model was sent your summary", scene.model.last().contains("Added the version")),
        ("the folder is still no repository", !scene.exists(".git")),
    ]);
}
