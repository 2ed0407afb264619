//! The results of a run's check: a list of them, and a page for the output of each.

use std::sync::Arc;

use askama::Template;
use axum::extract::{Path, State};
use axum::response::Response;
use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_runs::history::{CheckKind, CheckResult, RunHistory};

use super::frame::{Section, page};
use crate::state::App;

/// How many of the latest results a short list has, beside the baseline.
const LISTED: usize = 3;

/// The page with the output of the check whose result is the event at `position`.
pub fn check_address(run: RunId, position: u64) -> String {
    format!("runs/{run}/checks/{position}")
}

pub fn name(check: &CheckResult) -> &'static str {
    match check.kind {
        CheckKind::Baseline => "Baseline",
        CheckKind::Attempt => "Check",
        CheckKind::Confirmation => "Fresh copy",
        CheckKind::Merge => "Merged result",
    }
}

fn place(check: &CheckResult) -> &'static str {
    match check.kind {
        CheckKind::Baseline => "It ran on your files, without the run's work, so it is no attempt.",
        CheckKind::Attempt => "It ran where the agent works.",
        CheckKind::Confirmation => "It ran on a fresh copy of the run's commit.",
        CheckKind::Merge => "It ran on a fresh copy of a merge with the run's work.",
    }
}

pub fn class(check: &CheckResult) -> &'static str {
    match check.kind {
        CheckKind::Baseline => "baseline",
        _ if check.passed => "good",
        _ => "bad",
    }
}

#[derive(Template)]
#[template(path = "checks.html")]
pub struct CheckList {
    run: RunId,
    /// The latest first.
    checks: Vec<CheckResult>,
    /// How many more the run has.
    others: usize,
}

impl CheckList {
    /// The latest results, and the baseline that they are compared with.
    pub fn short(RunHistory { run, checks: all, .. }: &RunHistory) -> Self {
        let baseline = all.iter().rposition(|check| check.kind == CheckKind::Baseline);
        let is_listed = |index: &usize| index + LISTED >= all.len() || Some(*index) == baseline;
        let checks: Vec<_> =
            (0..all.len()).rev().filter(is_listed).map(|it| all[it].clone()).collect();
        Self { run: run.spec.id, others: all.len() - checks.len(), checks }
    }
}

#[derive(Template)]
#[template(path = "check.html")]
struct Output {
    run_name: String,
    check: CheckResult,
    all: CheckList,
}

pub async fn output(
    State(app): State<Arc<App>>,
    Path((run, position)): Path<(String, u64)>,
) -> Response {
    page(app, Section::Runs, move |context| {
        let RunHistory { run, mut checks, .. } =
            context.runs.history(context.runs.find(&run)?.id)?;
        let (id, run_name) = (run.spec.id, run.spec.name);
        let check = checks.iter().find(|check| check.position == position).cloned();
        let check = check.ok_or_else(|| Failure::new(format!("{id} has no such check")))?;
        checks.reverse();
        let title = format!("{} of {run_name}", name(&check));
        Ok((title, Output { run_name, check, all: CheckList { run: id, checks, others: 0 } }))
    })
    .await
}
