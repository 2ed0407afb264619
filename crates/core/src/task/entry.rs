//! The entries that a keeper queues for its run's Task.

use serde::{Deserialize, Serialize};

use super::Observation;
use crate::ids::{CommitId, SessionId};
use crate::run::Proof;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "entry", rename_all = "snake_case")]
pub enum Entry {
    /// Creates the Task. Long text is clipped, never refused.
    Open { title: String, goal: String },
    /// Reopens a closed or completed Task.
    BeginSession { session: SessionId, agent: String, human: bool },
    /// Also ends the Session's children that are still open.
    EndSession { session: SessionId, reason: String, abandoned: bool },
    /// What the run's agent gave back in the Session that is about to end.
    Answer { session: SessionId, text: String },
    /// Counts as the Session's last write.
    Heartbeat { session: SessionId },
    /// A checkpoint commit.
    Commit { session: SessionId, commit: CommitId, subject: String },
    /// The check of `--until`.
    SetCheck { command: String },
    /// A run of that check, also one after the keeper has ended the Session.
    Evidence { session: SessionId, observed: Box<Observation> },
    /// What the last pass of that check proves.
    Proved { command: String, proof: Box<Proof> },
    /// The last run of that check has no proof. `earlier` is one of other content, and
    /// `refutation` says how it failed on a fresh copy.
    Unproved { command: String, earlier: Option<Box<Proof>>, refutation: Option<String> },
    /// Completes the Task, if the last run of its check passed.
    Complete { session: SessionId },
    /// What the person told the agent, or their hand-back summary.
    Guidance { session: Option<SessionId>, text: String },
}

impl Entry {
    pub fn session(&self) -> Option<SessionId> {
        match self {
            Self::Open { .. }
            | Self::SetCheck { .. }
            | Self::Proved { .. }
            | Self::Unproved { .. } => None,
            Self::BeginSession { session, .. }
            | Self::EndSession { session, .. }
            | Self::Answer { session, .. }
            | Self::Heartbeat { session }
            | Self::Evidence { session, .. }
            | Self::Complete { session }
            | Self::Commit { session, .. } => Some(*session),
            Self::Guidance { session, .. } => *session,
        }
    }
}
