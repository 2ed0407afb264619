//! A Task changes machines.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use baton_testkit::{Postgres, Ran, Scene, bash, text, wait_for, wait_until};

use super::support::{has_local_ledger, machine};
use crate::tasks::{by, column};

#[test]
fn another_machine_takes_over_and_is_told_while_the_work_is_not_there() {
    let postgres = Postgres::new();
    let (first, second) = (machine(&postgres.url()), machine(&postgres.url()));
    first.write("dates.rs", "parse");
    for line in
        ["begin --new-task Dates", "run -- true", "checkpoint create --fact works --evidence last"]
    {
        by(&first, "a", line).ok();
    }
    let absent = "may not be in this clone";
    by(&second, "b", "pack --task 1").ok().says(absent).says("[stale]");
    second.write("dates.rs", "parse");
    assert!(!by(&second, "b", "pack --task 1").ok().says("[verified]").stdout.contains(absent));
    first.write("dates.rs", "parse more");
    assert!(!by(&first, "a", "pack").ok().says("[stale]").stdout.contains(absent));

    by(&second, "b", "begin --task 1 --takeover --previous-run-gone").ok().says("Ended Session 1");
    by(&first, "a", "decide late").run().exits(1).says("abandoned by agent「b」");
    assert!(!has_local_ledger(&first) && !has_local_ledger(&second));
}

#[test]
fn two_runners_with_the_same_paths_are_two_clients() {
    let postgres = Postgres::new();
    let scene = machine(&postgres.url());
    let on = |runner: &str, line: &str| {
        scene.memprove(line.split(' ')).env("XDG_STATE_HOME", scene.root().join(runner))
    };
    on("one", "begin --new-task Dates").ok();
    on("two", "decide mine").run().exits(1).says("you hold no Session");
    on("two", "begin").ok().says("Began Session 2");
    on("one", "decide mine").ok().says("from Session 1");
}

#[test]
fn a_sessions_age_is_measured_by_the_servers_clock() {
    let postgres = Postgres::new();
    let scene = machine(&postgres.url());
    by(&scene, "a", "task list").ok();
    // To this server, every runner's clock is years ahead.
    let set_clock = |minutes: i64| {
        let time = 1_000_000_000_000 + minutes * 60_000;
        postgres.sql(&format!(
            "CREATE OR REPLACE FUNCTION baton.now_ms() RETURNS bigint LANGUAGE sql AS 'SELECT {time}'"
        ))
    };
    set_clock(0);
    by(&scene, "a", "begin --new-task Dates").ok();
    set_clock(14);
    by(&scene, "b", "pack").ok().says("The current UTC time is 2001-09-09T02:00:40Z");
    by(&scene, "b", "begin --takeover").ok().says("Left Session 1 open");
    set_clock(16);
    by(&scene, "c", "begin --takeover").ok().says("Ended Session 1").says("Left Session 2 open");
}

/// Runs a command until the server has answered it.
fn answered(scene: &Scene, agent: &str, line: &str, away: &AtomicUsize) -> Ran {
    wait_for("the server", || {
        let ran = by(scene, agent, line).run();
        let is_away = ran.stderr.contains("is unreachable");
        away.fetch_add(is_away.into(), SeqCst);
        (!is_away || ran.stderr.contains("may have recorded")).then_some(ran)
    })
}

/// Invariant: record, then act.
#[test]
fn racing_clients_end_the_old_session_once_and_lose_nothing_across_a_restart() {
    let mut postgres = Postgres::new();
    let scene = &machine(&postgres.url());
    by(scene, "old", "begin --new-task Dates").ok();
    postgres.sql(
        "CREATE OR REPLACE FUNCTION baton.now_ms() RETURNS bigint LANGUAGE sql
         AS 'SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint + 3600000'",
    );

    let (begun, away) = (&AtomicUsize::new(0), &AtomicUsize::new(0));
    let race = |agent: String| {
        let mut began = answered(scene, &agent, "begin --task 1 --takeover", away);
        while began.code != 0 && !began.stderr.contains("already holds") {
            assert!(began.stderr.contains("may have recorded"), "{}", began.stderr);
            began = answered(scene, &agent, "begin --task 1 --takeover", away);
        }
        begun.fetch_add(1, SeqCst);
        let wrote = answered(scene, &agent, &format!("checkpoint create --open {agent}"), away);
        assert!(wrote.code == 0 || wrote.stderr.contains("may have recorded"), "{}", wrote.stderr);
        (agent, began.stdout.contains("Ended Session 1 "), wrote.code == 0)
    };
    let results: Vec<_> = thread::scope(|scope| {
        let racers: Vec<_> = (0..32).map(|n| scope.spawn(move || race(format!("r{n}")))).collect();
        wait_until("some clients to begin", || begun.load(SeqCst) >= 4);
        postgres.stop();
        wait_until("a client to find the server away", || away.load(SeqCst) > 0);
        postgres.start();
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    });

    let states = column(scene, "sessions", &["state"]);
    assert_eq!((states.len(), &*states[0]), (33, "abandoned"));
    assert!(states[1..].iter().all(|state| state == "open"), "{states:?}");
    let endings = "SELECT count(*) FROM baton.events WHERE body LIKE '%unattended takeover:%'";
    assert_eq!(postgres.sql(endings), "1");
    assert!(results.iter().filter(|(_, ended_it, _)| *ended_it).count() <= 1);
    let texts = column(scene, "statements", &["text"]);
    for (agent, _, acknowledged) in &results {
        let recorded = texts.iter().filter(|text| *text == agent).count();
        assert!(recorded == 1 || (recorded == 0 && !acknowledged), "{agent}: {recorded}");
    }
    by(scene, "reader", "ledger verify").ok();
}

/// The two jobs of docs/teams.md differ only in how the Task travels; this is the one without a server.
#[test]
fn a_runner_continues_an_exported_task_and_its_work_is_imported_back() {
    let laptop =
        Scene::builder().file(".loopkeep/config.yaml", "sync: { remote: origin }\n").build();
    let remote = format!("file://{}/remote.git", laptop.root().display());
    laptop.git(["clone", "-q", "--bare", ".", "../remote.git"]).ok();
    laptop.git(["remote", "add", "origin", &remote]).ok();
    laptop.model.script([bash("echo one > first"), text("Half done.")]);
    laptop.lk(["run", "-p", "Write two files."]).ok();
    let export = laptop.memprove(["ledger", "export", "--task", "1"]).ok().stdout;

    let runner = Scene::builder().plain().build();
    std::fs::remove_file(runner.path("README.md")).unwrap();
    runner.git(["clone", "-q", "--depth=1", &remote, "."]).ok();
    runner.memprove(["ledger", "import", "-"]).stdin(export).ok();
    let absent = "is not in this clone";
    runner.memprove(["pack", "--task", "1"]).ok().says(absent).says("lk run --task 1");
    runner.model.script([bash("cp first second"), text("Done.")]);
    runner.lk(["run", "--task", "1", "--until", "test -f second", "--on-ask", "deny"]).ok();
    assert!(!runner.model.last().text().contains(absent));

    let export = runner.memprove(["ledger", "export"]).ok().stdout;
    laptop.memprove(["ledger", "import", "-"]).stdin(export).ok();
    laptop.memprove(["pack", "--task", "1"]).ok().says("(completed on r2)").says(absent);
    laptop.git(["fetch", "-q", "origin", "refs/baton/*:refs/baton/*"]).ok();
    assert!(!laptop.memprove(["pack", "--task", "1"]).ok().stdout.contains(absent));
    laptop.git(["log", "--all", "--name-only", "--format="]).ok().says("second");
}
