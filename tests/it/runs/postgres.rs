//! Runs whose Task is on a team's server.

use baton_testkit::{Postgres, Scene, SceneBuilder, Signal, bash, hang, text, wait_until};

use super::support::{Run, assert_has, assert_lacks};
use super::until::{CHECK, fix, project, task_state};

fn member(builder: SceneBuilder, server: &Postgres) -> Scene {
    builder.env("MEMPROVE_LEDGER_URL", server.url()).build()
}

fn alone(server: &Postgres) -> Scene {
    member(Scene::builder().file(".loopkeep/config.yaml", "ledger: { project: calc }\n"), server)
}

#[test]
fn two_homes_and_two_clones_hand_a_task_over_through_the_server_and_a_bare_remote() {
    let server = Postgres::new();
    let laptop =
        member(project().file(".loopkeep/config.yaml", "sync: { remote: origin }\n"), &server);
    let remote = laptop.root().join("remote.git");
    laptop.git(["clone", "-q", "--bare", "."]).arg(&remote).ok();
    laptop.git(["remote", "add", "origin"]).arg(&remote).ok();
    let runner = member(Scene::builder().plain(), &server);
    std::fs::remove_file(runner.path("README.md")).unwrap();
    runner.git(["clone", "-q", "--depth=1", &format!("file://{}", remote.display()), "."]).ok();
    let record = "echo half > notes.txt && memprove run -- grep -q half notes.txt && memprove checkpoint \
                  create --fact 'The notes are begun' --evidence last --next 'Fix the division.'";
    let (never, stopped) = text("Never said.").held();
    laptop.model.script([bash(record), never]);
    let first = Run::start(&laptop, "Rework the mean.");
    stopped.wait_until_reached();
    first.lk("abort").ok();
    first.leaves_no_process();
    runner.model.script([fix()]);

    runner.lk(["run", "--task", "1", "--until", CHECK]).ok();

    let pack = runner.model.requests()[0].text();
    assert_has(&pack, &["Rework the mean.", "Fix the division.", "verified]"]);
    assert_lacks(&pack, &["stale]"]);
    assert_eq!(task_state(&laptop), "completed");
    laptop.git(["config", "user.name", "Tester"]).ok();
    laptop.git(["config", "user.email", "tester@example.com"]).ok();
    laptop.lk(["land", "--task", "1"]).ok();
    laptop.sh(CHECK).ok();
    assert_eq!(laptop.read("notes.txt"), "half\n");
    let refs = laptop.git(["ls-remote", "--refs", "origin"]).ok().stdout;
    assert_eq!((refs.matches("refs/baton/").count(), refs.lines().count()), (2, 3));
}

#[test]
fn a_run_carries_on_without_the_server_and_its_keeper_catches_up() {
    let mut server = Postgres::new();
    let scene = alone(&server);
    let remote = scene.root().join("remote.git");
    scene.git(["init", "-q", "--bare"]).arg(&remote).ok();
    scene.git(["remote", "add", "origin"]).arg(&remote).ok();
    let (work, hold) = bash("echo x > work.txt; env; cat /proc/[0-9]*/environ").held();
    scene.model.script([work, bash("memprove checkpoint create --open lost")]);
    let run = Run::start(&scene, "Go.");
    hold.wait_until_reached();

    server.stop();
    hold.release();

    run.completes();
    assert!(scene.model.last().last_tool_result().is_error);
    assert_has(&run.notes(), &["once it can be reached"]);
    scene.lk(["run", "-p", "Another."]).run().exits(1);
    // Neither this keeper nor the next may put the Task into the local ledger.
    let keeper = run.keeper();
    keeper.signal(Signal::KILL);
    wait_until("the keeper to end", || !scene.processes().contains(&keeper));
    run.lk("resume")
        .args(["-p", "More."])
        .env_remove("MEMPROVE_LEDGER_URL")
        .run()
        .exits(1)
        .says("team's server");
    run.leaves_no_process();
    assert_eq!(
        scene.memprove(["task", "list", "--json"]).env_remove("MEMPROVE_LEDGER_URL").json(),
        baton_testkit::json!([])
    );
    run.show();
    server.start();
    run.leaves_no_process();
    assert_eq!(run.sessions(), ["orchestrator ended"]);
    assert_has(&scene.memprove(["pack", "--task", "1"]).ok().stdout, &["run_000001 completed"]);
    assert_lacks(&scene.model.last().text(), &[Postgres::PASSWORD]);
    scene
        .command("grep")
        .args(["-rl", "-D", "skip", Postgres::PASSWORD])
        .arg(scene.root())
        .run()
        .exits(1);
    assert_eq!(scene.git(["ls-remote", "origin"]).ok().stdout, "");
}

#[test]
fn a_keeper_that_finds_its_session_ended_from_elsewhere_pauses_its_run() {
    let server = Postgres::new();
    let (here, elsewhere) = (alone(&server), alone(&server));
    here.model.script([hang()]);
    let run = Run::start(&here, "Go.");

    let end = ["session", "end", "1", "--task", "1", "--abandoned", "--reason", "looks gone"];
    elsewhere.memprove(end).env("MEMPROVE_AGENT_NAME", "night-watch").ok();

    run.wait_for("state", "paused");
    assert_has(&run.field("reason"), &["night-watch"]);
    run.leaves_no_process();
}

#[test]
fn a_task_write_that_a_read_only_server_refuses_arrives_once_it_is_writable() {
    let server = Postgres::new();
    let set_read_only = |value: &str| {
        server.sql(&format!("ALTER SYSTEM SET default_transaction_read_only = {value}"));
        server.sql("SELECT pg_reload_conf()");
        wait_until("the setting", || server.sql("SHOW default_transaction_read_only") == value);
    };
    let scene = alone(&server);
    let (work, hold) = bash("echo x > work.txt").held();
    scene.model.script([work]);
    let run = Run::start(&scene, "Go.");
    hold.wait_until_reached();

    set_read_only("on");
    hold.release();
    run.completes();
    wait_until("a refused write", || server.log().contains("in a read-only transaction"));
    set_read_only("off");

    wait_until("the Session's end", || run.sessions() == ["orchestrator ended"]);
    assert_has(&scene.memprove(["pack", "--task", "1"]).ok().stdout, &["run_000001 completed"]);
    run.leaves_no_process();
}
