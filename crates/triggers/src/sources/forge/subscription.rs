//! What one workflow wants from its forge, and what a poll has found for it.

use baton_config::workflow::{ForgeTrigger, StartPoint, Trigger, TriggerEntry, Workflow};
use baton_core::failure::Failure;
use baton_core::run::Run;
use baton_ledger::firings::Outcome;
use baton_runs::TriggerEvent;

use super::mark::{Feed, Mark};

#[derive(Clone)]
pub struct Subscription {
    pub workflow: String,
    /// Never empty.
    pub entries: Vec<TriggerEntry>,
    /// Whether it has `from: trigger`.
    pub starts_from_trigger: bool,
    pub mark: Mark,
    /// What is to be recorded together with `mark`.
    pub found: Vec<Found>,
}

/// An event that has passed a workflow's filters.
#[derive(Clone)]
pub struct Found {
    pub event: TriggerEvent,
    /// The run that did it.
    pub cause: Option<Run>,
    /// Why it starts no run, if that is known already.
    pub refusal: Option<Outcome>,
}

impl Subscription {
    /// `None` for a workflow without `on.github`. Its mark is yet to be read.
    pub fn of(workflow: &Workflow) -> Option<Self> {
        let entries = workflow.triggers.iter().filter(|entry| filters(entry).is_some());
        let subscription = Self {
            workflow: workflow.name.clone(),
            entries: entries.cloned().collect(),
            starts_from_trigger: workflow.from == Some(StartPoint::Trigger),
            mark: Mark::default(),
            found: Vec::new(),
        };
        (!subscription.entries.is_empty()).then_some(subscription)
    }

    pub fn feeds(&self) -> Vec<Feed> {
        self.entries.iter().filter_map(filters).flat_map(Feed::all_of).collect()
    }

    pub fn add_problem(&mut self, failure: &Failure) {
        let (problems, problem) = (&mut self.mark.status.problems, failure.to_string());
        if !problems.contains(&problem) {
            problems.push(problem);
        }
    }
}

pub fn filters(entry: &TriggerEntry) -> Option<&ForgeTrigger> {
    let Trigger::Forge(filters) = &entry.trigger else { return None };
    Some(filters)
}
