//! Tasks: what is claimed, on what Evidence, and what the next agent will read.

use std::cmp::Reverse;
use std::sync::Arc;

use askama::Template;
use axum::extract::{Path, Query, State};
use axum::response::Response;
use baton_core::failure::Failure;
use baton_core::ids::{SessionId, TaskNumber};
use baton_core::task::{Role, SessionState, StatementKind, TaskState};
use baton_runs::history::{KnownProject, TaskDetails, WorkFiles};
use baton_tasks::response::{EvidenceView, Integrity, SessionView, StatementView, TaskView};
use serde::Deserialize;

use super::checks::CheckList;
use super::frame::{Section, page};
use super::proof::ProofPanel;
use super::status::StatusView;
use crate::state::App;

/// How many Tasks of a project, and statements of a kind, are shown: the latest.
const SHOWN: usize = 200;

#[derive(Template)]
#[template(path = "tasks.html")]
struct List {
    projects: Vec<(KnownProject, Result<Vec<TaskView>, Failure>)>,
}

pub async fn list(State(app): State<Arc<App>>) -> Response {
    page(app, Section::Tasks, |context| {
        let mut projects = Vec::new();
        for project in context.runs.known_projects()? {
            let mut tasks = context.runs.tasks_of(&project.root);
            if let Ok(tasks) = &mut tasks {
                tasks.sort_by_key(|task| (task.state != TaskState::Open, Reverse(task.updated_at)));
            }
            if !tasks.as_ref().is_ok_and(Vec::is_empty) {
                projects.push((project, tasks));
            }
        }
        Ok(("Tasks".into(), List { projects }))
    })
    .await
}

#[derive(Template)]
#[template(path = "session.html")]
struct Branch {
    session: SessionView,
    /// Drawn already, since a template can't hold itself.
    children: Vec<String>,
}

impl Branch {
    fn under(parent: Option<SessionId>, all: &[SessionView]) -> Vec<Self> {
        // Only an earlier Session counts as a parent, so a damaged record can't make a circle.
        let parent_of = |index: usize| {
            all[index].parent.filter(|id| all[..index].iter().any(|earlier| earlier.id == *id))
        };
        let branch = |index: usize| {
            let children = Self::under(Some(all[index].id), all);
            let children = children.iter().map(Self::to_string).collect();
            Self { session: all[index].clone(), children }
        };
        let is_child = |&index: &usize| {
            (parent.is_none() || all[index].parent == parent) && parent_of(index) == parent
        };
        (0..all.len()).filter(is_child).map(branch).collect()
    }

    fn role(&self) -> (&'static str, &'static str) {
        match self.session.role {
            Role::Orchestrator => ("agent", "Agent"),
            Role::SubAgent => ("agent", "Subagent"),
            Role::Human => ("person", "Person"),
        }
    }

    fn state(&self) -> &'static str {
        match self.session.state {
            SessionState::Open => "open",
            SessionState::Ended => "ended",
            SessionState::Abandoned => "abandoned",
        }
    }
}

#[derive(Template)]
#[template(path = "task.html")]
struct One {
    project: KnownProject,
    details: TaskDetails,
    proof: Option<ProofPanel>,
    /// Those of the latest run that has a check.
    checks: Option<CheckList>,
    in_checkout: bool,
    sessions: Vec<Branch>,
}

impl One {
    /// Whether a run has its check, and there is no proof that is both confirmed and current.
    fn is_doubtful(&self) -> bool {
        let is_good = self.proof.as_ref().map(|proof| proof.words.is_good);
        !is_good.unwrap_or(!self.details.pack.checked_by_run)
    }

    /// The Pack in pieces that each end before a quotation mark. Many systems have no font with
    /// those marks, so the page draws them.
    fn pieces(text: &str) -> Vec<(&str, Option<char>)> {
        const MARKS: [char; 2] = ['「', '」'];
        let marks = text.chars().filter(|c| MARKS.contains(c)).map(Some).chain([None]);
        text.split(MARKS).zip(marks).collect()
    }

    /// Under each heading, the latest first.
    fn statements(&self) -> Vec<(&'static str, Vec<&StatementView>)> {
        let kinds = [
            ("Next action", StatementKind::NextAction),
            ("Facts", StatementKind::Fact),
            ("Open items", StatementKind::OpenItem),
            ("Decisions", StatementKind::Decision),
        ];
        let all = self.details.pack.statements.iter().rev();
        let groups =
            kinds.map(|(name, kind)| (name, all.clone().filter(|s| s.kind == kind).collect()));
        groups.into_iter().filter(|(_, group): &(_, Vec<_>)| !group.is_empty()).collect()
    }
}

#[derive(Deserialize)]
pub struct Against {
    #[serde(default)]
    checkout: bool,
}

pub async fn one(
    State(app): State<Arc<App>>,
    Path((key, task)): Path<(String, TaskNumber)>,
    Query(against): Query<Against>,
) -> Response {
    page(app, Section::Tasks, move |context| {
        let project = context.runs.known_project(&key)?;
        let details = context.runs.task_details(&project.root, task, against.checkout)?;
        let sessions = Branch::under(None, &details.pack.sessions);
        let proof = details.pack.proof.as_ref().map(ProofPanel::new);
        let checked = details.runs.iter().find(|run| run.check.is_some());
        // The Task is shown also where a run's record can't be read.
        let history = checked.and_then(|run| context.runs.history(run.id).ok());
        let checks = history.as_ref().map(CheckList::short);
        Ok((
            format!("Task {task}"),
            One { project, details, proof, checks, in_checkout: against.checkout, sessions },
        ))
    })
    .await
}

#[derive(Template)]
#[template(path = "evidence.html")]
struct Proof {
    project: KnownProject,
    evidence: EvidenceView,
}

pub async fn evidence(
    State(app): State<Arc<App>>,
    Path((key, task, label)): Path<(String, TaskNumber, String)>,
) -> Response {
    page(app, Section::Tasks, move |context| {
        let project = context.runs.known_project(&key)?;
        let number = label.parse().map_err(Failure::new)?;
        let evidence = context.runs.evidence_of(&project.root, task, number)?;
        Ok((format!("Evidence {number}"), Proof { project, evidence }))
    })
    .await
}
