//! `schedule`. The mark is the time up to which it has fired, so a clock set back repeats nothing.

use baton_config::workflow::Schedule;
use baton_core::failure::Failure;
use baton_runs::TriggerEvent;
use jiff::Timestamp;

use super::context::{PollContext, fired};
use crate::due::Due;

pub fn poll(context: &mut PollContext<'_>, schedule: &Schedule) -> Result<bool, Failure> {
    let now = Timestamp::now();
    let mark: Option<Timestamp> = context.mark()?;
    context.again = Due::at(schedule.next_after(mark.map_or(now, |mark| mark.max(now))));
    match (mark, schedule.latest(now)) {
        (None, _) => context.advance(&now, Vec::new()),
        (Some(mark), Some((time, cron))) if time > mark => {
            let trigger = TriggerEvent::Schedule { cron: cron.into(), time };
            context.advance(&now, vec![fired(&trigger, None)])
        }
        _ => Ok(false),
    }
}
