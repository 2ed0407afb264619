//! What an operation answers: words for a reader, and the same as data for `--json`.

use std::path::PathBuf;

use baton_core::evidence::TestCounts;
use baton_core::ids::{SessionId, StreamId, TaskNumber};
use baton_core::record::Break;
use baton_core::run::ProofReport;
use baton_core::task::{
    EvidenceNumber, Observation, Retired, Role, SessionNumber, SessionRef, SessionState,
    StatementKind, StatementNumber, TaskState, Verdict,
};
use baton_workspace::KnownHashes;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Response {
    /// The answer in words. It is safe to print, since recorded text in it is quoted.
    pub text: String,
    pub data: Data,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "result", content = "data", rename_all = "snake_case")]
pub enum Data {
    None,
    Begun(Begun),
    /// Evidence can be recorded, on the content of the working copy at `top`.
    Prepared {
        task: TaskNumber,
        session: SessionRef,
        top: PathBuf,
    },
    KnownHashes(KnownHashes),
    Recorded(Recorded),
    Stated(Stated),
    Ended(Ended),
    Task(TaskView),
    Pack(Box<PackView>),
    Evidence(Box<EvidenceView>),
    Tasks(Vec<TaskView>),
    Verified(Vec<Audit>),
    Exported {
        export: String,
        tampered: Vec<TaskNumber>,
    },
    Imported(Vec<Imported>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Begun {
    pub task: TaskNumber,
    pub session: SessionNumber,
    pub session_id: SessionId,
    pub abandoned: Vec<SessionNumber>,
    pub left_open: Vec<SessionNumber>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recorded {
    pub task: TaskNumber,
    pub evidence: String,
    pub passed: bool,
    pub tests: Option<TestCounts>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stated {
    pub task: TaskNumber,
    /// The statements that were made, reaffirmed or retired.
    pub statements: Vec<StatementView>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ended {
    pub task: TaskNumber,
    pub session: SessionNumber,
    /// The Session's state. In a run it stays `open` until the keeper ends it.
    pub state: SessionState,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskView {
    pub task: TaskNumber,
    pub id: StreamId,
    pub title: String,
    pub state: TaskState,
    /// A run's check failed on a fresh copy, or after the Task was completed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub check_failed: bool,
    pub open_sessions: usize,
    pub updated_at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Integrity {
    Ok,
    Tampered,
}

impl Integrity {
    pub(crate) fn of(broken: Option<Break>) -> Self {
        if broken.is_some() { Self::Tampered } else { Self::Ok }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PackView {
    pub task: TaskNumber,
    pub id: StreamId,
    pub title: String,
    pub goal: Option<String>,
    pub state: TaskState,
    /// Whether a run's keeper runs the Task's check, so that a pass of it needs a proof.
    #[serde(default)]
    pub checked_by_run: bool,
    pub proof: Option<ProofReport>,
    /// Why that check last failed on a fresh copy, or after the Task was completed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check_failure: Option<String>,
    /// The latest Evidence of the Task's own check.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_check: Option<EvidenceNumber>,
    pub integrity: Integrity,
    pub sessions: Vec<SessionView>,
    pub statements: Vec<StatementView>,
    pub opening: String,
    pub pack: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionView {
    pub number: SessionNumber,
    pub id: SessionId,
    pub agent: Option<String>,
    pub role: Role,
    pub parent: Option<SessionId>,
    pub state: SessionState,
    pub began_at: Timestamp,
    pub last_write_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    /// The name of the agent that ended it, or a few words where that has none.
    pub ended_by: Option<String>,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StatementView {
    pub number: StatementNumber,
    pub kind: StatementKind,
    pub text: String,
    pub verdict: Verdict,
    pub session: Option<SessionNumber>,
    pub rationale: Option<String>,
    pub evidence: Vec<Citation>,
    /// The files that made it stale, where they are known.
    pub changed: Option<Vec<String>>,
    /// Whether the fact is stale, but all its commands have passed on the present content since.
    #[serde(default)]
    pub passed_again: bool,
    /// The later run of one of its commands that failed on the same content.
    pub overruled_by: Option<EvidenceNumber>,
    pub retired: Option<Retired>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Citation {
    pub label: String,
    pub command: String,
    pub scope: Vec<String>,
    pub tests: Option<TestCounts>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EvidenceView {
    pub task: TaskNumber,
    pub number: EvidenceNumber,
    pub recorded_at: Timestamp,
    /// Why it did not pass, or `None` if it passed.
    pub flaw: Option<String>,
    #[serde(flatten)]
    pub observed: Observation,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Audit {
    pub task: TaskNumber,
    pub events: u64,
    pub integrity: Integrity,
    pub problem: Option<Break>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Imported {
    pub task: TaskNumber,
    pub id: StreamId,
    pub new_events: usize,
}
