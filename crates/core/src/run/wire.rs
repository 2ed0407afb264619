//! What the person's commands and the agent's tools say to a keeper.

use serde::{Deserialize, Serialize};

use super::{
    Answer, Budget, CommitToCheck, Event, Holder, ItemId, ModelOptions, Question, Queued, Round,
    Spec, Switch, Update,
};
use crate::failure::Failure;
use crate::launch::Environment;

/// Raised whenever a keeper and a command of different releases could misread each other.
pub const PROTOCOL: u32 = 1;

/// The keeper's first line. From here on it will answer, so a command that got no greeting knows
/// that its order was not seen.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Greeting {
    pub protocol: u32,
    pub pid: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub order: Order,
    /// The caller's. An order that starts an engine may give it to that engine.
    pub env: Environment,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    Start(Box<Spec>),
    /// Records a run without starting it. `hold` is the text of the approval that it waits for.
    Queue {
        spec: Box<Spec>,
        queued: Queued,
        hold: Option<String>,
    },
    /// Starts a queued run.
    Launch,
    /// Fails a queued run that can't start. `next` is what the person can do about it.
    GiveUp {
        reason: String,
        next: String,
    },
    /// Queues a run again that was given up.
    Requeue,
    Resume {
        prompt: Option<String>,
        budget: Budget,
        /// A check in place of the present one.
        until: Option<String>,
        /// What this sets replaces the run's own.
        #[serde(default)]
        model: ModelOptions,
    },
    /// Runs and confirms the check now. It is answered once the work is saved.
    Check,
    /// Runs the check of an ended run on a copy of this commit. It is answered once the result is
    /// recorded and the copy is removed.
    CheckCommit(CommitToCheck),
    Pause,
    Finish,
    Abort,
    /// Aborts, because a newer run of its workflow takes its place.
    Replace,
    Steer {
        text: String,
    },
    /// Takes back the unread guidance that was queued at this position, or all of it.
    Withdraw {
        message: Option<u64>,
    },
    Answer {
        item: ItemId,
        answer: Answer,
    },
    TakeOver {
        here: bool,
    },
    HandBack {
        summary: Option<String>,
    },
    Update(Update),
    Switch(Switch),
    /// Records these together. Each has to be [`Event::is_external`].
    Record(Vec<Event>),
    /// Wakes the agent of an ended run with what its pull request has brought.
    Wake {
        round: Round,
        feedback: String,
    },
    /// Only waits until the keeper has dealt with whatever a dead one left.
    Recover,
}

impl Order {
    /// For an order that may start an engine or a check: whose settings it needs.
    pub fn driver(&self) -> Option<Holder> {
        match self {
            Self::Start(_)
            | Self::Launch
            | Self::Resume { .. }
            | Self::Wake { .. }
            | Self::Check
            | Self::CheckCommit(_)
            | Self::HandBack { .. }
            | Self::Switch(_)
            | Self::Update(_) => Some(Holder::Agent),
            Self::TakeOver { .. } => Some(Holder::Person),
            _ => None,
        }
    }

    /// Whether it gives a run its first engine.
    pub fn is_start(&self) -> bool {
        matches!(self, Self::Start(_) | Self::Launch)
    }

    /// Whether it stops the agent, and so must not wait long for anything.
    pub fn is_urgent(&self) -> bool {
        matches!(self, Self::Pause | Self::Abort | Self::Replace | Self::TakeOver { .. })
    }
}

/// An order gets any number of the first kinds, then `Done` or `Refused`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    /// The run exists.
    Created,
    Said(String),
    Warned(String),
    /// The engine needs a terminal: the caller starts a launcher in one.
    NeedTerminal,
    Done,
    Refused(Failure),
}

/// A tool of the MCP server `loopkeep`, or one of the engine's that the keeper answers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunTool {
    EmitOutput {
        output: serde_json::Value,
        #[serde(default)]
        title: Option<String>,
    },
    AskHuman {
        question: String,
        options: Vec<String>,
    },
    /// The engine's own question tool.
    AskQuestions(Vec<Question>),
    NotifyHuman {
        message: String,
    },
    EndRun,
}
