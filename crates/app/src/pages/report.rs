//! The first screen: what has happened lately in every project, ordered by what needs the person.

use std::sync::Arc;

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use baton_core::text;
use baton_runs::history::KnownProject;
use baton_runs::report::{DEFAULT_PERIOD, Report, ReportEntry};

use super::frame::{Section, page};
use super::inbox::Items;
use crate::state::App;

#[derive(Template)]
#[template(path = "report.html")]
struct ReportPage {
    /// The held calls and questions, which can be answered here.
    items: Items,
    report: Report,
    projects: Vec<KnownProject>,
}

impl ReportPage {
    fn total(&self) -> String {
        format!("{}, {}", text::count(self.report.entries.len(), "run"), self.report.usage)
    }

    fn project(&self, entry: &ReportEntry) -> String {
        KnownProject::find(&self.projects, &entry.view.summary.project).name
    }
}

pub async fn show(State(app): State<Arc<App>>) -> Response {
    page(app, Section::Report, |context| {
        let report = context.runs.report(None, DEFAULT_PERIOD)?;
        let (items, projects) = (Items::decisions(context)?, context.runs.all_projects()?);
        Ok(("Report".into(), ReportPage { items, report, projects }))
    })
    .await
}
