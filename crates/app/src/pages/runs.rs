//! The list of runs, and the form that starts one.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Query, State};
use axum::response::Response;
use baton_core::run::{self, Summary};
use baton_runs::RunView;
use baton_runs::history::KnownProject;
use baton_runs::workflows::WorkflowInfo;
use serde::Deserialize;

use super::frame::{Section, page};
use super::status::StatusView;
use crate::state::App;
use crate::text::{Ago, under_home};

const PAGE: usize = 100;

pub struct Row {
    pub run: Summary,
    pub project: KnownProject,
    pub status: StatusView,
    pub active: Ago,
}

impl Row {
    pub fn new(RunView { summary: run, updated_at, .. }: RunView) -> Self {
        let (project, status) = (KnownProject::at(&run.project), StatusView::of(&run));
        Self { run, project, status, active: Ago(updated_at) }
    }

    pub fn is_named(&self) -> bool {
        self.run.name != self.run.id.to_string()
    }
}

type Group = (&'static str, &'static str, fn(&Row) -> bool);

/// The filters by state: in the address, on the page, and which runs.
const GROUPS: [Group; 5] = [
    ("", "All", |_| true),
    ("yours", "Your turn", |row| row.status.is_yours),
    ("live", "Not ended", |row| !row.run.state.has_ended()),
    ("completed", "Completed", |row| row.run.state == run::State::Completed),
    ("stopped", "Stopped short", |row| {
        row.run.state.has_ended() && row.run.state != run::State::Completed
    }),
];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Filter {
    group: String,
    project: String,
    words: String,
    skip: usize,
}

impl Filter {
    fn finds(&self, Row { run, project, .. }: &Row) -> bool {
        let workflow = run.workflow.as_deref().unwrap_or_default();
        let text = format!("{} {} {} {workflow}", run.id, run.name, run.title).to_lowercase();
        (self.project.is_empty() || self.project == project.key)
            && self.words.to_lowercase().split_whitespace().all(|word| text.contains(word))
    }
}

#[derive(Template)]
#[template(path = "runs.html")]
struct List {
    filter: Filter,
    groups: [(&'static str, &'static str, usize); 5],
    projects: Vec<KnownProject>,
    rows: Vec<Row>,
    /// What the next page skips.
    older: Option<usize>,
    has_any: bool,
}

pub async fn list(State(app): State<Arc<App>>, Query(filter): Query<Filter>) -> Response {
    page(app, Section::Runs, |context| {
        let mut rows: Vec<_> = context.runs.list(None)?.into_iter().map(Row::new).collect();
        let has_any = !rows.is_empty();
        rows.retain(|row| filter.finds(row));
        let groups =
            GROUPS.map(|(key, label, has)| (key, label, rows.iter().filter(|r| has(r)).count()));
        if let Some((.., has)) = GROUPS.iter().find(|(key, ..)| *key == filter.group) {
            rows.retain(has);
        }
        let older = Some(filter.skip.saturating_add(PAGE)).filter(|skip| *skip < rows.len());
        let rows = rows.into_iter().skip(filter.skip).take(PAGE).collect();
        let projects = context.runs.known_projects()?;
        Ok(("Runs".into(), List { filter, groups, projects, rows, older, has_any }))
    })
    .await
}

#[derive(Template)]
#[template(path = "new.html")]
struct New {
    /// Each with its place.
    projects: Vec<(KnownProject, String)>,
    chosen: String,
    workflows: Vec<WorkflowInfo>,
}

pub async fn new(State(app): State<Arc<App>>, Query(filter): Query<Filter>) -> Response {
    page(app, Section::Runs, move |context| {
        let known = context.runs.known_projects()?;
        let chosen = known.iter().find(|known| known.key == filter.project).or(known.first());
        let workflows = chosen.map(|project| context.runs.workflows_of(project)).transpose()?;
        let chosen = chosen.map(|project| project.key.clone()).unwrap_or_default();
        let placed = |project: &KnownProject| {
            (project.clone(), under_home(&project.root, &context.app.home.user))
        };
        let projects = known.iter().map(placed).collect();
        Ok(("New run".into(), New { projects, chosen, workflows: workflows.unwrap_or_default() }))
    })
    .await
}
