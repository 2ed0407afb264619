//! What is kept beside a Task's stream to list and find it. It only says which stream to read.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Client, Session, SessionState, Task, TaskState};
use crate::ids::SessionId;

/// How many ended Sessions a summary keeps, so that a client that was taken over can find its Task.
const ENDED_HOLDERS: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    pub title: String,
    pub state: TaskState,
    /// It has a [`Task::check_failure`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub check_failed: bool,
    pub worktrees: BTreeSet<String>,
    /// Every open Session, and the last few that ended.
    pub holders: Vec<Holder>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holder {
    pub session: SessionId,
    pub client: Client,
    pub state: SessionState,
}

impl Summary {
    pub fn of(task: &Task) -> Self {
        let holder = |session: &Session| Holder {
            session: session.id,
            client: session.client.clone(),
            state: session.state(),
        };
        let ended = task.sessions.ended().into_iter().take(ENDED_HOLDERS);
        Self {
            title: task.title.clone(),
            state: task.state,
            check_failed: task.check_failure().is_some(),
            worktrees: task.worktrees.clone(),
            holders: task.sessions.open().chain(ended).map(holder).collect(),
        }
    }

    pub fn open_sessions(&self) -> usize {
        self.holders.iter().filter(|holder| holder.state == SessionState::Open).count()
    }

    /// Whether a command that names no Task could mean this one.
    pub fn is_active(&self) -> bool {
        self.state == TaskState::Open || self.open_sessions() > 0
    }

    pub fn has_session(&self, client: &Client, state: SessionState) -> bool {
        self.holders.iter().any(|holder| holder.state == state && holder.client.is(client))
    }
}
