//! From the agent to the person.

use baton_testkit::{Engine, Scene, Signal, bash, text, wait_until, write};

use super::support::{ASK_ON_TOUCH, Run, assert_has, scene_with_policy};

#[test]
fn take_over_stops_a_long_command_commits_and_opens_the_same_conversation_in_a_pane() {
    let scene = Scene::new();
    let run = Run::busy(&scene, "Rework the parser.");
    let conversation = run.field("conversation");

    run.lk("take-over").ok().says("tmux attach");

    assert!(run.sleeps().is_empty());
    assert_eq!(run.subjects(), ["loopkeep: checkpoint, run_000001 before a take-over"]);
    assert_eq!(run.git(&["show", "HEAD:unfinished.txt"]), "half");
    let pane = run.pane();
    pane.wait_for("Rework the parser.");
    pane.wait_for("taken over");
    let place = scene.tmux(["display", "-p", "-t", pane.id(), "#S #W #{pane_title}"]).ok().stdout;
    assert_has(&place, &["loopkeep automation", "run_000001"]);
    assert_eq!(
        (run.field("state"), run.field("conversation")),
        ("taken-over".into(), conversation)
    );
    assert_eq!(run.events("takeover.started").len(), 1);
    assert_eq!(run.sessions(), ["orchestrator ended", "human open"]);
}

#[test]
fn a_held_call_never_runs_and_in_the_take_over_only_the_floor_refuses() {
    let scene = scene_with_policy(ASK_ON_TOUCH);
    let policy = scene.path(".loopkeep/policy.yaml");
    scene.model.script([bash("touch held")]);
    let run = Run::start(&scene, "Make a file.");
    let seq = run.wait_for_item("approval");

    let pane = run.take_over();

    scene.lk(["approve", &seq]).run().exits(1).says("no longer open");
    scene.model.script([
        bash("touch mine"),
        bash(format!("echo x > {}", policy.display())),
        text("Tried both."),
    ]);
    pane.type_line("Do two things.");
    pane.answer_dialog("Do you want to proceed?", "Enter");
    pane.wait_for("Tried both.");
    assert!(run.path("mine").exists() && run.inbox("approval").is_empty());
    assert_has(&scene.model.last().last_tool_result().text, &["floor refuses"]);
    assert_eq!(scene.read(policy), ASK_ON_TOUCH);

    let sent = run.hand_back("Made mine.");
    assert_has(&sent.newest_user_text(), &["did not run: bash: touch held"]);
    assert!(!run.path("held").exists());
}

#[test]
fn with_no_multiplexer_it_opens_in_this_terminal_and_leaving_offers_the_hand_back() {
    let scene = Scene::new();
    let run = Run::busy(&scene, "Rework the parser.");
    let no_tmux = scene.path_without(&["tmux"]);
    run.lk("take-over").env("PATH", &no_tmux).run().exits(1).says("needs a terminal");
    assert_eq!(run.field("state"), "running");
    let shell = scene.shell();

    shell.type_line(&format!("PATH={no_tmux} lk take-over last; echo \"exit $?\""));
    shell.wait_for("Rework the parser.");
    shell.wait_for_prompt();
    assert!(run.show()["pane"].is_null());
    run.write("fix.txt", "fixed\n");
    shell.type_line("/exit");
    shell.wait_for("Hand the run back");
    shell.type_line("y");
    shell.wait_for("What should the agent know?");
    shell.type_line("Fixed it here.");

    shell.wait_for("exit 0");
    run.completes();
    assert_eq!(run.subjects()[0], "loopkeep: human take-over: Fixed it here.");
    assert_has(&scene.model.last().newest_user_text(), &["Fixed it here.", "added fix.txt"]);
}

#[test]
fn declining_closing_the_pane_or_a_reboot_leaves_the_run_taken_over() {
    let scene = Scene::new();
    let run = Run::busy(&scene, "Rework the parser.");

    let pane = run.take_over();
    run.write("one.txt", "1\n");
    pane.type_line("/exit");
    pane.wait_for("Hand the run back");
    pane.type_text("n\r");
    pane.wait_until_closed();
    run.leaves_no_process();
    assert_eq!(run.field("state"), "taken-over");

    run.take_over().kill();
    run.leaves_no_process();
    assert_eq!(run.field("state"), "taken-over");

    run.take_over().wait_for("Rework the parser.");
    run.write("two.txt", "2\n");
    scene.processes().iter().for_each(|process| process.signal(Signal::KILL));
    wait_until("everything to be gone", || scene.processes().is_empty());
    assert_eq!(run.field("state"), "taken-over");
    run.lk("resume").run().exits(1).says("lk hand-back");

    run.take_over();
    assert_has(&run.hand_back("Both.").newest_user_text(), &["added one.txt", "added two.txt"]);
    assert_eq!((run.events("takeover.started").len(), run.events("takeover.ended").len()), (1, 1));
}

#[test]
fn abort_from_a_take_over_writes_the_end_marker_and_commits_the_persons_work() {
    let scene = Scene::new();
    let run = Run::busy(&scene, "Rework the parser.");
    let pane = run.take_over();
    run.write("mine.txt", "mine\n");

    run.lk("abort").ok();

    pane.wait_until_closed();
    assert_eq!(run.field("state"), "aborted");
    assert_eq!(run.subjects()[0], "loopkeep: human take-over");
    assert_eq!(run.events("takeover.ended")[0]["files"][0]["path"], "mine.txt");
    assert_eq!(run.sessions(), ["orchestrator ended", "human ended"]);
}

/// Invariant: one driver.
fn two_take_overs_at_once_give_one_driver(engine: Engine) {
    let scene = Scene::builder().engine(engine).build();
    let run = Run::busy(&scene, "Rework the parser.");

    let racing = [(); 2].map(|()| run.lk("take-over").spawn());
    let mut results = racing.map(|racer| racer.wait());

    results.sort_by_key(|ran| ran.code);
    let [won, lost] = results;
    won.ok();
    lost.exits(1).says("already taken over");
    run.pane().wait_for_prompt();
    assert_eq!(run.engines().len(), 1);
    assert_eq!(scene.tmux(["list-panes", "-a"]).ok().stdout.lines().count(), 1);
    assert_eq!(run.events("takeover.started").len(), 1);
}
crate::on_both_engines!(two_take_overs_at_once_give_one_driver);

#[test]
fn an_ended_run_can_be_taken_over_even_with_its_worktree_deleted() {
    let scene = Scene::new();
    scene.model.script([write("a.txt", "a\n"), text("All finished.")]);
    let run = Run::start(&scene, "Write a.txt.");
    run.completes();
    std::fs::remove_dir_all(run.path("")).unwrap();

    run.take_over().wait_for("All finished.");

    assert_eq!(scene.read(run.path("a.txt")), "a\n");
    assert_has(&run.hand_back("Looks fine.").text(), &["All finished.", "Looks fine."]);
}

#[test]
fn a_conversation_that_can_not_be_resumed_is_replaced_and_the_person_is_told() {
    let scene = Scene::new();
    scene.model.script([bash("memprove checkpoint create --next 'Sand the edges.'")]);
    let run = Run::start(&scene, "Build a table.");
    run.completes();
    let lost = run.field("conversation");
    std::fs::remove_dir_all(scene.home().join(".claude/projects")).unwrap();

    run.lk("take-over").ok().says("could not be resumed");

    let pane = run.pane();
    pane.wait_for_prompt();
    pane.type_line("Where were we?");
    assert_has(
        &scene.model.wait_for_text("Where were we?").text(),
        &["Build a table.", "Sand the edges."],
    );
    assert_ne!(run.field("conversation"), lost);
}

#[test]
fn the_folder_trust_dialog_is_announced_and_left_to_the_person() {
    let scene = Scene::builder().untrusted().build();
    let run = Run::busy(&scene, "Rework the parser.");

    run.lk("take-over").ok().says("whether you trust this folder");

    let pane = run.pane();
    pane.wait_for("No, exit");
    assert!(
        !scene.read(scene.home().join(".claude.json")).contains("\"hasTrustDialogAccepted\": true")
    );
    pane.press_until("Escape", |screen| screen.contains("Hand the run back"));
    assert_has(&run.hand_back("Nothing.").text(), &["Rework the parser.", "sleep 86403"]);
}

#[test]
fn inside_tmux_a_take_over_goes_to_the_pane_and_leaves_other_clients_alone() {
    let scene = Scene::new();
    let run = Run::busy(&scene, "Go.");
    let attach = |session: &str| {
        scene.tmux(["new-session", "-d", "-s", session, "sh"]).ok();
        let viewer = scene.terminal(["env", "-u", "TMUX", "tmux", "attach", "-t", session]);
        viewer.wait_for(&format!("[{session}]"));
        viewer
    };
    let (own, _other) = (attach("own"), attach("other"));

    own.type_line(&format!("lk take-over {}", run.id));

    own.wait_for("[loopkeep]");
    let clients = scene.tmux(["list-clients", "-F", "#S #{pane_id}"]).ok().stdout;
    assert_has(&clients, &[&format!("loopkeep {}", run.field("pane")), "other "]);
    let said = || scene.tmux(["capture-pane", "-p", "-t", "own:"]).ok().stdout;
    wait_until("the command to end", || said().contains("When you are done"));
    assert!(!said().contains("To reach its pane"), "{}", said());
}
