//! A headless run from start to end, and the commands that read and move it.

use baton_testkit::{
    Model, Process, Scene, Signal, bash, emit, hang, json, text, tool, wait_until, write,
};

use super::support::{Run, assert_has, assert_lacks};

#[test]
fn a_run_works_in_its_own_worktree_shows_progress_and_leaves_a_checkpoint_commit() {
    let scene = Scene::new();
    let note = tool("mcp__loopkeep__notify_human", json!({ "message": "Look at a.txt." }));
    scene.model.script([
        write("a.txt", "one\n"),
        bash("cat a.txt"),
        note,
        emit("Wrote it."),
        text("Done."),
    ]);

    let ran = scene.lk(["run", "-p", "Write a.txt.", "--name", "writer"]).ok();

    assert_eq!(ran.stdout, "run_000001\nWrote it.\n");
    assert_has(
        &ran.stderr,
        &["write a.txt", "bash cat a.txt [", " tokens]", "agent: Done.", "run_000001 completed"],
    );
    let run = Run { scene: &scene, id: "run_000001".into() };
    assert!(!scene.exists("a.txt"));
    assert_eq!(run.git(&["show", "loopkeep/run_000001:a.txt"]), "one");
    assert_eq!(run.subjects(), ["loopkeep: checkpoint, run_000001 after its work"]);
    assert_eq!(run.git(&["status", "--short"]), "");
    assert_has(&run.notes(), &["Look at a.txt."]);
    assert_eq!(run.sessions(), ["orchestrator ended"]);

    let shown = run.show();
    assert_eq!(shown["usage"]["steps"], 4);
    assert_eq!(shown["usage"]["tokens"], 5 * (Model::INPUT_TOKENS + Model::OUTPUT_TOKENS));
    assert!(
        shown["usage"]["cost_usd"].as_f64() > Some(0.0)
            && shown["usage"]["active_ms"].as_u64() > Some(0)
    );
    let expected = json!({
        "name": "writer", "state": "completed", "mode": "headless", "task": 1, "pane": null,
        "floor": "kernel", "deliverable": "Wrote it.", "keeper_pid": null,
    });
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(key, value)| assert_eq!(shown.get(key), Some(value), "{key}"));
    for name in ["run_000001", "1", "writer", "last"] {
        assert_eq!(scene.lk(["show", name, "--json"]).json(), shown);
    }
    assert_eq!(scene.lk(["runs", "--json"]).json(), json!([shown]));
    scene.lk(["runs"]).ok().says("writer: Write a.txt.");
    scene.lk(["status"]).ok().says("Look at a.txt.");
    run.lk("diff").ok().says("+one");
    run.lk("logs").ok().says("checkpoint commit");
    assert_eq!(run.lk("path").ok().stdout.trim_end(), run.field("workdir"));
    run.leaves_no_process();
}

#[test]
fn the_agent_gets_the_pack_once_and_records_facts_through_its_keeper() {
    let scene = Scene::new();
    scene.memprove(["hook", "install", "--allow-tools"]).ok();
    scene.model.script([
        bash("memprove run -- true && memprove checkpoint create --fact 'true holds' --evidence last"),
        tool("mcp__memprove__checkpoint", json!({ "next": "Try false." })),
    ]);

    let run = Run::start(&scene, "Check true.");
    run.completes();

    assert_eq!(scene.model.requests()[0].text().matches("The current UTC time is").count(), 1);
    let pack = scene.memprove(["pack", "--json", "--task", "1"]).json();
    assert_eq!(pack["statements"][0]["text"], "true holds");
    assert_eq!(pack["statements"][0]["verdict"], "verified");
    assert_eq!(pack["statements"][1]["text"], "Try false.");
    assert_has(pack["sessions"][0]["agent"].as_str().unwrap(), &["run_000001@"]);
}

#[test]
fn closing_the_terminal_or_ctrl_c_stops_only_the_following() {
    let scene = Scene::new();
    let (first, first_hold) = text("One.").held();
    let (second, second_hold) = text("Two.").held();
    scene.model.script([first, second]);

    let terminal = scene.terminal(["lk", "run", "-p", "First."]);
    first_hold.wait_until_reached();
    terminal.kill();
    let mut following = scene.lk(["run", "-p", "Second."]).spawn();
    second_hold.wait_until_reached();
    following.signal(Signal::INT);
    following.wait();
    let follows = |process: &Process| process.name() == "lk" && process.argv[1] == "run";
    wait_until("the following to stop", || !scene.processes().iter().any(follows));
    first_hold.release();
    second_hold.release();

    scene.lk(["wait", "1"]).ok();
    scene.lk(["wait", "2"]).ok();
}

#[test]
fn pause_stops_everything_and_resume_continues_the_same_conversation() {
    let scene = Scene::new();
    let run = Run::busy(&scene, "Take your time.");
    let conversation = run.field("conversation");
    run.lk("wait").args(["--timeout", "200ms"]).run().exits(124);
    run.lk("resume").run().exits(1).says("lk steer");

    run.lk("pause").ok().says("paused");

    run.leaves_no_process();
    assert_eq!(run.subjects(), ["loopkeep: checkpoint, run_000001 paused"]);
    run.lk("steer").arg("Mind the gap.").ok();
    run.lk("resume").args(["-p", "- and hurry"]).ok();
    run.completes();
    assert_has(
        &scene.model.last().text(),
        &["Take your time.", "was paused", "Mind the gap.", "- and hurry"],
    );
    assert_eq!(run.field("conversation"), conversation);
    assert_eq!(run.sessions(), ["orchestrator ended", "orchestrator ended"]);
    let served = scene.model.requests().len() as u64;
    let one_turn = Run::start(&scene, "Say something.");
    one_turn.completes();
    let cost = |run: &Run<'_>| run.show()["usage"]["cost_usd"].as_f64().unwrap();
    assert_eq!((cost(&run) / cost(&one_turn)).round() as u64, served);
    assert_eq!(
        run.show()["usage"]["tokens"],
        served * (Model::INPUT_TOKENS + Model::OUTPUT_TOKENS)
    );
}

#[test]
fn a_completed_run_takes_a_follow_up() {
    let scene = Scene::new();
    scene.model.script([text("The answer is 42."), write("b.txt", "b\n")]);
    let run = Run::start(&scene, "Think.");
    run.completes();
    run.lk("resume").run().exits(1).says("-p PROMPT");

    run.lk("resume").args(["-p", "Write it down."]).ok();
    run.completes();

    assert_has(&scene.model.last().text(), &["Think.", "The answer is 42.", "Write it down."]);
    assert_lacks(&scene.model.last().text(), &["now goes on"]);
    assert_eq!(run.subjects().len(), 1);
}

#[test]
fn abort_ends_every_process_and_keeps_the_work() {
    let scene = Scene::new();
    let run = Run::busy(&scene, "Take your time.");
    run.lk("finish").run().exits(1).says("lk abort run_000001");

    run.lk("abort").ok();

    assert!(run.sleeps().is_empty() && run.engines().is_empty());
    run.lk("wait").run().exits(1).says("aborted");
    assert_eq!(run.git(&["show", "HEAD:unfinished.txt"]), "half");
    run.lk("abort").run().exits(1).says("is aborted");
}

#[test]
fn a_run_waits_for_its_background_work_before_it_completes() {
    let scene = Scene::new();
    let wait = "until [ -e go ]; do sleep 0.05; done";
    scene.model.script([
        tool("Bash", json!({ "command": wait, "run_in_background": true })),
        text("Waiting for it."),
        text("It is over."),
    ]);
    let run = Run::start(&scene, "Start it.");
    wait_until("the first turn to end", || !run.events("agent.said").is_empty());
    wait_until("the log to say why", || run.lk("logs").ok().stdout.contains("waiting up to 10m"));
    assert_eq!(run.field("state"), "running");

    run.write("go", "");

    run.completes();
    assert_eq!(run.events("agent.said")[1]["text"], "It is over.");
}

#[test]
fn a_budget_stops_a_run_after_a_commit_and_resume_can_raise_it() {
    let scene = Scene::new();
    scene.model.script([write("a", "1"), write("b", "2"), hang()]);
    let run = Run::start_with(&scene, "Go.", &["--budget", "steps=1"]);

    run.lk("wait").run().exits(1).says("steps budget of 1");

    assert_eq!(run.git(&["diff", "--name-only", "HEAD~"]), "a");
    run.lk("resume").run().exits(1).says("--budget steps=2");
    run.take_over();
    run.lk("hand-back").run().exits(1).says("handed back, but the run's steps budget");
    let seconds = run.show()["usage"]["active_ms"].as_u64().unwrap() / 1000 + 2;
    run.lk("resume").args(["--budget", "steps=off", "--budget", &format!("time={seconds}s")]).ok();
    run.lk("wait").run().exits(1).says("time budget of");
    assert_lacks(&run.notes(), &["steps budget"]);
}

#[test]
fn bad_input_is_refused_before_a_run_exists() {
    let scene = Scene::new();
    let check = |args: &[&str], code, says: &str| _ = scene.lk(args).run().exits(code).says(says);
    check(&["run"], 2, "required");
    check(&["run", "-p", " "], 1, "the prompt is empty");
    check(&["run", "-p", &"x".repeat(100_001)], 1, "over 100000 bytes");
    check(&["run", "-p", "x", "--name", "12"], 1, "another run");
    check(&["run", "-p", "x", "--budget", "time=5"], 1, "unit");
    check(&["show", "last"], 1, "no run yet");
    check(&["show", "nobody"], 1, "lk runs");
    check(&["approve", "7"], 1, "no item 7");
    check(&["approve", "7", "--steer"], 2, "--instruction");
    scene.write(".loopkeep/policy.yaml", "rules: 7\n");
    check(&["run", "-p", "x"], 1, "policy.yaml");
    assert_eq!(scene.lk(["runs", "--json"]).json(), json!([]));
}

#[test]
fn an_agents_text_can_not_act_on_the_terminal() {
    let scene = Scene::new();
    let loud = "\u{1b}]0;owned\u{7}\u{1b}[2J";
    scene.model.script([emit(loud), text(loud)]);
    scene.lk(["run", "-p", loud]).env("CLICOLOR_FORCE", "1").ok().says(r"\u{1b}[2J");

    for args in [&["show", "1"][..], &["logs", "1"], &["runs"], &["wait", "1"]] {
        let ran = scene.lk(args).env("CLICOLOR_FORCE", "1").ok();
        assert_lacks(&(ran.stdout + &ran.stderr), &["\u{1b}]0", "\u{1b}[2J", "\u{7}"]);
    }
}
