//! Whose turn it is, and which time counts.

use baton_testkit::{Scene, bash, hang, text, wait_until, write};

use super::attend;
use crate::runs::support::{ASK_ON_TOUCH, Run, assert_has, long_command, scene_with_policy};

/// A running clock would differ between two readings, since each command takes milliseconds.
#[track_caller]
fn assert_clock_stopped(run: &Run<'_>) {
    let used = || run.show()["usage"]["active_ms"].clone();
    let before = used();
    assert_eq!(used(), before);
}

#[test]
fn the_time_budget_counts_only_the_agents_working_time() {
    let scene = scene_with_policy(ASK_ON_TOUCH);
    scene.configure("budget: { time: 1h, steps: 9 }\n");
    let (run, pane) = attend(&scene, [write("a", "a\n")]);
    assert_eq!(run.field("state"), "running");
    assert_has(&pane.wait_for("your turn"), &["run_000001", "8 steps left"]);
    assert_clock_stopped(&run);

    scene.model.script([hang()]);
    pane.type_line("Think hard.");
    pane.wait_for("agent's turn");
    scene.model.wait_for_text("Think hard.");
    let before = run.show()["usage"]["active_ms"].as_u64();
    wait_until("the clock to run", || run.show()["usage"]["active_ms"].as_u64() > before);
    pane.keys(["Escape"]);
    run.wait_for("turn", "person");
    assert_clock_stopped(&run);

    scene.model.script([bash("touch b")]);
    pane.keys(["C-u"]);
    pane.type_line("Make b.");
    run.wait_for_item("approval");
    assert_clock_stopped(&run);
    run.lk("take-over").ok();
    assert_clock_stopped(&run);
}

#[test]
fn a_spent_time_budget_stops_an_attended_agent() {
    let scene = Scene::new();
    scene.model.respond(|_| hang());

    let run = Run::start_with(&scene, "Think.", &["--attended", "--budget", "time=1s"]);

    run.lk("wait").run().exits(1).says("time budget of 1s");
    run.leaves_no_process();
}

#[test]
fn a_take_over_lifts_policy_in_the_same_pane_and_hand_back_restores_it() {
    let scene = scene_with_policy(ASK_ON_TOUCH);
    scene.model.script([long_command()]);
    let run = Run::start_with(&scene, "Rework the parser.", &["--attended"]);
    let pane = run.pane();
    run.wait_for_long_command();

    assert_eq!(run.take_over().id(), pane.id());

    assert!(run.sleeps().is_empty());
    scene.model.script([bash("touch mine"), text("Made mine.")]);
    pane.type_line("Make a file.");
    pane.answer_dialog("Do you want to proceed?", "Enter");
    pane.wait_for("Made mine.");
    assert!(run.events("inbox.opened").is_empty());

    scene.model.script([bash("touch theirs")]);
    run.lk("hand-back").args(["--summary", "Made a file."]).ok();

    run.wait_for_item("approval");
    assert_has(
        &scene.model.last().text(),
        &["Rework the parser.", "Made mine.", "> Made a file.", "- added mine"],
    );
    assert_eq!((run.field("mode"), run.field("pane")), ("attended".into(), pane.id().into()));
    let subjects = [
        "loopkeep: human take-over: Made a file.",
        "loopkeep: checkpoint, run_000001 before a take-over",
    ];
    assert_eq!(run.subjects(), subjects);
    assert_eq!(run.sessions(), ["orchestrator ended", "human ended", "orchestrator open"]);
    assert_eq!((run.events("takeover.started").len(), run.events("takeover.ended").len()), (1, 1));
}
