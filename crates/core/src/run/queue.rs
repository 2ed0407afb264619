//! A run that is recorded and has not started: what it waits for, and where it then starts.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{PersonsEdit, Worktree};
use crate::ids::{CommitId, RunId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum QueuedFor {
    Approval,
    /// It is approved, and starts when its workflow's limits allow.
    Room,
    /// It starts from that run's work, once that has completed.
    Run(RunId),
}

impl fmt::Display for QueuedFor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Approval => f.write_str("it waits for your approval"),
            Self::Room => f.write_str("it is approved, and waits for its turn"),
            Self::Run(run) => write!(f, "it waits for {run} to complete"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Queued {
    pub waits_for: QueuedFor,
    /// The revision to resolve again when the run starts, since it may have moved.
    pub revision: Option<String>,
}

/// Replaces what the run's spec had assumed while it was queued.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StartingPoint {
    pub worktree: Option<Worktree>,
    /// These two are as in [`super::CheckOptions`].
    pub persons_base: Option<CommitId>,
    pub persons_edits: Vec<PersonsEdit>,
}
