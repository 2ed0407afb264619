//! The rules, tested on Tasks built event by event.

mod pack;
mod takeover;
mod verdict;

use jiff::Timestamp;
use uuid::Uuid;

use super::*;
use crate::content::ContentId;
use crate::evidence::{Outcome, TestCounts, TestFormat};
use crate::ids::SessionId;
use crate::launch::Exit;

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + second).unwrap()
}

fn id(number: u32) -> SessionId {
    SessionId(Uuid::from_u128(number.into()))
}

fn agent(name: Option<&str>, parent: Option<u32>) -> Agent {
    Agent { name: name.map(Into::into), role: Role::Orchestrator, parent: parent.map(id) }
}

fn opened(title: &str) -> Task {
    let mut task = Task::default();
    task.apply(at(0), Event::Opened { title: title.into(), goal: None, worktree: "/p".into() });
    task
}

fn begin(task: &mut Task, agent: Agent) -> SessionId {
    let session = id(task.sessions.all().len() as u32 + 1);
    let client = Client::of_run(session);
    task.apply(
        at(0),
        Event::SessionBegan { session, agent, client, given_name: None, worktree: "/p".into() },
    );
    session
}

fn end(task: &mut Task, session: SessionId, abandoned: bool, reason: &str) {
    task.apply(
        at(0),
        Event::SessionEnded {
            session,
            abandoned,
            reason: Some(reason.into()),
            by: EndedBy::Itself,
        },
    );
}

/// A run of `make test` on `content`, with its passed, failed and skipped tests.
fn ran(content: &str, exit: i32, tests: Option<(u64, u64, u64)>) -> Observation {
    let counts = |(passed, failed, skipped)| TestCounts {
        format: TestFormat::Cargo,
        passed,
        failed,
        skipped,
    };
    Observation {
        invocation: Invocation {
            command: vec!["make".into(), "test".into()],
            folder: String::new(),
            scope: Vec::new(),
        },
        content: ContentId(content.into()),
        content_after: None,
        edited: Vec::new(),
        created: Vec::new(),
        outcome: Outcome {
            exit: Exit::Code(exit),
            duration_ms: 1,
            tests: tests.map(counts),
            tail: String::new(),
        },
    }
}

fn record(task: &mut Task, observed: Observation) {
    task.apply(at(0), Event::EvidenceRecorded { session: id(1), observed });
}

fn state(task: &mut Task, kind: StatementKind, text: &str, evidence: &[u32]) {
    let evidence = evidence.iter().copied().map(EvidenceNumber).collect();
    task.apply(
        at(0),
        Event::Stated {
            session: id(1),
            kind,
            text: text.into(),
            evidence,
            rationale: None,
            while_open: None,
        },
    );
}

fn current(content: &str) -> CurrentContent {
    CurrentContent {
        contents: [(Vec::new(), ContentId(content.into()))].into(),
        ..CurrentContent::default()
    }
}
