//! What a Task's stream holds. These names are stored: add to them, and change none.

use serde::{Deserialize, Serialize};

use super::{Agent, Client, EndedBy, EvidenceNumber, Observation, StatementKind, StatementNumber};
use crate::ids::{CommitId, SessionId};
use crate::run::Proof;

/// The version of the events that this build writes, and the newest that it reads.
pub const EVENT_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type")]
pub enum Event {
    #[serde(rename = "task.opened")]
    Opened { title: String, goal: Option<String>, worktree: String },
    /// Names the command whose pass completes the Task, whether or not it runs tests.
    #[serde(rename = "task.check_set")]
    CheckSet {
        command: String,
        /// What a run's pass of it proves. Builds that know no proofs pass over this field.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        proof: Option<Box<Proof>>,
        /// How the run's last pass of it failed on a fresh copy of the commit.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        refutation: Option<String>,
    },
    #[serde(rename = "task.completed")]
    Completed { session: Option<SessionId>, by: Agent, evidence: EvidenceNumber },
    #[serde(rename = "task.closed")]
    Closed { session: Option<SessionId>, by: Agent, reason: String },
    #[serde(rename = "task.reopened")]
    Reopened { by: Agent },
    #[serde(rename = "session.began")]
    SessionBegan {
        session: SessionId,
        agent: Agent,
        client: Client,
        /// The name that the client was started with, where the agent declared another.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        given_name: Option<String>,
        worktree: String,
    },
    /// The Session's conversation goes on in another process.
    #[serde(rename = "session.moved")]
    SessionMoved { session: SessionId, client: Client },
    #[serde(rename = "session.heartbeat")]
    Heartbeat { session: SessionId },
    /// A run's agent is done, and leaves the ending to its keeper.
    #[serde(rename = "session.noted")]
    SessionNoted { session: SessionId, reason: String },
    #[serde(rename = "session.ended")]
    SessionEnded { session: SessionId, abandoned: bool, reason: Option<String>, by: EndedBy },
    #[serde(rename = "evidence.recorded")]
    EvidenceRecorded { session: SessionId, observed: Observation },
    /// The statements up to the next event of another kind are one batch.
    #[serde(rename = "checkpoint.created")]
    CheckpointCreated { session: SessionId },
    #[serde(rename = "statement.made")]
    Stated {
        session: SessionId,
        kind: StatementKind,
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        evidence: Vec<EvidenceNumber>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        rationale: Option<String>,
        /// The statement lapses when this Session ends.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        while_open: Option<SessionId>,
    },
    #[serde(rename = "statement.superseded")]
    Superseded { session: SessionId, statement: StatementNumber, by: StatementNumber },
    #[serde(rename = "statement.withdrawn")]
    Withdrawn { session: SessionId, statement: StatementNumber, reason: String },
    #[serde(rename = "statement.reaffirmed")]
    Reaffirmed { session: SessionId, statement: StatementNumber, evidence: Vec<EvidenceNumber> },
    #[serde(rename = "commit.made")]
    Committed { session: SessionId, commit: CommitId, subject: String },
    #[serde(rename = "guidance.given")]
    Guided { session: Option<SessionId>, text: String },
}

impl Event {
    /// The Session whose last write this is.
    pub(super) fn writer(&self) -> Option<SessionId> {
        match self {
            Self::Opened { .. }
            | Self::CheckSet { .. }
            | Self::Reopened { .. }
            | Self::SessionBegan { .. } => None,
            Self::Completed { session, .. }
            | Self::Closed { session, .. }
            | Self::Guided { session, .. } => *session,
            Self::SessionEnded { by: EndedBy::Agent { session, .. }, .. } => *session,
            Self::SessionEnded { .. } => None,
            Self::SessionMoved { session, .. }
            | Self::Heartbeat { session }
            | Self::SessionNoted { session, .. }
            | Self::EvidenceRecorded { session, .. }
            | Self::CheckpointCreated { session }
            | Self::Stated { session, .. }
            | Self::Superseded { session, .. }
            | Self::Withdrawn { session, .. }
            | Self::Reaffirmed { session, .. }
            | Self::Committed { session, .. } => Some(*session),
        }
    }
}
