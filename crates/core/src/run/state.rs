//! Where a run stands, and the changes that take it elsewhere.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Budget, ModelOptions, OthersCommits, Round};
use crate::ids::{CommitId, EngineId};

/// Who has the work, or whose turn it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Holder {
    #[default]
    Agent,
    Person,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Interrupted,
    Completed,
    Failed,
    Aborted,
}

/// A run's state, except that a live run may be running or waiting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    #[default]
    Queued,
    Live,
    Paused,
    TakenOver,
    Ended(Ending),
}

/// A run's state as the person sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Queued,
    Running,
    Waiting,
    Paused,
    TakenOver,
    Interrupted,
    Completed,
    Failed,
    Aborted,
}

impl State {
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Interrupted | Self::Completed | Self::Failed | Self::Aborted)
    }
}

impl From<Ending> for State {
    fn from(ending: Ending) -> Self {
        match ending {
            Ending::Interrupted => Self::Interrupted,
            Ending::Completed => Self::Completed,
            Ending::Failed => Self::Failed,
            Ending::Aborted => Self::Aborted,
        }
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Waiting => "waiting",
            Self::Paused => "paused",
            Self::TakenOver => "taken-over",
            Self::Interrupted => "interrupted",
            Self::Completed => "completed",
            Self::Failed => "failed",
            Self::Aborted => "aborted",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct End {
    pub state: Ending,
    pub reason: String,
    pub conversation: PaneOutcome,
}

/// What an ending does with a conversation that is open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PaneOutcome {
    Closed,
    /// It stays in its pane and is the person's, with only the floor on.
    Released,
    /// It stays in its pane, and its tool calls are refused until the run is resumed.
    Blocked,
}

/// A change of hands. Each stops the engine, saves the work and only then takes effect. It is
/// recorded first, so that the next keeper finishes it if this one dies half way.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "snake_case")]
pub enum Change {
    Pause {
        reason: String,
        /// The run is parked: its keeper wakes it then.
        resume_at: Option<Timestamp>,
    },
    /// The agent has stopped, so the run's check is to decide.
    Check,
    /// The person has asked for the check. It moves the run no more than a round would.
    CheckNow,
    /// The engine has failed, and another will go on: with `fresh`, in a new conversation.
    Restart {
        cause: String,
        fresh: bool,
    },
    TakeOver,
    HandBack {
        summary: Option<String>,
    },
    End(End),
    Update(Update),
    Switch(Switch),
    /// Only saves: the pane that an ended run left open has closed.
    Save,
}

/// The run is to go on with another engine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Switch {
    pub engine: EngineId,
    /// What this sets replaces what the run has for that engine.
    pub model: ModelOptions,
    /// A follow-up.
    pub prompt: Option<String>,
    pub budget: Budget,
    /// Why the run falls back. `None` for the person's own order.
    pub cause: Option<String>,
}

/// A commit to merge into a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Update {
    pub commit: CommitId,
    /// What the person calls it.
    pub name: String,
    /// The commits that the run's work builds on and this one lacks, the newest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bases: Vec<CommitId>,
    /// `Some` if `commit` is no new base, but holds what others pushed to the run's pull request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub others: Option<Box<OthersCommits>>,
    /// `Some` if the merge begins a round of the run's pull request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub round: Option<Box<Round>>,
}

impl Update {
    pub fn new(commit: CommitId, name: impl Into<String>) -> Self {
        Self { commit, name: name.into(), bases: Vec::new(), others: None, round: None }
    }
}

impl Change {
    /// Whether the change goes ahead within seconds, even if the work can't be saved by then.
    pub fn is_urgent(&self) -> bool {
        matches!(
            self,
            Self::TakeOver
                | Self::Pause { resume_at: None, .. }
                | Self::End(End { state: Ending::Aborted, .. })
        )
    }

    /// Whether the run completes, or goes to its check, once the work is saved.
    pub fn may_complete(&self) -> bool {
        matches!(self, Self::Check | Self::End(End { state: Ending::Completed, .. }))
    }

    pub fn pause(reason: impl Into<String>) -> Self {
        Self::Pause { reason: reason.into(), resume_at: None }
    }

    pub fn end(state: Ending, reason: impl Into<String>) -> Self {
        Self::end_with(state, reason, PaneOutcome::Closed)
    }

    pub fn end_with(state: Ending, reason: impl Into<String>, conversation: PaneOutcome) -> Self {
        Self::End(End { state, reason: reason.into(), conversation })
    }
}
