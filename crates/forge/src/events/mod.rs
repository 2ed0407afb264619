//! Finding a repository's events by polling. The forges' own feeds of events are late, capped or
//! incomplete, so these are read from the records that each event leaves.

mod history;
mod issues;

pub(crate) use history::{Change, EventRoutes, Subject};
pub(crate) use issues::IssueTracker;

use std::collections::HashSet;

use baton_core::forge::RepoName;
use baton_core::forge_event::EventKind;
use jiff::Timestamp;

use crate::error::Result;
use crate::types::Event;

pub(crate) fn since(
    forge: &impl EventRoutes,
    tracker: &IssueTracker,
    repo: &RepoName,
    kinds: &[EventKind],
    since: Timestamp,
) -> Result<Vec<Event>> {
    let mut events = Vec::new();
    if kinds.iter().any(|kind| kind.has_issue()) {
        events.extend(tracker.events(forge, repo, kinds, since)?);
    }
    if kinds.contains(&EventKind::Push) {
        events.extend(forge.pushes(repo, since)?);
    }
    if kinds.contains(&EventKind::WorkflowRun) {
        events.extend(forge.ci_runs(repo, since)?);
    }
    events.retain(|it| it.data.occurred_at >= since && kinds.contains(&it.data.event));
    // What is added to a list between two of its pages moves an item from the one to the next.
    let mut ids = HashSet::new();
    events.retain(|it| ids.insert(it.data.id.clone()));
    events.sort_by_key(|it| it.data.occurred_at);
    Ok(events)
}
