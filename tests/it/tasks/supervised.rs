//! `memprove` inside a run, and what a keeper writes. The test stands where the keeper would.

use std::io::BufReader;
use std::os::unix::net::UnixListener;

use baton_core::ids::{CommitId, RunId, SessionId, StreamId};
use baton_core::task::Entry;
use baton_keeper::channel;
use baton_ledger::Ledger;
use baton_tasks::{CallingRun, Request, run_bridge};
use baton_testkit::{Ran, wait_until};
use baton_workspace::Workspace;
use uuid::Uuid;

use super::*;

struct Run {
    scene: Scene,
    ledger: Ledger,
    workspace: Workspace,
    listener: UnixListener,
    session: SessionId,
    supervised: CallingRun,
}

impl Run {
    fn start() -> Self {
        let scene = project();
        std::fs::create_dir_all(scene.state()).unwrap();
        let (task, session) = (StreamId(Uuid::new_v4()), SessionId(Uuid::new_v4()));
        let mut run = Self {
            ledger: Ledger::open(&scene.state().join("ledger.db")).unwrap(),
            workspace: Workspace::containing(scene.project()).unwrap(),
            listener: baton_platform::socket::listen(&scene.root().join("agent.sock")).unwrap(),
            supervised: CallingRun { run: RunId(1), task, session: Some(session), checked: false },
            session,
            scene,
        };
        run.listener.set_nonblocking(true).unwrap();
        run.apply("open", Entry::Open { title: "Dates".into(), goal: "g".repeat(9000) });
        run.apply("begin", Entry::BeginSession { session, agent: "run-1".into(), human: false });
        run
    }

    fn apply(&mut self, key: &str, entry: Entry) -> Option<String> {
        run_bridge::apply(
            &mut self.ledger,
            &self.workspace,
            &baton_tasks::Host::default(),
            self.supervised.task,
            key,
            &entry,
        )
        .unwrap()
        .ended_elsewhere
    }

    /// Runs `memprove` where it can reach no state, and serves its requests.
    fn inside(&mut self, line: &str) -> Ran {
        #[derive(serde::Deserialize)]
        struct Message {
            tasks: Request,
        }
        let command = by(&self.scene, "claimed", line).env("XDG_STATE_HOME", "/dev/null/state");
        let mut running =
            command.env("BATON_AGENT_SOCKET", self.scene.root().join("agent.sock")).spawn();
        wait_until("memprove exits", || {
            if let Ok((stream, _)) = self.listener.accept() {
                let message: Message =
                    channel::receive(&mut BufReader::new(&stream)).unwrap().unwrap();
                let answer = baton_tasks::serve(
                    &mut self.ledger,
                    &self.workspace,
                    &baton_tasks::Host::default(),
                    Some(&self.supervised),
                    message.tasks,
                );
                channel::send(&stream, &answer).unwrap();
            }
            !running.is_running()
        });
        running.wait()
    }
}

#[test]
fn in_a_run_the_session_is_the_keepers() {
    let mut run = Run::start();
    run.inside("begin --new-task Mine --agent-name other")
        .ok()
        .says("You already hold Session 1 of Task 1");
    run.inside("run -- sh suite.sh").ok();
    run.inside("checkpoint create --agent-name other --fact works --evidence last")
        .ok()
        .says("[verified]");
    run.inside("pack --json").ok().says("You are agent「run-1」");
    run.inside("end --reason finished").ok().says("The keeper ends Session 1");
    run.inside("session end 1 --abandoned --reason x").exits(1).says("belongs to the keeper");
    let export = run.inside("ledger export").ok().stdout;
    run.scene.write("../saved.jsonl", export);
    run.inside("ledger import ../saved.jsonl").exits(1).says("cannot import");
    assert_eq!(run.inside("hook session-start").ok().stdout, "");
    run.inside("hook session-end").ok();
    assert_eq!(sessions(&run.scene), ["run-1 open null"]);

    by(&run.scene, "outsider", "begin --new-task Other").ok();
    run.inside("pack --task 2").ok();
    run.inside("session end 1 --task 2 --abandoned --reason x")
        .exits(1)
        .says("only on its own Task");

    run.supervised.checked = true;
    run.inside("task complete").exits(1).says("decides by its own check");
    run.supervised.session = None;
    run.inside("pack").ok().says("holds no Session now");
    run.inside("decide x").exits(1).says("run_000001 has ended");
}

#[test]
fn a_subagents_session_ends_with_the_runs() {
    let mut run = Run::start();
    run.inside("begin --agent-name helper --agent-role sub_agent").ok().says("Began Session 2");
    run.inside("decide x --agent-name helper").exits(1).says("a sub_agent cannot");
    run.inside("decide x").ok();
    let end = Entry::EndSession { session: run.session, reason: "crashed".into(), abandoned: true };
    assert_eq!((run.apply("end", end.clone()), run.apply("end", end)), (None, None));
    assert_eq!(column(&run.scene, "sessions", &["state"]), ["abandoned"; 2]);
}

#[test]
fn a_keepers_entries_are_written_once_and_reach_the_next_agent() {
    let mut run = Run::start();
    let session = run.session;
    run.inside("run -- sh suite.sh").ok();
    run.inside("checkpoint create --fact works --evidence last").ok();
    run.inside("task complete").ok();
    run.scene.write("counts", "4 0 0\n");
    let next = SessionId(Uuid::new_v4());
    let entries = [
        Entry::Commit { session, commit: CommitId("abc123".into()), subject: "checkpoint".into() },
        Entry::Heartbeat { session },
        Entry::Guidance { session: None, text: "Keep the API".into() },
        Entry::EndSession { session, reason: "taken over".into(), abandoned: false },
        Entry::BeginSession { session: next, agent: "person".into(), human: true },
    ];
    let mut apply_all = || {
        entries
            .iter()
            .enumerate()
            .for_each(|(key, entry)| assert_eq!(run.apply(&key.to_string(), entry.clone()), None));
        export(&run.scene)
    };
    assert_eq!(apply_all(), apply_all());

    run.supervised.session = Some(next);
    let briefing = run_bridge::briefing(
        &mut run.ledger,
        &run.workspace,
        &baton_tasks::Host::default(),
        &run.supervised,
        5_000,
    )
    .unwrap();
    for part in [
        "agent「person」(human)",
        "「Dates」(open)",
        "commit abc123",
        "「Keep the API」",
        "[stale]",
    ] {
        assert!(briefing.contains(part), "{part} is not in {briefing}");
    }
    let facts = run_bridge::facts(&mut run.ledger, &run.workspace, run.supervised.task).unwrap();
    assert_eq!((facts[0].stale, facts[0].command.as_str()), (true, "sh suite.sh"));
}

#[test]
fn a_keeper_learns_who_ended_its_session() {
    let mut run = Run::start();
    by(&run.scene, "b", "begin --takeover --previous-run-gone").ok();
    let before = export(&run.scene);
    assert_eq!(
        run.apply("beat", Entry::Heartbeat { session: run.session }).unwrap(),
        "agent「b」(orchestrator)"
    );
    run.inside("decide x").exits(1).says("by agent「b」");
    assert_eq!(export(&run.scene), before);
}

#[test]
fn without_its_keeper_a_run_never_falls_back_to_the_ledger() {
    let scene = begun();
    let gone = scene.root().join("agent.sock");
    by(&scene, "a", "pack")
        .env("BATON_AGENT_SOCKET", gone)
        .run()
        .exits(1)
        .says("does not answer")
        .says("lk resume");
}
