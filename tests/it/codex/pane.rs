//! Codex in a terminal: take-over, hand-back, attended runs and adoption.

use std::fs::OpenOptions;
use std::io::Write;

use baton_testkit::{
    Engine, Model, Reply, Request, Scene, SceneBuilder, Signal, Terminal, bash, emit, error, hang,
    javascript, json, loopkeep, text, tool, wait_until, write,
};

use crate::runs::support::{ASK_ON_TOUCH, Run, assert_has, assert_lacks};

const FULL_ACCESS: &str = "approval_policy = \"never\"\nsandbox_mode = \"danger-full-access\"\n";

fn project(engine: Engine) -> SceneBuilder {
    Scene::builder().engine(engine).file(".loopkeep/policy.yaml", ASK_ON_TOUCH)
}

/// Adds top-level settings to the person's own config.
fn set(scene: &Scene, settings: &str) {
    scene.write(scene.codex_config(), settings.to_owned() + &scene.read(scene.codex_config()));
}

/// The sandbox that the model was last told of.
fn sandbox(request: &Request) -> String {
    let text = request.text();
    let (_, rest) = text.rsplit_once("`sandbox_mode` is `").expect("Codex names its sandbox");
    rest.split('`').next().unwrap().to_owned()
}

/// Started with these replies, and at the person's first turn.
#[track_caller]
fn attend(scene: &Scene, replies: impl IntoIterator<Item = Reply>) -> (Run<'_>, Terminal<'_>) {
    scene.model.script(replies.into_iter().chain([text("Over to you.")]));
    let run = Run::start_with(scene, "Begin.", &["--attended"]);
    let pane = run.pane();
    pane.wait_for("Over to you.");
    run.wait_for("turn", "person");
    (run, pane)
}

/// Types a line, and waits for the end of the turn in which the model gives these replies.
#[track_caller]
fn say(scene: &Scene, pane: &Terminal<'_>, line: &str, replies: impl IntoIterator<Item = Reply>) {
    let last = format!("Answered: {line}");
    scene.model.script(replies.into_iter().chain([text(&last)]));
    // Codex drops keys until it has opened the conversation, and then names the model.
    pane.wait_for("GPT-");
    pane.type_line(line);
    pane.press_until("Enter", |screen| screen.contains(&last));
    pane.wait_for_prompt();
}

fn take_over_and_hand_back(engine: Engine) {
    let scene = project(engine).build();
    let config = scene.read(scene.codex_config());
    let run = Run::busy(&scene, "Tidy up.");
    let conversation = run.field("conversation");

    let pane = run.take_over();
    assert!(run.sleeps().is_empty());
    say(&scene, &pane, "Never use tabs.", []);
    assert_eq!(sandbox(&scene.model.last()), "workspace-write");
    assert_lacks(&scene.model.last().newest_user_text(), &["Approval policy is currently never"]);
    run.write("mine.txt", "by hand\n");
    scene.model.script([bash("echo after > after.txt")]);
    let sent = run.hand_back("Added a file.");

    assert_has(&sent.text(), &["Tidy up.", "Never use tabs.", "Added a file.", "- added mine.txt"]);
    assert_eq!(run.git(&["show", "HEAD:after.txt"]), "after");
    assert_eq!(run.field("conversation"), conversation);
    // Codex's interface keeps notes of its own there.
    let now = scene.read(scene.codex_config());
    assert_eq!(now.split("\n[tui").next().unwrap(), config);
    assert_lacks(&now, &["hooks", &run.field("workdir")]);
    run.leaves_no_process();
}

#[test]
fn a_take_over_has_the_default_sandbox_and_the_agent_goes_on_after_it() {
    take_over_and_hand_back(Engine::Codex);
}

#[test]
fn a_take_over_works_with_direct_calls() {
    take_over_and_hand_back(Engine::CodexDirect);
}

#[test]
fn in_a_take_over_policy_steps_aside_and_the_floor_stays() {
    let scene = project(Engine::Codex).build();
    set(&scene, FULL_ACCESS);
    let run = Run::busy(&scene, "Tidy up.");
    let (pane, policy) = (run.take_over(), scene.path(".loopkeep/policy.yaml"));

    say(&scene, &pane, "Do two things.", [bash("touch mine"), write(&policy, "rules: []\n")]);

    assert!(run.path("mine").exists());
    assert_has(&scene.model.last().last_tool_result().text, &["floor refuses"]);
    assert_eq!(scene.read(policy), ASK_ON_TOUCH);
}

#[test]
fn the_agent_goes_on_in_the_conversation_that_the_person_last_spoke_in() {
    let scene = project(Engine::Codex).build();
    set(&scene, "sandbox_mode = \"read-only\"\n");
    let run = Run::busy(&scene, "Tidy up.");
    let (first, pane) = (run.field("conversation"), run.take_over());
    say(&scene, &pane, "In the first.", []);
    assert_eq!(sandbox(&scene.model.last()), "read-only");

    pane.type_line("/new");
    pane.answer_dialog("Use current Git worktree", "Enter");
    pane.wait_for_screen("a new conversation", |screen| !screen.contains("In the first."));
    say(&scene, &pane, "In the second.", []);
    let second = run.field("conversation");
    assert_ne!(second, first);
    assert_lacks(&scene.model.last().text(), &["Tidy up."]);

    pane.type_line(&format!("/resume {first}"));
    pane.wait_for_screen("the first conversation", |screen| !screen.contains("In the second."));
    say(&scene, &pane, "Back again.", []);
    assert_eq!(run.field("conversation"), first);

    pane.type_line(&format!("/resume {second}"));
    pane.wait_for_screen("the second conversation", |screen| !screen.contains("Back again."));
    say(&scene, &pane, "Stay here.", []);
    let sent = run.hand_back("Carry on.");
    assert_has(&sent.text(), &["In the second.", "Tidy up.", "Carry on.", "The current UTC time"]);
    assert_lacks(&sent.text(), &["Back again."]);
}

#[test]
fn a_prompt_in_a_worktree_of_codexs_own_is_refused() {
    let scene = project(Engine::Codex).build();
    let (run, pane) = attend(&scene, []);
    let conversation = run.field("conversation");

    pane.type_line("/new");
    pane.answer_dialog("Create new Git worktree", "2");
    pane.wait_for_screen("a new conversation", |screen| !screen.contains("Over to you."));
    pane.wait_for("GPT-");
    pane.type_line("Work here.");

    pane.press_until("Enter", |screen| screen.contains("This pane belongs to the run"));
    assert_eq!((scene.model.requests().len(), run.field("conversation")), (1, conversation));
    run.wait_for("turn", "person");
}

#[test]
fn the_question_of_trust_is_left_to_the_person() {
    let scene = project(Engine::Codex).untrusted().build();
    let run = Run::busy(&scene, "Tidy up.");

    run.lk("take-over").ok().says("whether you trust this folder");

    run.pane().wait_for("Trust");
    assert_lacks(&scene.read(scene.codex_config()), &["trust_level"]);
}

fn held_calls_wait_in_the_inbox(engine: Engine) {
    let scene = project(engine).build();
    set(&scene, "developer_instructions = \"Mind the tabs.\"\n");
    let (run, pane) = attend(&scene, [write("a.txt", "a\n")]);
    let first = &scene.model.requests()[0];
    assert_has(&first.text(), &["Mind the tabs.", "You are the agent of", "The current UTC time"]);
    scene.model.script([bash("touch yes"), bash("touch no"), text("Tried both.")]);

    pane.type_line("Touch things.");
    let seq = run.wait_for_item("approval");
    assert!(!run.path("yes").exists());
    scene.lk(["approve", &seq]).ok();
    wait_until("the approved call", || run.path("yes").exists());
    scene.lk(["deny", &run.wait_for_item("approval")]).ok();
    pane.wait_for("Tried both.");
    run.wait_for("turn", "person");

    assert!(!run.path("no").exists());
    assert_has(&scene.model.last().last_tool_result().text, &["denied this call"]);
    let results: Vec<_> = run.events("tool.finished").iter().map(|it| it["ok"].clone()).collect();
    assert_eq!(results, [true, true, false]);
    run.lk("abort").ok();
    assert_eq!(run.show()["usage"]["tokens"], 5 * (Model::INPUT_TOKENS + Model::OUTPUT_TOKENS));
    pane.wait_until_closed();
    run.leaves_no_process();
}

#[test]
fn an_attended_scripts_calls_wait_in_the_inbox() {
    held_calls_wait_in_the_inbox(Engine::Codex);
}

#[test]
fn attended_direct_calls_wait_in_the_inbox() {
    held_calls_wait_in_the_inbox(Engine::CodexDirect);
}

#[test]
fn it_is_the_persons_turn_after_escape_an_error_and_their_own_command() {
    let scene = project(Engine::Codex).build();
    let (run, pane) = attend(&scene, []);

    scene.model.script([bash("touch never")]);
    pane.type_line("Touch it.");
    run.wait_for_item("approval");
    pane.keys(["Escape"]);
    run.wait_for("turn", "person");
    wait_until("the item to be withdrawn", || run.inbox("approval").is_empty());

    let (failure, hold) = error(400, "No good.").held();
    scene.model.script([failure]);
    pane.type_line("Try again.");
    hold.wait_until_reached();
    run.wait_for("turn", "agent");
    hold.release();
    run.wait_for("turn", "person");

    pane.type_line("!touch typed");
    wait_until("the person's command", || run.path("typed").exists());
    say(&scene, &pane, "And now.", []);
    assert_eq!(run.wait_for("turn", "person")["state"], "running");
    assert!(!run.path("never").exists() && run.events("gate.failed").is_empty());
}

#[test]
fn only_a_turn_that_the_person_typed_can_end_the_run() {
    let scene = project(Engine::Codex).build();
    let end_run = || loopkeep("end_run", json!({}));
    let task = json!({ "task_name": "count", "message": "COUNT it", "fork_turns": "none" });
    scene.model.script_for("COUNT", [bash("echo sub > sub.txt"), end_run(), text("Counted.")]);
    let (run, pane) = attend(
        &scene,
        [tool("collaboration__spawn_agent", task), write("work.txt", "unsaved\n"), end_run()],
    );
    assert_eq!((run.field("state"), scene.model.unused()), ("running".into(), 0));
    assert!(run.events("tool.called").iter().any(|call| call["subagent"].is_string()));

    scene.model.script([end_run(), text("Goodbye.")]);
    pane.type_line("We are done, end the run.");
    run.completes();

    assert_eq!(run.git(&["show", "HEAD:work.txt", "HEAD:sub.txt"]), "unsaved\nsub");
    assert_eq!(run.events("agent.said").last().unwrap()["text"], "Goodbye.");
    pane.wait_until_closed();
    run.leaves_no_process();
}

#[test]
fn the_agent_cannot_start_or_prompt_other_conversations() {
    let scene = project(Engine::Codex).build();
    let list = javascript("text(ALL_TOOLS.map(tool => tool.name).join(' '))");

    let (run, _pane) = attend(&scene, [list, tool("codex_tui__list_threads", json!({}))]);

    let offered = &scene.model.last().tool_results()[0].text;
    assert_has(offered, &["exec_command"]);
    assert_lacks(offered, &["create_thread", "fork_thread", "to_thread", "create_worktree"]);
    assert_eq!(run.events("tool.called").len(), 1);
}

#[test]
fn another_hook_that_could_rewrite_a_call_is_named() {
    let scene = project(Engine::Codex).build();
    let hooks = json!({ "PreToolUse": [{ "hooks": [{ "type": "command", "command": "true" }] }] });
    scene.write(scene.home().join(".codex/hooks.json"), json!({ "hooks": hooks }).to_string());
    super::setup::trust_hooks(&scene);

    let (run, _pane) = attend(&scene, []);

    assert_has(&run.notes(), &[".codex/hooks.json could change a call"]);
}

#[test]
fn leaving_completes_a_run_that_has_a_deliverable() {
    let scene = project(Engine::Codex).build();
    let (run, pane) = attend(&scene, [emit("It works.")]);

    pane.type_line("/exit");

    run.completes();
    run.leaves_no_process();
}

#[test]
fn a_closed_pane_interrupts_the_run_and_resume_opens_it_again() {
    let scene = project(Engine::Codex).build();
    let (run, pane) = attend(&scene, [write("work.txt", "unsaved\n")]);

    pane.kill();
    run.wait_for("state", "interrupted");
    assert_eq!(run.git(&["show", "HEAD:work.txt"]), "unsaved");
    run.leaves_no_process();

    run.lk("resume").ok();
    let pane = run.pane();
    pane.wait_for("Over to you.");
    run.wait_for("turn", "person");
    say(&scene, &pane, "Use spaces.", []);
    assert_has(&scene.model.last().text(), &["Over to you."]);

    run.lk("take-over").ok();
    let sent = scene.model.requests().len();
    run.write("mine.txt", "by hand\n");
    run.lk("hand-back").args(["--summary", "Added a file."]).ok();
    assert_has(&scene.model.wait_for_text("Added a file.").text(), &["- added mine.txt"]);
    assert_eq!(sandbox(&scene.model.requests()[sent]), "danger-full-access");
}

#[test]
fn a_released_pane_does_not_keep_the_runs_full_access() {
    let scene = project(Engine::Codex).build();
    scene.configure("attended: { idle_timeout: 2s }\n");
    let (run, pane) = attend(&scene, []);
    run.wait_for("state", "interrupted");
    say(&scene, &pane, "Write one.", [write("mine", "x\n")]);
    let keeper = run.keeper();
    keeper.signal(Signal::KILL);
    let is_new = |pid: u64| pid != u64::from(keeper.pid);
    wait_until("a new keeper", || run.show()["keeper_pid"].as_u64().is_some_and(is_new));

    say(&scene, &pane, "Write it.", [write("mine", "x\n")]);
    assert_has(&scene.model.last().last_tool_result().text, &["/permissions", "lk take-over"]);
    assert!(!run.path("mine").exists());

    run.lk("take-over").ok();
    let pane = run.pane();
    pane.wait_for_screen("the person's own settings", |screen| !screen.contains("YOLO"));
    pane.wait_for_prompt();
    say(&scene, &pane, "And now.", []);
    assert_eq!(sandbox(&scene.model.last()), "workspace-write");
}

#[test]
fn a_finished_runs_pane_is_the_persons() {
    let scene = project(Engine::Codex).build();
    set(&scene, FULL_ACCESS);
    let (run, pane) = attend(&scene, [emit("It works.")]);

    run.lk("finish").ok();
    say(&scene, &pane, "Touch it.", [bash("touch mine")]);

    assert_eq!(run.field("state"), "completed");
    assert!(run.path("mine").exists());
}

#[test]
fn without_its_keeper_a_pane_runs_no_call_until_the_run_is_resumed() {
    let scene = project(Engine::Codex).build();
    let (run, pane) = attend(&scene, []);
    let keeper = run.keeper();

    keeper.signal(Signal::KILL);
    say(&scene, &pane, "Write it.", [write("early", "x\n")]);
    assert_has(&scene.model.last().last_tool_result().text, &["lk resume"]);

    run.lk("resume").ok();
    // An idle Codex can't show its gate to the new keeper, which starts it again.
    wait_until("Codex to start again", || run.events("engine.started").len() == 2);
    wait_until("it to open", || !scene.processes_with("codex resume").is_empty());
    run.pane().wait_for("Answered: Write it.");
    run.wait_for("turn", "person");
    say(&scene, &run.pane(), "Go on.", [write("late", "x\n")]);
    assert!(run.path("late").exists() && !run.path("early").exists());
}

#[test]
fn a_prompt_that_looks_like_a_command_stays_text() {
    let scene = project(Engine::Codex).build();
    scene.model.script([hang()]);

    let run = Run::start_with(&scene, "!touch sneaked", &["--attended"]);

    scene.model.wait_for_text("!touch sneaked");
    assert!(!run.path("sneaked").exists());
}

#[test]
fn no_agent_starts_in_a_codex_that_would_skip_the_gate() {
    let scene = project(Engine::Codex).build();
    let real = baton_testkit::tools::codex();
    let wrapper = format!("#!/bin/sh\nexec '{}' \"$@\" -c features.hooks=false\n", real.display());
    scene.write_executable(scene.bin().join("codex"), &wrapper);

    scene.lk(["run", "--attended", "-p", "Begin."]).run().exits(1).says("Baton's PreToolUse hook");

    assert!(scene.model.requests().is_empty());
}

#[test]
fn settings_that_codex_refuses_are_named_before_a_pane_opens() {
    let scene = project(Engine::Codex).build();
    let mut config = OpenOptions::new().append(true).open(scene.codex_config()).unwrap();
    config.write_all(b"[broken\n").unwrap();

    scene.lk(["run", "--attended", "-p", "Begin."]).run().exits(1).says("config.toml");
}

#[test]
fn an_attended_run_switches_to_codex_and_back_in_its_pane() {
    let scene = project(Engine::Claude).both_engines().build();
    let (run, pane) = attend(&scene, [write("half.txt", "half\n")]);
    scene.model.script([text("Noted.")]);
    pane.type_line("Leave the README alone.");
    pane.wait_for("Noted.");
    scene.model.script([write("rest.txt", "rest\n"), text("Codex has finished.")]);

    run.lk("switch").args(["--engine", "codex"]).ok();
    pane.wait_for("Codex has finished.");
    run.wait_for("turn", "person");
    assert!(scene.model.last().is_codex());
    assert_has(&scene.model.last().first_user_text(), &["Begin.", "half.txt"]);
    assert_has(&scene.model.last().text(), &["Leave the README alone."]);
    say(&scene, &pane, "Keep the names.", []);

    run.lk("switch").args(["--engine", "claude"]).ok();
    let back = scene.model.wait_for("the way back", |it| !it.is_codex() && it.contains("rest.txt"));
    assert_has(&back.text(), &["Over to you.", "> Keep the names."]);
}

fn adopt(options: &[&str]) {
    let scene = project(Engine::Codex).build();
    scene.lk(["adopt"]).run().exits(1).says("no conversation");
    scene.model.script([text("The division looks wrong."), bash("pwd > where.txt"), text("Over.")]);
    scene.codex(["exec", "Why does the mean fail?"]).ok();
    let own = scene.model.last().body["client_metadata"]["thread_id"].as_str().unwrap().to_owned();
    scene.write("notes.txt", "mine\n");

    scene.lk(["adopt", "--detach", "-p", "Fix it."]).args(options).ok().says(&own);

    let run = Run { scene: &scene, id: "1".into() };
    wait_until("the agent's last words", || !run.events("agent.said").is_empty());
    let told = ["The division looks wrong.", "Fix it.", "You are the agent of", "The current UTC"];
    assert_has(&scene.model.last().text(), &told);
    assert_eq!(scene.read(run.path("where.txt")).trim_end(), run.field("workdir"));
    assert_eq!(scene.read(run.path("notes.txt")), "mine\n");
    assert_ne!(run.field("conversation"), own);
    scene.codex(["exec", "resume", &own, "Still mine?"]).ok();
    assert_lacks(&scene.model.last().text(), &["Fix it."]);
}

#[test]
fn adopt_continues_a_fork_of_the_conversation() {
    adopt(&[]);
}

#[test]
fn adopt_continues_a_fork_in_a_pane() {
    adopt(&["--attended"]);
}
