//! Beginning, ending and taking over, from the shell.

use baton_core::ids::StreamId;
use baton_core::record::{Draft, Head, Record};
use baton_core::task::{Summary, Task};
use baton_ledger::{Ledger, Listing, TaskStore};
use baton_testkit::{Running, json};
use baton_workspace::Workspace;

use super::*;

const LEFT_OPEN: &str = "another Session (Session 1) may still be working, not ended";

#[test]
fn only_ones_own_session_stops_a_begin() {
    let scene = begun();
    by(&scene, "a", "begin").run().exits(1).says("already holds Session 1 of Task 1");
    by(&scene, "a", "begin --new-task Other").run().exits(1).says("memprove end");
    let begun = by(&scene, "b", "begin --json").json();
    assert_eq!(
        (&begun["task"], &begun["session"], &begun["left_open"]),
        (&json!(1), &json!(2), &json!([1]))
    );
}

#[test]
fn ended_means_ended_and_says_who() {
    let scene = with_fact();
    by(&scene, "b", "session end 1").run().exits(1).says("--abandoned");
    by(&scene, "b", "session end 1 --abandoned --reason gone").ok();
    by(&scene, "b", "begin").ok();
    by(&scene, "c", "begin --new-task Second").ok();
    let before = export(&scene);

    for line in
        ["checkpoint create --next x", "decide x", "end", "task complete", "task close --reason x"]
    {
        by(&scene, "a", line).run().exits(1).says("Session 1 was ended as abandoned by agent「b」");
    }
    by(&scene, "a", "run -- touch ran").run().exits(125).says("by agent「b」");
    by(&scene, "b", "session end 1 --abandoned --reason twice").run().exits(1).says("was ended");

    assert!(!scene.exists("ran"));
    assert_eq!(export(&scene), before);
    assert_eq!(sessions(&scene), ["a abandoned b", "b open null"]);
}

#[test]
fn a_takeover_leaves_a_live_session_open_and_notes_it_once_until_it_ends() {
    let scene = begun();
    by(&scene, "b", "begin --takeover").ok().says("Left Session 1 open");
    by(&scene, "b", "checkpoint create --next one").ok();
    by(&scene, "b", "checkpoint create --next two --open").arg(LEFT_OPEN).ok();
    assert_eq!(column(&scene, "statements", &["text"]), [LEFT_OPEN, "two"]);

    by(&scene, "a", "end").ok();
    assert_eq!(column(&scene, "statements", &["text"]), ["two"]);
}

#[test]
fn a_takeover_never_ends_the_same_agent_or_ones_parent() {
    let scene = begun();
    let parent = column(&scene, "sessions", &["id"]).remove(0);
    let takeover = "begin --takeover --previous-run-gone";
    by(&scene, "a", takeover)
        .env("MEMPROVE_CLIENT_SESSION", "again")
        .ok()
        .says("(a) does not hold");
    by(&scene, "child", takeover)
        .env("MEMPROVE_PARENT_SESSION", parent)
        .ok()
        .says("(c) does not hold");
    assert_eq!(sessions(&scene), ["a open null", "a abandoned child", "child open null"]);
}

#[test]
fn a_takeover_ends_a_session_whose_dispatcher_has_ended() {
    let scene = begun();
    by(&scene, "helper", "begin --agent-role sub_agent --parent-session 1").ok();
    by(&scene, "a", "end").ok();
    by(&scene, "b", "pack").ok().says("agent「helper」(sub_agent, dispatched by Session 1)");
    by(&scene, "b", "begin --takeover").ok().says("its dispatcher, Session 1, has ended");
    assert_eq!(sessions(&scene), ["a ended a", "helper abandoned b", "b open null"]);
}

/// A Task whose Session 1 last wrote 16 minutes ago. No variable shifts the product's clock.
fn silent() -> Scene {
    let donor = begun();
    let scene = project();
    std::fs::create_dir_all(scene.state()).unwrap();
    let mut ledger = Ledger::open(&scene.state().join("ledger.db")).unwrap();
    let then = ledger.now().unwrap() - std::time::Duration::from_secs(16 * 60);
    let lines = by(&donor, "a", "ledger export").ok().json_lines();
    let bodies = lines.iter().filter_map(|line| line["body"].as_str());
    let drafts: Vec<_> = bodies.map(|body| Draft { version: 1, body: body.into() }).collect();
    let (stream, mut head) = (StreamId(uuid::Uuid::new_v4()), Head::default());
    let seal = |draft| {
        let record = Record::after(stream, head, then, draft);
        head = record.head();
        record
    };
    let records: Vec<_> = drafts.iter().map(seal).collect();
    let workspace = Workspace::containing(scene.project()).unwrap();
    let listing =
        Listing { project: &workspace.project().key, summary: &Summary::of(&Task::default()) };
    assert!(ledger.restore_task(stream, 0, &records, listing).unwrap());
    scene
}

#[test]
fn racing_takeovers_end_a_silent_session_once_and_lose_no_write() {
    let scene = silent();
    let racers: Vec<_> = (0..12).map(|n| format!("racer-{n}")).collect();
    let race = |line: &str| {
        let running: Vec<Running> =
            racers.iter().map(|racer| by(&scene, racer, line).spawn()).collect();
        running.into_iter().map(|racer| racer.wait().ok().stdout).collect::<Vec<_>>()
    };

    let begun = race("begin --task 1 --takeover");
    race("checkpoint create --open mine");

    assert_eq!(begun.iter().filter(|said| said.contains("more than 15 minutes old")).count(), 1);
    assert_eq!(export(&scene).matches("session.ended").count(), 1);
    assert_eq!(sessions(&scene).iter().filter(|line| line.contains(" open ")).count(), 12);
    let texts = column(&scene, "statements", &["text"]);
    assert_eq!(texts.iter().filter(|text| *text == "mine").count(), 12);
    assert_eq!(texts.len(), 12 + 11, "each Session but the last is left open once");
    by(&scene, "a", "ledger verify").ok();
}

#[test]
fn in_a_bare_shell_the_worktree_stands_for_the_client() {
    let scene = project();
    let shell = |line: &str| scene.memprove(line.split(' '));
    shell("begin --new-task Dates --agent-name a").ok();
    shell("checkpoint create --open first").cwd("api").ok();
    shell("begin --agent-name b").run().exits(1).says("already holds Session 1");
    shell("begin --agent-name b --takeover --previous-run-gone").ok();
    shell("checkpoint create --open second").ok();
    shell("decide late")
        .env("MEMPROVE_AGENT_NAME", "a")
        .run()
        .exits(1)
        .says("abandoned by agent「b」");
    assert_eq!(authors(&scene), ["first 1", "second 2"]);
}

#[test]
fn a_command_takes_the_callers_task_else_the_only_open_one_else_lists_them() {
    let scene = project();
    by(&scene, "a", "pack").run().exits(1).says("--new-task");
    assert!(!scene.state().exists(), "reading creates nothing");
    by(&scene, "a", "begin --new-task First").ok();
    by(&scene, "c", "pack").ok().says("Pack of Task 1");
    by(&scene, "b", "begin --new-task Second").ok();
    by(&scene, "b", "pack").ok().says("Pack of Task 2");
    by(&scene, "c", "begin").run().exits(1).says("Task 2「Second」, Task 1「First」");
    by(&scene, "c", "pack").env("MEMPROVE_TASK", "2").ok().says("Pack of Task 2");
    by(&scene, "c", "pack --task 3").run().exits(1).says("no Task 3");
    by(&scene, "c", "task close --task 1 --reason dropped").ok();
    by(&scene, "c", "begin --task 1").run().exits(1).says("memprove task reopen 1");
    by(&scene, "c", "pack").ok().says("Pack of Task 2");
    by(&scene, "c", "task reopen 1").ok();
    by(&scene, "c", "begin --task 1").ok();
}

#[test]
fn a_bad_variable_is_named() {
    let scene = begun();
    for name in ["MEMPROVE_TASK", "MEMPROVE_AGENT_ROLE", "MEMPROVE_PARENT_SESSION"] {
        by(&scene, "b", "begin").env(name, "nonsense").run().exits(1).says(name);
        by(&scene, "b", "pack").env(name, "").ok();
    }
}
