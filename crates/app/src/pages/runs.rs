//! The list of runs, and the form that starts one.

use std::cell::LazyCell;
use std::sync::Arc;

use askama::Template;
use axum::extract::{Query, State};
use axum::response::Response;
use baton_core::failure::Failure;
use baton_core::forge::PullRequestState;
use baton_core::run::{self, Summary};
use baton_runs::RunView;
use baton_runs::history::KnownProject;
use baton_runs::workflows::WorkflowInfo;
use serde::Deserialize;

use super::frame::{PageContext, Section, page};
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
    pub fn all(context: &PageContext, views: Vec<RunView>) -> Vec<Self> {
        let row = |RunView { summary: run, updated_at, .. }| {
            let (project, status) = (context.project(&run.project), StatusView::of(&run));
            Self { run, project, status, active: Ago(updated_at) }
        };
        views.into_iter().map(row).collect()
    }

    /// Where its work has gone, with the class that colours that.
    pub fn landing(&self) -> Option<(&'static str, String)> {
        let Summary { landed, pull_request, branch, state, .. } = &self.run;
        match (landed, pull_request) {
            (Some(_), _) => Some(("verified", "landed".into())),
            (None, Some(link)) if link.state == PullRequestState::Open => {
                Some(("open", format!("pull request {}", link.number)))
            }
            _ => (state.has_ended() && branch.is_some()).then(|| ("", "not landed".into())),
        }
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
    fn finds(&self, context: &PageContext, Row { run, project, .. }: &Row) -> bool {
        let workflow = run.workflow.as_deref().unwrap_or_default();
        let text = format!("{} {} {} {workflow}", run.id, run.name, run.title).to_lowercase();
        let prompt = LazyCell::new(|| context.app.prompts.lowercase(&context.runs, run.id));
        let has = |word| text.contains(word) || prompt.contains(word);
        (self.project.is_empty() || self.project == project.key)
            && self.words.to_lowercase().split_whitespace().all(has)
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
        let mut rows = Row::all(context, context.runs.list(None)?);
        let has_any = !rows.is_empty();
        rows.retain(|row| filter.finds(context, row));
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
    /// `None` if the chosen project is not one of `projects`.
    workflows: Option<Result<Vec<WorkflowInfo>, Failure>>,
}

pub async fn new(State(app): State<Arc<App>>, Query(filter): Query<Filter>) -> Response {
    page(app, Section::Runs, move |context| {
        let known = context.runs.known_projects()?;
        // No other project stands in for one that was asked for.
        let latest = known.first().filter(|_| filter.project.is_empty());
        let chosen = latest.map_or(filter.project, |project| project.key.clone());
        let project = known.iter().find(|known| known.key == chosen);
        let workflows = project.map(|project| context.runs.workflows_of(project));
        let placed = |project: &KnownProject| {
            (project.clone(), under_home(&project.root, &context.app.home.user))
        };
        let projects = known.iter().map(placed).collect();
        Ok(("New run".into(), New { projects, chosen, workflows }))
    })
    .await
}
