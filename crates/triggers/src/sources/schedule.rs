//! `schedule`. The mark is the time up to which it has fired, so a clock set back repeats nothing.

use baton_config::workflow::Schedule;
use baton_core::failure::Failure;
use jiff::Timestamp;
use serde_json::json;

use super::{Look, fired};
use crate::cycle::Due;

pub fn look(look: &mut Look<'_>, schedule: &Schedule) -> Result<bool, Failure> {
    let now = Timestamp::now();
    let mark: Option<Timestamp> = look.mark()?;
    look.again = Due::at(schedule.next_after(mark.map_or(now, |mark| mark.max(now))));
    match (mark, schedule.latest(now)) {
        (None, _) => look.advance(&now, Vec::new()),
        (Some(mark), Some((time, cron))) if time > mark => {
            let trigger = json!({ "type": "schedule", "cron": cron, "time": time });
            look.advance(&now, vec![fired(trigger, None)])
        }
        _ => Ok(false),
    }
}
