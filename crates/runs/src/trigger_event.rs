//! What made a workflow run.

use baton_core::failure::{Context, Failure};
use baton_core::ids::{CommitId, RunId, TaskNumber};
use baton_core::run::State;
use baton_ledger::firings::Firing;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// As JSON, this is what a firing stores and what `{{ trigger }}` stands for in a prompt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum TriggerEvent {
    Manual,
    Schedule {
        cron: String,
        time: Timestamp,
    },
    Git {
        event: GitEvent,
        branch: String,
        commit: CommitId,
        /// The branch's tip before, unless the branch is new.
        previous: Option<CommitId>,
        author: String,
        subject: String,
    },
    FileWatch {
        root: String,
        /// The first of the changed files, of which there are `count`.
        paths: Vec<String>,
        count: usize,
    },
    RunCompleted {
        run: RunId,
        workflow: Option<String>,
        status: State,
        reason: Option<String>,
        branch: Option<String>,
        task: Option<TaskNumber>,
        deliverable: Option<String>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GitEvent {
    Commit,
}

impl TriggerEvent {
    pub fn of(firing: &Firing) -> Result<Self, Failure> {
        Self::deserialize(&firing.fired.trigger).context("could not read what triggered it")
    }

    pub fn to_json(&self) -> Value {
        json!(self)
    }

    /// The `type` in its JSON.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Manual => "manual",
            Self::Schedule { .. } => "schedule",
            Self::Git { .. } => "git",
            Self::FileWatch { .. } => "file-watch",
            Self::RunCompleted { .. } => "run-completed",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_stored_trigger_is_read_and_written_back_unchanged() {
        let stored = [
            r#"{"type":"manual"}"#,
            r#"{"cron":"0 3 * * *","time":"2026-01-02T03:00:00Z","type":"schedule"}"#,
            r#"{"author":"A","branch":"main","commit":"abc","event":"commit","previous":null,"subject":"S","type":"git"}"#,
            r#"{"count":2,"paths":["a"],"root":"/srv","type":"file-watch"}"#,
            r#"{"branch":null,"deliverable":"D","reason":null,"run":"run_000001","status":"completed","task":1,"type":"run-completed","workflow":"w"}"#,
        ];
        for text in stored {
            let event: TriggerEvent = serde_json::from_str(text).unwrap();
            assert_eq!(event.to_json().to_string(), text);
            assert_eq!(event.to_json()["type"], event.type_name());
        }
    }
}
