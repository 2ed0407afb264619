//! A run's changes: all of them, one holder's, or those since the person's comments.

use askama::Template;
use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::{BudgetKey, Holder, Run};
use baton_runs::history::{Action, HolderPeriod, RunHistory};
use baton_runs::{DiffForm, RunDiff, RunReader};
use serde::Deserialize;

use super::diff::DiffPage;
use super::timeline::agent_name;
use crate::text::local;

#[derive(Deserialize)]
pub struct ChangesQuery {
    /// Counted from 1.
    stretch: Option<usize>,
    #[serde(default)]
    since_comments: bool,
    page: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Whole,
    /// Counted from 1.
    Stretch(usize),
    SinceComments,
}

impl Part {
    fn query(self) -> String {
        match self {
            Self::Whole => "stretch=0".into(),
            Self::Stretch(number) => format!("stretch={number}"),
            Self::SinceComments => "since_comments=true".into(),
        }
    }
}

struct Choice {
    part: Part,
    /// The class of its holder's colour.
    holder: Option<&'static str>,
    name: String,
}

#[derive(Template)]
#[template(path = "changes.html")]
pub struct Changes {
    run: RunId,
    /// Under which the browser keeps drafts. Run numbers repeat after a reset.
    unique_name: String,
    choices: Vec<Choice>,
    chosen: Part,
    was_updated: bool,
    sheet: Result<DiffPage, Failure>,
    /// Why the files that decide the check are not marked.
    unmarked: Option<Failure>,
    /// What comments would be sent as, if the run takes them now.
    sent_as: Option<&'static str>,
    needs_budget: bool,
    higher_budget: String,
}

impl Changes {
    pub fn new(runs: &RunReader, history: &RunHistory, query: &ChangesQuery) -> Self {
        let (run, choices) = (&history.run, choices(history));
        let asked = query.stretch.map_or(Part::Whole, Part::Stretch);
        let chosen = match if query.since_comments { Part::SinceComments } else { asked } {
            Part::Stretch(number) if !(1..=history.lanes.stretches.len()).contains(&number) => {
                Part::Whole
            }
            Part::SinceComments if run.work.reviewed.is_none() => Part::Whole,
            part => part,
        };
        let (diff, was_updated) = diff_of(runs, history, chosen);
        let deciding = diff.as_ref().ok().map(|diff| runs.deciding_files(run, diff)).transpose();
        let unmarked = deciding.as_ref().err().cloned();
        let address = format!("runs/{}/changes?{}&page=", run.spec.id, chosen.query());
        let sheet = diff.and_then(|diff| diff.bytes(DiffForm::Readable)).map(|patch| {
            DiffPage::new(&String::from_utf8_lossy(&patch), query.page, address)
                .for_review(deciding.ok().flatten().unwrap_or_default())
        });
        let is_spent = run.budget.spent(&BudgetKey::ALL, &history.summary.usage).is_some();
        Self {
            run: run.spec.id,
            unique_name: run.spec.unique_name(),
            sent_as: sent_as(run),
            higher_budget: super::status::higher_budget(&history.summary),
            needs_budget: is_spent && Action::FollowUp.is_allowed_for(run),
            choices,
            chosen,
            was_updated,
            sheet,
            unmarked,
        }
    }
}

/// Also returns whether an update was merged in during that part.
fn diff_of(
    runs: &RunReader,
    RunHistory { run, lanes, .. }: &RunHistory,
    part: Part,
) -> (Result<RunDiff, Failure>, bool) {
    match part {
        Part::Whole => (runs.diff(run), false),
        Part::Stretch(number) => {
            let stretch = &lanes.stretches[number - 1];
            (runs.diff_of(run, stretch), stretch.was_updated)
        }
        Part::SinceComments => {
            let has_moved = run.work.reviewed.as_ref().is_some_and(|it| it.1 != run.work.base);
            (runs.diff_since_review(run), has_moved)
        }
    }
}

fn choices(RunHistory { run, lanes, .. }: &RunHistory) -> Vec<Choice> {
    let plain = |part, name: &str| Choice { part, holder: None, name: name.into() };
    let of_stretch = |(number, stretch): (usize, &HolderPeriod)| {
        let (class, who) = match stretch.holder {
            Holder::Agent => ("agent", agent_name(stretch.engine, lanes)),
            Holder::Person => ("person", "You"),
        };
        let name = format!("{who}, from {}", local(stretch.began, "%H:%M"));
        Choice { part: Part::Stretch(number), holder: Some(class), name }
    };
    let mut choices = vec![plain(Part::Whole, "Whole run")];
    choices.extend(
        run.work.reviewed.is_some().then(|| plain(Part::SinceComments, "Since your comments")),
    );
    choices
        .extend((1..).zip(&lanes.stretches).filter(|_| lanes.stretches.len() > 1).map(of_stretch));
    choices
}

fn sent_as(run: &Run) -> Option<&'static str> {
    let ways = [(Action::FollowUp, "one follow-up"), (Action::Steer, "guidance")];
    ways.into_iter().find(|(action, _)| action.is_allowed_for(run)).map(|(_, name)| name)
}
