//! A run's Task, as its keeper and a landing read it. The keeper's writes are in `entries`.

mod entries;
mod others_work;

use baton_core::failure::Failure;
use baton_core::ids::{CommitId, StreamId, TaskNumber};
use baton_core::task::{self, CurrentContent, Event, Session, StatementKind, Task, Verdict};
use baton_ledger::TaskStore;
use baton_workspace::Workspace;
use serde::Serialize;

pub use self::entries::{Applied, apply};
pub use self::others_work::{TaskChanges, task_changes};
pub use crate::current::is_proved;
use crate::loading::load;
use crate::service::{LoadedTask, TaskService};
use crate::{CallingRun, Host, current};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FactStatus {
    pub number: u32,
    pub text: String,
    pub stale: bool,
    /// The commands that it cites, as one shell line.
    pub command: String,
}

impl FactStatus {
    /// One line for an agent, which says how to verify it again.
    pub fn advice(&self) -> String {
        let (number, words) = (self.number, task::quote(&baton_core::text::clip(&self.text, 200)));
        format!("#{number} {words}; check again with `memprove run -- {}`", self.command)
    }
}

/// A Task that a run is to continue.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TaskOverview {
    pub stream: StreamId,
    pub title: String,
    pub check: Option<String>,
    /// The Task's last checkpoint commit.
    pub commit: Option<CommitId>,
}

/// The Evidence that would complete the Task: the newest that is verified, or else the newest.
#[derive(Clone, Debug, Serialize)]
pub struct Proof {
    pub command: String,
    pub result: String,
    pub verdict: Verdict,
    /// The files that made it stale, where they are known.
    pub changed: Vec<String>,
}

/// Finds a Task by number, and refuses one whose record fails verification.
pub fn find(
    store: &mut dyn TaskStore,
    workspace: &Workspace,
    number: TaskNumber,
) -> Result<TaskOverview, Failure> {
    let host = &Host::default();
    let LoadedTask { row, task } = TaskService {
        named: Some(number),
        ..TaskService::for_keeper(store, workspace, host, None)
    }
    .find()?;
    crate::require::intact(&task, number)?;
    let Task { title, check, commit, .. } = task;
    Ok(TaskOverview { stream: row.stream, title, check, commit: commit.map(|(commit, _)| commit) })
}

/// The opening and the Pack for a run's agent.
pub fn briefing(
    store: &mut dyn TaskStore,
    workspace: &Workspace,
    host: &Host,
    calling_run: &CallingRun,
    max_utf16_units: usize,
) -> Result<String, Failure> {
    TaskService::for_keeper(store, workspace, host, Some(*calling_run)).briefing(max_utf16_units)
}

/// Tells for each fact that is not retired whether it is stale on the workspace's current content.
pub fn facts(
    store: &mut dyn TaskStore,
    workspace: &Workspace,
    task: StreamId,
) -> Result<Vec<FactStatus>, Failure> {
    let task = load(store, task)?;
    let current =
        current::contents(workspace, &task, task.live().flat_map(|fact| task.cited(fact)));
    let facts = task.live().filter(|statement| statement.kind == StatementKind::Fact).map(|fact| {
        let commands: Vec<_> =
            task.cited(fact).map(|evidence| evidence.invocation.arguments()).collect();
        FactStatus {
            number: fact.number.0,
            text: fact.text.clone(),
            stale: task.status(fact, &current).verdict() == Verdict::Stale,
            command: commands.join(" && "),
        }
    });
    Ok(facts.collect())
}

/// Finds the Task's [`Proof`]. There is none if neither tests nor the Task's check ever ran on all
/// of the files.
pub fn proof(
    store: &mut dyn TaskStore,
    workspace: &Workspace,
    task: StreamId,
) -> Result<Option<Proof>, Failure> {
    let task = load(store, task)?;
    let current = current::for_completion(workspace, &task)?;
    let Some((run, status)) = task.proof(&current) else { return Ok(None) };
    let changed = match (status, current.content_for(run)) {
        (task::EvidenceStatus::Stale(_), Some(now)) => {
            workspace.changes(&CurrentContent::key(run).1, now)?
        }
        _ => None,
    };
    let check = task.check.clone().filter(|_| task.is_check(run));
    Ok(Some(Proof {
        command: check.unwrap_or_else(|| run.invocation.line()),
        result: match status {
            task::EvidenceStatus::Overruled(later) => {
                format!("it passed, and then failed in {later}")
            }
            _ => run.result(),
        },
        verdict: status.verdict(),
        changed: changed.into_iter().flatten().map(|change| change.path).collect(),
    }))
}

pub fn open_sessions(store: &mut dyn TaskStore, task: StreamId) -> Result<Vec<Session>, Failure> {
    Ok(load(store, task)?.sessions.open().cloned().collect())
}

/// The checkpoint commits of all the Task's runs, on whatever machine.
pub fn commits(store: &mut dyn TaskStore, task: StreamId) -> Result<Vec<CommitId>, Failure> {
    let mut commits = Vec::new();
    store.read_task(task, &mut |record| {
        if let Ok(Event::Committed { commit, .. }) = serde_json::from_str(record.body) {
            commits.push(commit);
        }
    })?;
    Ok(commits)
}
