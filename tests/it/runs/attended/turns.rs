//! Whose turn it is, and which time counts.

use baton_testkit::{Scene, bash, hang, text, wait_until, write};

use super::attend;
use crate::runs::support::{ASK_ON_TOUCH, Run, assert_has, long_command, scene_with_policy};

/// Lets time pass, and shows that none of it was counted.
#[track_caller]
fn clock_stands(run: &Run<'_>) {
    let used = || run.show()["usage"]["active_ms"].clone();
    let before = used();
    run.lk("wait").args(["--timeout", "300ms"]).run().exits(124);
    assert_eq!(used(), before);
}

#[test]
fn the_time_budget_counts_only_the_agents_working_time() {
    let scene = scene_with_policy(ASK_ON_TOUCH);
    scene.configure("budget: { time: 1h, steps: 9 }\n");
    let (run, pane) = attend(&scene, [write("a", "a\n")]);
    assert_eq!(run.field("state"), "running");
    assert_has(&pane.wait_for("your turn"), &["run_000001", "8 steps left"]);
    clock_stands(&run);

    scene.model.script([hang()]);
    pane.type_line("Think hard.");
    pane.wait_for("agent's turn");
    let before = run.show()["usage"]["active_ms"].as_u64();
    wait_until("the clock to run", || run.show()["usage"]["active_ms"].as_u64() > before);
    pane.keys(["Escape"]);
    run.wait_for("turn", "person");
    clock_stands(&run);

    scene.model.script([bash("touch b")]);
    pane.keys(["C-u"]);
    pane.type_line("Make b.");
    run.wait_for_item("approval");
    clock_stands(&run);
    run.lk("take-over").ok();
    clock_stands(&run);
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
fn a_running_tool_and_unsent_typing_keep_a_run_from_idling() {
    let scene = Scene::new();
    scene.configure("attended: { idle_timeout: 3s }\n");
    scene.model.script([bash("until [ -e go ]; do sleep 0.05; done"), text("Over to you.")]);
    let run = Run::start_with(&scene, "Wait.", &["--attended"]);
    let pane = run.pane();
    wait_until("the call", || !run.events("tool.called").is_empty());
    run.lk("wait").args(["--timeout", "4s"]).run().exits(124);

    run.write("go", "");
    for _ in 0..8 {
        pane.type_text("x");
        run.lk("wait").args(["--timeout", "500ms"]).run().exits(124);
    }

    run.lk("wait").run().exits(1).says("idle for 3s");
}

#[test]
fn a_project_can_switch_the_idle_timeout_off() {
    let config = "attended:\n  idle_timeout: off\n";
    let scene = Scene::builder().file(".loopkeep/config.yaml", config).build();
    scene.configure("attended: { idle_timeout: 1s }\n");

    let (run, _) = attend(&scene, []);

    run.lk("wait").args(["--timeout", "2s"]).run().exits(124);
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
