//! Going on with another engine: on the person's order, or because the present one is out.

use std::time::Duration;

use jiff::Timestamp;

use super::Machine;
use crate::failure::Failure;
use crate::ids::EngineId;
use crate::run::hand_over::{self, HandOverReport};
use crate::run::{Change, Event, MessageKind, ModelOptions, Outage, Phase, Switch};

/// How long a run keeps away from an engine that is out and names no reset time.
const COOL_DOWN: Duration = Duration::from_secs(30 * 60);

/// When an engine that is out can work again.
#[derive(Clone, Copy)]
pub(super) enum Reset {
    At(Timestamp),
    Unknown,
    Never,
}

impl Machine {
    pub(super) fn order_switch(&mut self, switch: Switch) -> Result<(), Failure> {
        self.check_budget(switch.budget)?;
        self.request(Change::Switch(switch));
        Ok(())
    }

    /// The engine is gone, and the work is saved. These events are written together, so a keeper
    /// that dies leaves the switch either still to do or done.
    pub(super) fn switched(&mut self, switch: Switch, report: &HandOverReport) {
        let note = hand_over::note(&self.run, &switch, report);
        let Switch { engine: to, model, prompt, budget, cause } = switch;
        let (from, model) = (self.run.engine, model.or(&self.run.engines.idle[to].model));
        if let Some(cause) = &cause {
            self.note(format!("The run has switched from {from} to {to}: {cause}"));
        }
        self.record(Event::EngineSwitched { from, to, model, cause });
        if report.is_conversation_lost {
            self.record(Event::ConversationLost);
        }
        if self.run.status.phase != Phase::Live {
            self.record(Event::Resumed { budget });
        }
        self.queue_message(MessageKind::HandOver, note);
        prompt.into_iter().for_each(|prompt| self.queue_message(MessageKind::FollowUp, prompt));
    }

    /// The present engine is out, and `other` is its fallback.
    pub(super) fn fall_back(&mut self, other: EngineId, cause: String, reset: Reset) {
        let (engine, now) = (self.run.engine, self.clock.wall);
        let (until, retry_at) = match reset {
            Reset::At(time) if time > now => (Some(time), self.retry_time(Some(time))),
            Reset::At(_) | Reset::Unknown => (Some(now + COOL_DOWN), self.retry_time(None)),
            Reset::Never => (None, None),
        };
        let outage = Outage { cause: cause.clone(), until };
        self.record(Event::EngineUnavailable { engine, outage });
        let others_time = match self.run.engines.outages[other].as_ref().map(|it| it.until) {
            Some(None) => None,
            Some(Some(until)) if until > now => Some(until),
            // Going straight back, with nothing done in between, could go on for ever.
            Some(Some(_)) if self.run.engines.is_untried => self.retry_time(None),
            _ => return self.request_fallback(other, cause),
        };
        let others_cause = self.run.engines.outages[other].as_ref().map(|it| it.cause.as_str());
        let reason = match others_cause {
            Some(also) => format!("{}; {other} is out too: {also}", cause.trim_end_matches('.')),
            None => cause,
        };
        match retry_at.into_iter().chain(others_time).min() {
            Some(time) if !self.has_parked_too_often() => self.park_until(reason, time),
            _ => self.fail_run(reason),
        }
    }

    /// Whether a parked run wakes with its fallback, since only that is back.
    pub(super) fn wakes_with_fallback(&mut self) -> bool {
        let (engines, now) = (&self.run.engines, self.clock.wall);
        let other = self.run.fallback().filter(|other| engines.is_available(*other, now));
        let outage = engines.outages[self.run.engine].clone();
        let outage = outage.filter(|_| !engines.is_available(self.run.engine, now));
        let Some((other, outage)) = other.zip(outage) else { return false };
        self.request_fallback(other, outage.cause);
        true
    }

    fn request_fallback(&mut self, engine: EngineId, cause: String) {
        let (model, budget) = (ModelOptions::default(), self.run.budget);
        let switch = Switch { engine, model, prompt: None, budget, cause: Some(cause) };
        self.request(Change::Switch(switch));
    }
}
