//! The daemon's life, and the runs that outlive it.

use std::fs;

use baton_testkit::{Scene, Signal, bash, hang, text, wait_until};

use super::support::*;
use crate::runs::support::{Run, assert_has, assert_lacks, edit_ledger};
use crate::runs::until;

#[test]
fn there_is_one_daemon_however_many_start_and_a_killed_one_leaves_nothing_in_the_way() {
    let scene = Scene::new();
    scene.lk(["daemon", "status"]).run().exits(1).says("lk daemon start");
    scene.lk(["daemon", "stop"]).ok().says("was not running");

    let starts: Vec<_> = (0..3).map(|_| scene.lk(["daemon", "start", "--json"]).spawn()).collect();
    let pids: Vec<_> =
        starts.into_iter().map(|start| start.wait().ok().json()["pid"].clone()).collect();

    wait_until("the others to leave", || daemons(&scene).len() == 1);
    assert!(pids.iter().all(|pid| *pid == daemons(&scene)[0].pid), "{pids:?}");
    scene.lk(["daemon", "start", "--foreground"]).run().exits(1).says("running already");
    kill(&scene);
    assert_eq!(scene.lk(["daemon", "status", "--json"]).run().exits(1).json()["running"], false);
    start(&scene);
    scene.lk(["daemon", "stop"]).ok().says("has stopped");
    assert!(daemons(&scene).is_empty());
}

#[test]
fn a_daemon_that_cannot_start_says_where_its_log_is() {
    let scene = Scene::new();
    scene.write(
        scene.state().join("ledger.db"),
        "not a database, but long enough to be read as one",
    );

    scene.lk(["daemon", "start"]).run().exits(1).says("daemon.log");

    assert_has(&log(&scene), &["could not open the ledger"]);
}

#[test]
fn the_unit_leaves_runs_alive_and_holds_no_key() {
    let scene = Scene::builder().env("ANTHROPIC_API_KEY", "dummy-secret").build();

    let unit = scene.lk(["daemon", "unit"]).env("CLAUDE_CONFIG_DIR", "/a b/100%").ok().stdout;

    let setting = "Environment=\"CLAUDE_CONFIG_DIR=/a b/100%%\"";
    assert_has(&unit, &["lk\" daemon start --foreground", "KillMode=process", setting]);
    assert_lacks(&unit, &["dummy-secret"]);
}

#[test]
fn upgrading_and_killing_the_daemon_disturbs_no_run() {
    let scene = watched(
        Scene::builder(),
        &[("job", &format!("{ON_COMMIT}\nx-loopkeep: {{ concurrency: {{ max: 2 }} }}"), "Work.")],
    );
    stop(&scene);
    let installed = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let install = || {
        for name in ["memprove", "lk"] {
            _ = fs::remove_file(installed.path().join(name));
            fs::hard_link(baton_testkit::tools::binaries().join(name), installed.path().join(name))
                .unwrap();
        }
    };
    install();
    scene.command(installed.path().join("lk")).args(["daemon", "start"]).ok();
    let (reply, hold) = bash("echo on > still.txt").held();
    scene.model.script([reply]);
    commit(&scene, "One");
    hold.wait_until_reached();
    let first = started(&scene, "job", 1);

    install();
    commit(&scene, "Two");
    started(&scene, "job", 2).completes();
    assert_has(&log(&scene), &["lk was replaced"]);
    kill(&scene);
    // The run holds neither the daemon's lock nor its socket.
    start(&scene);
    hold.release();

    first.completes();
    assert_eq!(first.git(&["show", "HEAD:still.txt"]), "on");
    assert_eq!(first.events("engine.started").len(), 1);
    assert_eq!(firings(&scene, "job").len(), 2);
}

/// Invariant: record, then act.
#[test]
fn a_kill_while_a_run_is_being_started_neither_doubles_nor_loses_it() {
    let scene = watched(Scene::builder(), &[("job", ON_COMMIT, "Work.")]);
    commit(&scene, "One");
    started(&scene, "job", 1).completes();
    kill(&scene);
    // The first got as far as its run, and the second did not.
    edit_ledger(&scene, r#"UPDATE firings SET open = 1, outcome = '{"outcome":"starting"}'"#);
    edit_ledger(
        &scene,
        "INSERT INTO firings SELECT 2, project, workflow, time_ms, cause, depth, open, outcome FROM firings",
    );

    start(&scene);

    assert_eq!(started(&scene, "job", 1).id, "run_000001");
    assert_eq!(started(&scene, "job", 2).id, "run_000002");
    assert_eq!(run_count(&scene), 2);
}

#[test]
fn after_a_reboot_only_the_runs_that_recover_by_themselves_go_on() {
    let scene = until::project().build();
    scene.model.respond(|_| hang());
    let at_work = |prompt: &str, options: &[&str]| {
        let run = Run::start_with(&scene, prompt, options);
        scene.model.wait_for_text(prompt);
        run
    };
    let checked = at_work("The checked one.", &["--until", until::CHECK]);
    let plain = at_work("The plain one.", &[]);
    let held = at_work("The held one.", &["--until", until::CHECK]);
    held.take_over();
    let processes = scene.processes();
    for signal in [Signal::STOP, Signal::KILL] {
        processes.iter().for_each(|process| process.signal(signal));
    }
    wait_until("the power to be off", || scene.processes().is_empty());
    scene.model.script([until::fix(), text("Fixed.")]);

    start(&scene);

    wait_until("the resumption", || log(&scene).contains("resumed run_000001"));
    checked.completes();
    stop(&scene);
    assert_eq!([plain.field("state"), held.field("state")], ["interrupted", "taken-over"]);
}

#[test]
fn a_keeper_that_dies_under_the_daemon_is_replaced_with_no_command_from_the_person() {
    let scene = until::project().build();
    start(&scene);
    scene.model.script([hang()]);
    let run = Run::start_with(&scene, "Fix it.", &["--until", until::CHECK]);
    scene.model.wait_for_text("Fix it.");
    scene.model.script([until::fix(), text("Fixed.")]);

    run.keeper().signal(Signal::KILL);

    wait_until("the resumption", || log(&scene).contains("resumed run_000001"));
    run.completes();
    assert_eq!(run.events("keeper.lost").len(), 1);
}

#[test]
fn an_attended_workflow_opens_a_pane_that_outlives_the_daemon() {
    let front = format!("{ON_COMMIT}\nx-loopkeep: {{ execution_mode: attended }}");
    let scene = watched(Scene::builder(), &[("pair", &front, "Let us look.")]);

    commit(&scene, "One");

    let run = started(&scene, "pair", 1);
    run.wait_for("turn", "person");
    stop(&scene);
    run.pane().wait_for_prompt();
    run.pane().type_line("Still there?");
    scene.model.wait_for_text("Still there?");
}
