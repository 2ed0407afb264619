//! What made a workflow run.

use baton_config::workflow::{GitEvent, TriggerFields};
use baton_core::failure::{Context, Failure};
use baton_core::forge_event::ForgeEvent;
use baton_core::ids::{CommitId, RunId, TaskNumber};
use baton_core::run::{IssueLink, State};
use baton_ledger::firings::Firing;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The field of a firing's JSON that says how many events it stands for, if more than one.
pub const COALESCED_COUNT: &str = "coalesced_count";
/// The field that lists the events which a window has gathered into a firing, besides its own.
pub const EARLIER_EVENTS: &str = "earlier";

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
        /// What the agent gave to `emit_output`, unless that was text.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        output: Option<Value>,
    },
    /// From GitHub or Gitea.
    Github(Box<ForgeEvent>),
    /// From `lk trigger fire`.
    External {
        data: Value,
    },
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
            Self::Github(_) => "github",
            Self::External { .. } => "external",
        }
    }

    /// Whether it comes from outside this machine's projects, so that its text may be anybody's.
    pub fn is_remote(&self) -> bool {
        matches!(self, Self::Github(_) | Self::External { .. })
    }

    /// Why a person has to approve its run before anything is spent, in words for the inbox.
    pub fn needs_approval(&self) -> Option<String> {
        let Self::Github(event) = self else { return None };
        event.needs_approval.clone()
    }

    /// The issue or pull request that it happened on.
    pub fn issue(&self) -> Option<IssueLink> {
        let Self::Github(event) = self else { return None };
        event.issue()
    }

    /// What a prompt or a condition of `workflow` can name. `recorded` is this event's firing's JSON.
    pub fn fields(&self, recorded: &Value, workflow: &str) -> TriggerFields {
        let mut aliases = match self {
            Self::Git { commit, .. } => json!({ "sha": commit }),
            Self::FileWatch { paths, count, .. } => {
                json!({ "path": paths.first(), COALESCED_COUNT: count })
            }
            Self::RunCompleted { run, workflow, deliverable, .. } => {
                json!({ "from": workflow, "from_run": run, "output": deliverable })
            }
            Self::External { data } => {
                let mut aliases = if data.is_object() { data.clone() } else { json!({}) };
                aliases["event"] = data.clone();
                aliases
            }
            _ => json!({}),
        };
        let common = [
            ("source", json!(self.type_name())),
            ("workflow", json!(workflow)),
            (COALESCED_COUNT, json!(1)),
        ];
        for (name, value) in common {
            aliases.as_object_mut().map(|aliases| aliases.entry(name).or_insert(value));
        }
        let is_free_form = matches!(self, Self::External { .. });
        TriggerFields { event: recorded.clone(), aliases, is_free_form }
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
