//! Each way for an attended run to end, with a deliverable and without.

use baton_testkit::{Scene, Signal, Terminal, bash, emit, json, text, tool, wait_until, write};

use super::{attend, end_run};
use crate::runs::support::{ASK_ON_TOUCH, Run, assert_has, scene_with_policy};

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    EndRun,
    ClosePane,
    Exit,
    Finish,
    Abort,
    Idle,
}

fn check(ending: Ending, deliverable: bool, state: &str) {
    let scene = scene_with_policy(ASK_ON_TOUCH);
    if ending == Ending::Idle {
        scene.configure("attended: { idle_timeout: 2s }\n");
    }
    let work =
        [write("work.txt", "unsaved\n")].into_iter().chain(deliverable.then(|| emit("It works.")));
    scene.model.script(work.chain([text("Over to you.")]));
    let run = Run::start_with(&scene, "Begin.", &["--attended"]);
    let pane = run.pane();
    pane.wait_for("Over to you.");
    match ending {
        Ending::EndRun => {
            scene.model.script([end_run(), text("Goodbye.")]);
            pane.type_line("We are done, end the run.");
        }
        Ending::ClosePane => pane.kill(),
        Ending::Exit => pane.type_line("/exit"),
        Ending::Finish => _ = run.lk("finish").ok(),
        Ending::Abort => _ = run.lk("abort").ok(),
        Ending::Idle => {}
    }

    run.lk("wait").run().exits(i32::from(state != "completed"));

    assert_eq!(run.field("state"), state);
    assert_eq!(run.show()["deliverable"].is_string(), deliverable);
    assert_eq!(run.git(&["show", "HEAD:work.txt"]), "unsaved");
    assert_eq!(run.sessions(), ["orchestrator ended"]);
    assert_eq!(run.notes().contains("idle for 2s"), ending == Ending::Idle);
    if ending == Ending::EndRun {
        assert_eq!(run.events("agent.said").last().unwrap()["text"], "Goodbye.");
    }
    if matches!(ending, Ending::Finish | Ending::Idle) {
        assert_unsupervised(&run, &pane);
        pane.kill();
    }
    pane.wait_until_closed();
    run.leaves_no_process();
}

/// The conversation is usable, with the client's own prompts and the floor.
fn assert_unsupervised(run: &Run<'_>, pane: &Terminal<'_>) {
    let policy = run.scene.path(".loopkeep/policy.yaml");
    let model = &run.scene.model;
    model.script([bash("touch mine"), write(&policy, "rules: []\n"), text("Tried both.")]);
    pane.wait_for("not supervised");
    pane.type_line("Do two things.");
    pane.answer_dialog("Do you want to proceed?", "Enter");
    pane.wait_for("Tried both.");
    assert!(run.path("mine").exists() && run.events("inbox.offered").is_empty());
    assert!(model.last().last_tool_result().is_error);
    assert_eq!(run.scene.read(policy), ASK_ON_TOUCH);
}

macro_rules! cells {
    ($($name:ident: $ending:ident, $deliverable:literal, $state:literal;)*) => {
        $(#[test] fn $name() { check(Ending::$ending, $deliverable, $state); })*
    };
}

cells! {
    end_run_with_a_deliverable_completes: EndRun, true, "completed";
    end_run_without_one_completes: EndRun, false, "completed";
    closing_the_pane_with_a_deliverable_completes: ClosePane, true, "completed";
    closing_the_pane_without_one_interrupts: ClosePane, false, "interrupted";
    exit_with_a_deliverable_completes: Exit, true, "completed";
    exit_without_one_interrupts: Exit, false, "interrupted";
    finish_with_a_deliverable_completes: Finish, true, "completed";
    finish_without_one_interrupts: Finish, false, "interrupted";
    abort_with_a_deliverable_aborts: Abort, true, "aborted";
    abort_without_one_aborts: Abort, false, "aborted";
    idleness_with_a_deliverable_interrupts: Idle, true, "interrupted";
    idleness_without_one_interrupts: Idle, false, "interrupted";
}

#[test]
fn end_run_is_refused_in_every_turn_that_the_person_did_not_type() {
    let scene = Scene::new();
    let refused = || {
        let result = scene.model.last().last_tool_result();
        assert!(result.is_error);
        result.text
    };
    let (run, pane) = attend(&scene, [end_run()]);
    assert_has(&refused(), &["they typed nothing"]);
    assert_has(
        &scene.model.last().tool("mcp__loopkeep__end_run").unwrap().description,
        &["person"],
    );

    let wait =
        json!({ "command": "until [ -e go ]; do sleep 0.05; done", "run_in_background": true });
    scene.model.script([tool("Bash", wait), text("It runs."), end_run(), text("It was notified.")]);
    pane.type_line("Start a job.");
    pane.wait_for("It runs.");
    run.wait_for("turn", "person");
    run.write("go", "");
    pane.wait_for("It was notified.");
    assert_has(&refused(), &["they typed nothing"]);

    run.take_over();
    scene.model.script([end_run(), text("Back at work.")]);
    run.lk("hand-back").ok();
    pane.wait_for("Back at work.");
    assert_has(&refused(), &["they typed nothing"]);
    assert_eq!(run.field("state"), "running");

    scene.model.script([end_run()]);
    Run::start(&scene, "Headless.").completes();
    assert_has(&refused(), &["headless"]);
}

#[test]
fn resume_supervises_the_open_pane_again_or_opens_a_new_one() {
    let scene = scene_with_policy(ASK_ON_TOUCH);
    let (run, pane) = attend(&scene, []);
    let (conversation, engine) = (run.field("conversation"), run.engines());
    run.lk("finish").ok();

    run.lk("resume").ok();

    assert_eq!((run.field("pane").as_str(), run.engines()), (pane.id(), engine));
    scene.model.script([bash("touch held"), text("Denied, then.")]);
    pane.type_line("Make a file.");
    scene.lk(["deny", &run.wait_for_item("approval")]).ok();
    pane.wait_for("Denied, then.");
    pane.kill();
    run.wait_for("state", "interrupted");

    scene.model.script([text("Here again.")]);
    run.lk("resume").args(["-p", "- One more thing."]).ok();

    assert_ne!(run.field("pane"), pane.id());
    run.pane().wait_for("Here again.");
    assert_has(&scene.model.last().text(), &["Begin.", "Denied, then.", "- One more thing."]);
    assert_eq!(run.field("conversation"), conversation);
}

#[test]
fn work_done_in_a_released_pane_is_committed_when_it_closes() {
    let scene = Scene::new();
    let (run, pane) = attend(&scene, []);
    run.lk("finish").ok();
    run.write("late.txt", "late\n");

    pane.type_line("/exit");

    run.leaves_no_process();
    assert_eq!(run.subjects(), ["loopkeep: checkpoint, work after run_000001 ended"]);
}

#[test]
fn with_its_keeper_dead_a_panes_calls_are_blocked_until_the_run_is_resumed() {
    let scene = Scene::new();
    let (run, pane) = attend(&scene, []);
    let attempt = |file: &str| {
        scene.model.script([write(file, "x\n"), text(format!("Tried {file}."))]);
        pane.type_line(&format!("Write {file}."));
        pane.wait_for(&format!("Tried {file}."));
        scene.model.last().last_tool_result().text
    };
    let keeper = run.keeper();

    keeper.signal(Signal::KILL);
    wait_until("the keeper to end", || !scene.processes().contains(&keeper));

    assert_has(&attempt("one"), &["lk resume run_000001"]);
    assert_eq!(run.field("state"), "interrupted");
    assert_has(&attempt("two"), &["lk resume run_000001"]);
    run.lk("resume").ok();
    attempt("three");
    assert_eq!(["one", "two", "three"].map(|file| run.path(file).exists()), [false, false, true]);
}
