//! `run-completed`. The mark is the last ending of a run that has been seen.

use baton_config::workflow::RunCompleted;
use baton_core::evidence::Secrets;
use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::{Event, Run, State, Summary};
use baton_core::text;
use baton_ledger::{Ledger, RunLog};
use baton_runs::TriggerEvent;
use jiff::Timestamp;

use super::context::{PollContext, fired};

/// How much of a deliverable a trigger carries, in characters.
const DELIVERABLE_LIMIT: usize = 8000;

/// When a run ended, and its number, which orders two endings in one millisecond.
type EndingOrder = (Timestamp, u32);

pub fn poll(
    context: &mut PollContext<'_>,
    RunCompleted { workflows, states }: &RunCompleted,
    daemon_started: Timestamp,
) -> Result<bool, Failure> {
    let host = context.host;
    context.watch(&host.home.state)?;
    context.ledger.wait_for_writer()?;
    let Some(mark) = context.mark::<EndingOrder>()? else {
        return context.advance(&(Timestamp::now(), 0), Vec::new());
    };
    let is_followed = |name: Option<&String>| match workflows[..] {
        [] => name != Some(&context.source.workflow),
        _ => name.is_some_and(|name| workflows.iter().any(|one| one.eq_ignore_ascii_case(name))),
    };
    // Only up to now: the runs are read one by one, and an earlier one may end meanwhile.
    let now = Timestamp::now();
    let mut endings = Vec::new();
    for row in context.ledger.runs_since(&context.checkout.project().key, mark.0)? {
        if row.summary.state.has_ended() && is_followed(row.summary.workflow.as_ref()) {
            let ending = last_ending(context.ledger, row.summary.id);
            endings.extend(ending.filter(|(order, _)| *order > mark && order.0 <= now));
        }
    }
    endings.sort_by_key(|(order, _)| *order);
    let Some((last, _)) = endings.last() else { return Ok(false) };
    let last = *last;
    // One that only lost its keeper is about to be resumed, and one that was denied never ran.
    let was_denied = |run: &Run| run.queued.is_some() && run.state() == State::Aborted;
    endings.retain(|(_, run)| {
        states.contains(&run.state()) && !run.awaits_recovery() && !was_denied(run)
    });
    let missed = endings.iter().filter(|((time, _), _)| *time < daemon_started).count();
    let mut each = endings.iter().map(|(_, run)| fired(&describe(run), Some(run)));
    let missed = context.collapse(each.by_ref().take(missed));
    context.advance(&last, missed.into_iter().chain(each).collect())
}

/// The run's last ending. `None` if its record fails verification, so that it delays no other.
fn last_ending(ledger: &Ledger, id: RunId) -> Option<(EndingOrder, Run)> {
    let (mut log, mut ended) = (RunLog::new(ledger, id).ok()?.masking(Secrets::default()), None);
    let read = log.catch_up(ledger, |logged| {
        if matches!(logged.event, Event::Ended(_)) {
            ended = Some(logged.record.time);
        }
    });
    read.ok()?;
    Some(((ended?, id.0), log.run()?.clone()))
}

fn describe(run: &Run) -> TriggerEvent {
    let Summary {
        id: run, workflow, state: status, reason, branch, task, deliverable, output, ..
    } = run.summary();
    let deliverable = deliverable.map(|words| text::clip(&words, DELIVERABLE_LIMIT).into());
    let output = Some(output).filter(|it| !it.is_string() && !it.is_null());
    TriggerEvent::RunCompleted { run, workflow, status, reason, branch, task, deliverable, output }
}
