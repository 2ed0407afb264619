//! Making one firing of several that have piled up.

use std::time::Duration;

use baton_config::workflow::Workflow;
use baton_core::failure::Failure;
use baton_ledger::firings::{Firing, Outcome};
use baton_ledger::{Ledger, RunFilter};
use baton_runs::{COALESCED_COUNT, EARLIER_EVENTS, TriggerEvent};
use jiff::Timestamp;
use serde_json::Value;

/// How many of the events that a window has gathered are kept beside the latest.
const EARLIER_KEPT: usize = 50;

/// For how long the workflow's last run for a remote event still holds back the next.
pub fn window_left(
    ledger: &Ledger,
    workflow: &Workflow,
    firing: &Firing,
) -> Result<Option<Duration>, Failure> {
    let is_remote = |firing: &Firing| TriggerEvent::of(firing).is_ok_and(|event| event.is_remote());
    let Some(window) = workflow.concurrency.window.filter(|_| is_remote(firing)) else {
        return Ok(None);
    };
    let firings = ledger.firings(&firing.project, &firing.workflow, u32::MAX)?;
    let last = firings.iter().filter(|it| is_remote(it)).find_map(|it| match it.fired.outcome {
        Outcome::Started { run } => Some(run),
        _ => None,
    });
    let Some(run) = last else { return Ok(None) };
    let started = ledger.runs(RunFilter::Id(run), None)?.pop().map(|row| row.created);
    let passed =
        started.and_then(|time| Duration::try_from(Timestamp::now().duration_since(time)).ok());
    Ok(passed.and_then(|passed| window.checked_sub(passed)))
}

/// Makes `later` stand for `earlier` too. With `keeps_event`, its run is told of that event.
pub fn merge(
    ledger: &mut Ledger,
    earlier: &Firing,
    later: &mut Firing,
    keeps_event: bool,
) -> Result<(), Failure> {
    let (mut old, new) = (earlier.fired.trigger.clone(), &mut later.fired.trigger);
    let mut take = |name| old.as_object_mut().and_then(|event| event.remove(name));
    let count = |count: Option<&Value>| count.and_then(Value::as_u64).unwrap_or(1);
    new[COALESCED_COUNT] =
        (count(take(COALESCED_COUNT).as_ref()) + count(new.get(COALESCED_COUNT))).into();
    if keeps_event {
        let events =
            |list: Option<&Value>| list.and_then(Value::as_array).cloned().unwrap_or_default();
        let mut all = events(take(EARLIER_EVENTS).as_ref());
        all.extend([old].into_iter().chain(events(new.get(EARLIER_EVENTS))));
        new[EARLIER_EVENTS] = all.split_off(all.len().saturating_sub(EARLIER_KEPT)).into();
    }
    let outcome = Outcome::skipped(format_args!("firing {} stands for it", later.number));
    Ok(ledger.merge_firings(earlier.number, &outcome, later)?)
}
