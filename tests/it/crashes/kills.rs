//! Processes that die without warning.

use std::path::PathBuf;

use baton_testkit::{Engine, Process, Scene, Signal, bash, tools, wait_until};

use crate::runs::support::{ASK_ON_TOUCH, Run, assert_has, long_command};

/// Kills some processes in the middle of a long command, with the sandbox and without.
fn check(engine: Engine, victims: fn(&Run<'_>) -> Vec<Process>, reason: &str, first_session: &str) {
    for sandboxed in [true, false].into_iter().skip(tools::is_portable().into()) {
        let scene = Scene::builder().engine(engine).build();
        if !sandboxed {
            scene.unlink("bwrap");
        }
        let run = Run::busy(&scene, "Take your time.");
        assert_eq!(run.field("floor"), if sandboxed { "kernel" } else { "gate" });
        let conversation = run.field("conversation");
        // The client writes its transcript a moment after the fact.
        let projects = scene.home().join(if engine.is_codex() {
            ".codex/sessions"
        } else {
            ".claude/projects"
        });
        wait_until("the transcript", || {
            scene.command("grep").args(["-rq", "sleep 86403"]).arg(&projects).run().code == 0
        });
        scene.model.script([bash("touch too-late")]);

        let victims = victims(&run);
        assert!(!victims.is_empty());
        victims.iter().for_each(|victim| victim.signal(Signal::KILL));

        run.lk("wait").run().exits(1).says("interrupted").says(reason);
        run.leaves_no_process();
        assert!(!run.path("too-late").exists());
        assert_eq!(run.git(&["show", "HEAD:unfinished.txt"]), "half");
        assert_eq!(run.sessions(), [first_session]);
        scene.model.clear_script();
        run.lk("resume").ok();
        run.completes();
        assert_has(
            &scene.model.last().text(),
            &["Take your time.", "sleep 86403", "was interrupted"],
        );
        assert!(!scene.model.last().contains("had saved this"));
        assert_eq!(run.field("conversation"), conversation);
    }
}

/// Invariant: one writer.
fn a_killed_keeper_leaves_an_interrupted_run_that_resumes(engine: Engine) {
    check(engine, |run| vec![run.keeper()], "its keeper died", "orchestrator abandoned");
}
crate::on_both_engines!(a_killed_keeper_leaves_an_interrupted_run_that_resumes);

fn a_killed_engine_leaves_an_interrupted_run_that_resumes(engine: Engine) {
    check(engine, |run| run.engines(), "cut off", "orchestrator ended");
}
crate::on_both_engines!(a_killed_engine_leaves_an_interrupted_run_that_resumes);

#[test]
fn a_killed_launcher_leaves_an_interrupted_run_that_resumes() {
    check(
        Engine::Claude,
        |run| run.scene.processes_with("__launch --run"),
        "launcher died",
        "orchestrator ended",
    );
}

#[test]
fn the_next_command_ends_what_was_left_when_all_of_baton_was_killed() {
    let batons = |run: &Run<'_>| {
        let all: Vec<_> = run
            .scene
            .processes()
            .into_iter()
            .filter(|p| {
                p.name() != "bwrap" && p.argv.iter().any(|a| a == "__launch" || a == "__keep")
            })
            .collect();
        all.iter().for_each(|process| process.signal(Signal::STOP));
        all
    };
    check(Engine::Claude, batons, "its keeper died", "orchestrator abandoned");
}

/// The client saves its conversation a moment after the model has answered.
#[test]
fn what_a_killed_agent_had_read_and_not_yet_saved_is_told_again() {
    for options in [&[][..], &["--attended"]] {
        let scene = Scene::new();
        scene.model.script([long_command()]);
        let run = Run::start_with(&scene, "Say \"when\" —\n\tthen\\ go.", options);
        run.wait_for_long_command();
        run.take_over();
        run.write("mine.txt", "mine\n");
        let find = format!("find ~/.claude/projects -name {}.jsonl", run.field("conversation"));
        let transcript = scene.sh(&find).ok().stdout.trim().to_owned();
        let saved = || std::fs::read_to_string(&transcript).unwrap();
        // Kills the engine once it has saved `text`, and resumes. Unless `has_keeper`, the transcript
        // is first cut off before that text, as an earlier kill would have left it.
        let kill = |text: &str, has_keeper: bool| {
            run.wait_for_long_command();
            wait_until("the transcript", || saved().contains(text));
            let keeper = run.keeper();
            keeper.signal(Signal::STOP);
            run.engines().iter().for_each(|engine| engine.signal(Signal::KILL));
            wait_until("the engine's end", || run.engines().is_empty() && run.sleeps().is_empty());
            let all = saved();
            let rows =
                all.split_inclusive('\n').take_while(|row| has_keeper || !row.contains(text));
            scene.write(&transcript, rows.collect::<String>());
            keeper.signal(Signal::CONT);
            run.wait_for("state", "interrupted");
            scene.model.script([long_command()]);
            run.lk("resume").ok();
            run.wait_for_long_command();
            scene.model.last().text()
        };

        scene.model.script([long_command()]);
        run.lk("hand-back").args(["--summary", "A \"quoted\" café."]).ok();
        let sent = kill("added mine.txt", false);
        assert_has(&sent, &["had saved this note", "A \"quoted\" café.", "added mine.txt"]);

        let sent = kill("added mine.txt", true);
        assert_eq!(sent.matches("added mine.txt").count(), 1, "{sent}");
    }
}

/// Invariant: silence never allows.
fn a_call_that_was_held_when_the_keeper_died_never_runs(engine: Engine) {
    let scene = Scene::builder().engine(engine).file(".loopkeep/policy.yaml", ASK_ON_TOUCH).build();
    scene.model.script([bash("touch held"), bash("echo x > next")]);
    let run = Run::start(&scene, "Make a file.");
    let seq = run.wait_for_item("approval");

    run.keeper().signal(Signal::KILL);

    run.leaves_no_process();
    scene.lk(["approve", &seq]).run().exits(1).says("no longer open");
    assert_eq!(run.field("state"), "interrupted");
    assert!(!run.path("held").exists() && !run.path("next").exists());
}
crate::on_both_engines!(a_call_that_was_held_when_the_keeper_died_never_runs);

/// Holds the next checkpoint after its commit is made, and before that is recorded. The file that
/// this gives is there for as long as it holds.
fn hold_next_checkpoint(scene: &Scene) -> PathBuf {
    let (armed, reached) = (scene.root().join("armed"), scene.root().join("reached"));
    let git = baton_testkit::tools::system("git");
    let wrapper = scene.root().join("slow-git");
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in *read-tree*) mv {armed:?} {reached:?} 2>/dev/null && \
         while [ -e {reached:?} ]; do sleep 0.1; done;; esac\nexec {git:?} \"$@\"\n"
    );
    scene.write_executable(&wrapper, &script);
    scene.link("git", &wrapper);
    scene.write(&armed, "");
    reached
}

/// Invariant: record, then act.
fn a_hand_back_whose_keeper_dies_half_way_is_finished_once(engine: Engine) {
    let scene = Scene::builder().engine(engine).build();
    let run = Run::busy(&scene, "Go.");
    run.take_over();
    run.write("mine.txt", "mine\n");
    let (keeper, reached) = (run.keeper(), hold_next_checkpoint(&scene));

    let handing = run.lk("hand-back").args(["--summary", "Once only."]).spawn();
    wait_until("the commit", || reached.exists());
    keeper.signal(Signal::KILL);

    handing.wait().exits(1).says("ended before it answered");
    run.completes();
    assert_eq!(run.subjects().iter().filter(|subject| subject.contains("Once only.")).count(), 1);
    assert_eq!(run.events("takeover.ended").len(), 1);
    assert_eq!(scene.model.last().text().matches("added mine.txt").count(), 1);
}
crate::on_both_engines!(a_hand_back_whose_keeper_dies_half_way_is_finished_once);

#[test]
fn a_hand_back_whose_saving_is_slow_and_then_killed_says_so_and_can_be_repeated() {
    for (sandboxed, saver, message) in [
        (true, "__save", "could not save the files"),
        (false, "read-tree", "`git read-tree` failed"),
    ] {
        let scene = Scene::new();
        if !sandboxed {
            scene.unlink("bwrap");
        }
        let run = Run::busy(&scene, "Go.");
        run.take_over();
        run.write("mine.txt", "mine\n");
        let reached = hold_next_checkpoint(&scene);

        let handing = run.lk("hand-back").spawn();
        wait_until("the commit", || reached.exists());
        handing.wait_for("Still saving the work");
        let saves = |p: &&Process| p.name() != "bwrap" && p.argv.iter().any(|word| word == saver);
        scene.processes().iter().find(saves).unwrap().signal(Signal::KILL);
        handing.wait().exits(1).says(message);
        std::fs::remove_file(reached).unwrap();
        wait_until("git to end", || scene.processes_with("read-tree").is_empty());

        assert_eq!(run.field("state"), "taken-over");
        assert_has(&run.hand_back("Again.").text(), &["added mine.txt"]);
    }
}

#[test]
fn a_take_overs_pane_outlives_its_keeper() {
    let scene = Scene::new();
    let run = Run::busy(&scene, "Go.");
    let pane = run.take_over();
    let engine = run.engines();

    run.keeper().signal(Signal::KILL);
    pane.wait_for("can bring it back");

    assert_eq!(run.field("state"), "taken-over");
    pane.wait_for("taken over");
    assert_eq!(run.engines(), engine);
    run.hand_back("Still here.");
    pane.wait_until_closed();
}

/// Invariant: ended means ended.
fn a_run_whose_session_somebody_ended_can_not_write_in_it(engine: Engine) {
    let scene = Scene::builder().engine(engine).build();
    let (write, hold) = bash("memprove checkpoint create --open late").held();
    scene.model.script([write, baton_testkit::hang()]);
    let run = Run::start(&scene, "Go.");
    hold.wait_until_reached();

    let end = ["session", "end", "1", "--task", "1", "--abandoned", "--reason", "looks gone"];
    scene.memprove(end).env("MEMPROVE_AGENT_NAME", "night-watch").ok();
    hold.release();

    run.wait_for("state", "paused");
    assert_has(&run.field("reason"), &["night-watch"]);
    let pack = scene.memprove(["pack", "--json", "--task", "1"]).json();
    assert_eq!(pack["statements"], baton_testkit::json!([]));
}
crate::on_both_engines!(a_run_whose_session_somebody_ended_can_not_write_in_it);
