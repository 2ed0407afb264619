//! `run-completed`. The mark is the last ending of a run that has been seen.

use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::{Event, Run, State};
use baton_core::text;
use baton_ledger::{Ledger, RunLog};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Look, fired};

/// How much of a deliverable a trigger carries, in characters.
const DELIVERABLE_LIMIT: usize = 8000;

/// The run tells apart two endings in one millisecond.
type Place = (Timestamp, u32);

pub fn look(
    look: &mut Look<'_>,
    workflows: &[String],
    states: &[State],
    daemon_started: Timestamp,
) -> Result<bool, Failure> {
    let host = look.host;
    look.watch(&host.home.state)?;
    look.ledger.wait_for_writer()?;
    let Some(mark) = look.mark::<Place>()? else {
        return look.advance(&(Timestamp::now(), 0), Vec::new());
    };
    let is_followed = |name: Option<&String>| match workflows {
        [] => name != Some(&look.source.workflow),
        _ => name.is_some_and(|name| workflows.iter().any(|one| one.eq_ignore_ascii_case(name))),
    };
    // Only up to now: the runs are read one by one, and an earlier one may end meanwhile.
    let now = Timestamp::now();
    let mut endings = Vec::new();
    for row in look.ledger.runs_since(&look.checkout.project().key, mark.0)? {
        if row.summary.state.has_ended() && is_followed(row.summary.workflow.as_ref()) {
            let ending = last_ending(look.ledger, row.summary.id);
            endings.extend(ending.filter(|(place, _)| *place > mark && place.0 <= now));
        }
    }
    endings.sort_by_key(|(place, _)| *place);
    let Some((last, _)) = endings.last() else { return Ok(false) };
    let last = *last;
    // One that a reboot cut off is about to be resumed.
    let goes_on = |time, run: &Run| time < daemon_started && run.awaits_recovery();
    endings.retain(|((time, _), run)| states.contains(&run.state()) && !goes_on(*time, run));
    let missed = endings.iter().filter(|((time, _), _)| *time < daemon_started).count();
    let each = endings.iter().skip(missed.saturating_sub(1));
    look.advance(&last, each.map(|(_, run)| fired(describe(run), Some(run))).collect())
}

/// A run whose record does not hold fires nothing, and holds up no other.
fn last_ending(ledger: &Ledger, id: RunId) -> Option<(Place, Run)> {
    let (mut log, mut ended) = (RunLog::new(ledger, id).ok()?, None);
    let read = log.catch_up(ledger, |logged| {
        if matches!(logged.event, Event::Ended(_)) {
            ended = Some(logged.record.time);
        }
    });
    read.ok()?;
    Some(((ended?, id.0), log.run()?.clone()))
}

fn describe(run: &Run) -> Value {
    let run = run.summary();
    json!({
        "type": "run-completed", "run": run.id, "workflow": run.workflow, "status": run.state,
        "reason": run.reason, "branch": run.branch, "task": run.task,
        "deliverable": run.deliverable.as_ref().map(|words| text::clip(words, DELIVERABLE_LIMIT)),
    })
}
