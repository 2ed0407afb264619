//! What follows when the engine can't go on. Only a run that recovers tries again.

use std::time::Duration;

use jiff::Timestamp;

use super::switching::Reset;
use super::{Fault, Machine};
use crate::run::fold::KEEPERS_REPLACED;
use crate::run::{BudgetKey, Change, Ending, Event, MessageKind, Mode, NoteCause, notes};

/// How many restarts may follow each other with no tool call finished in between.
const RESTARTS_IN_A_ROW: u32 = 5;
/// How many there may be until the person next has a say.
const RESTARTS: u32 = 20;
const FIRST_RESTART_DELAY: Duration = Duration::from_secs(1);

/// After this many restarts, or parkings for an overload, in a row, an outage counts as lasting.
const RESTARTS_BEFORE_FALLBACK: u32 = 3;
const PARKINGS_BEFORE_FALLBACK: u32 = 2;

/// How many times in a row a run may be parked. With no reset time given, that is over five hours.
const PARKINGS: u32 = 16;
const FIRST_PARKING: Duration = Duration::from_secs(15);
const LONGEST_PARKING: Duration = Duration::from_secs(30 * 60);
/// The person is told of a longer wait, since it outlasts a night.
const NOTICEABLE_PARKING: Duration = Duration::from_secs(8 * 3600);

impl Machine {
    pub(super) fn engine_failed(&mut self, fault: Fault, cause: String) {
        // A headless engine is told what is left of the cost budget, and stops by itself there.
        if let Some(key) = self.run.budget.spent(&[BudgetKey::Cost], &self.usage()) {
            return self.out_of_budget(key);
        }
        if let Some((other, reset)) = self.run.fallback().zip(self.outage_of(fault)) {
            return self.fall_back(other, cause, reset);
        }
        if !self.run.recovers() {
            let reason = match fault {
                Fault::Limit { .. } | Fault::Overloaded if self.run.spec.mode == Mode::Headless => {
                    let when = match fault {
                        Fault::Limit { resets_at: Some(at) } => format!("from {}", in_utc(at)),
                        _ => "later".into(),
                    };
                    format!(
                        "{}; `lk resume {}` goes on {when}, and a run with `--recover` would wait \
                         by itself",
                        cause.trim_end_matches('.'),
                        self.run.spec.id
                    )
                }
                _ => cause,
            };
            return self.request(Change::end(Ending::Failed, reason));
        }
        let is_fresh = self.run.messages.pending.values().any(|it| it.kind == MessageKind::Recap);
        match fault {
            // The conversation is not at fault, then, and a third would fare no better.
            Fault::Conversation if is_fresh && self.run.recovery.restarts_in_a_row > 0 => {
                self.fail_run(format!("{cause}, also in a fresh conversation"));
            }
            Fault::Permanent | Fault::Exhausted => self.fail_run(cause),
            Fault::Transient => self.restart(cause, false),
            Fault::Conversation => self.restart(cause, true),
            Fault::Limit { resets_at } => self.park(cause, resets_at),
            Fault::Overloaded => self.park(cause, None),
        }
    }

    /// Whether a fault puts the engine out, so that a fallback is due, and until when.
    fn outage_of(&self, fault: Fault) -> Option<Reset> {
        match fault {
            Fault::Limit { resets_at } => Some(resets_at.map_or(Reset::Unknown, Reset::At)),
            Fault::Exhausted => Some(Reset::Never),
            Fault::Overloaded if self.run.recovery.parkings >= PARKINGS_BEFORE_FALLBACK => {
                Some(Reset::Unknown)
            }
            // A fallback that is not installed or not logged in must not end the run.
            Fault::Permanent if self.run.engines.is_untried => Some(Reset::Never),
            Fault::Overloaded | Fault::Permanent | Fault::Transient | Fault::Conversation => None,
        }
    }

    pub(super) fn keeper_lost(&mut self) {
        self.record(Event::KeeperLost);
        let (id, deaths) = (self.run.spec.id, self.run.keepers_lost);
        if self.run.recovers() && deaths > KEEPERS_REPLACED {
            self.note_about(
                NoteCause::Stopped,
                format!(
                    "The run's keeper has died {deaths} times, so the daemon no longer resumes it. \
                 `lk resume {id}` does."
                ),
            );
        }
    }

    pub(super) fn fail_run(&mut self, cause: String) {
        let id = self.run.spec.id;
        self.note_about(
            NoteCause::Stopped,
            format!("The run has failed: {cause}. `lk resume {id}` tries again."),
        );
        self.request(Change::end(Ending::Failed, cause));
    }

    pub(super) fn restart(&mut self, cause: String, fresh: bool) {
        let setbacks = self.run.recovery;
        let is_outage = !fresh
            && self.run.gate.failure.is_none()
            && setbacks.restarts_in_a_row >= RESTARTS_BEFORE_FALLBACK;
        if let Some(other) = self.run.fallback().filter(|_| is_outage) {
            return self.fall_back(other, cause, Reset::Unknown);
        }
        if setbacks.restarts_in_a_row >= RESTARTS_IN_A_ROW || setbacks.restarts >= RESTARTS {
            return self.fail_run(format!("{cause}, after {} restarts", setbacks.restarts));
        }
        self.request(Change::Restart { cause, fresh });
    }

    /// The engine is gone, and the work is saved.
    pub(super) fn restarted(&mut self, cause: String, fresh: bool) {
        let delay = FIRST_RESTART_DELAY * (1 << self.run.recovery.restarts_in_a_row.min(10));
        self.clock.not_before = Some(self.clock.now + delay);
        if self.run.has_begun() && !fresh {
            self.queue_wake_up(notes::restarted(&cause));
        }
        self.record(Event::EngineRestarting {
            cause: cause.clone(),
            delay_ms: delay.as_millis() as u64,
        });
        if self.run.has_begun() && fresh {
            self.replace_agent(cause);
        }
    }

    /// Tells the agent why it had stopped, unless it has done nothing since it was last told.
    pub(super) fn queue_wake_up(&mut self, note: String) {
        if !self.run.messages.wake_up_unanswered {
            self.queue_message(MessageKind::Note, note);
        } else if self.run.messages.pending.is_empty() {
            self.queue_message(MessageKind::Note, notes::TRY_AGAIN.into());
        }
    }

    pub(super) fn replace_agent(&mut self, why: String) {
        let note = notes::replaced(&why);
        self.record(Event::AgentReplaced { why });
        self.queue_message(MessageKind::Note, note);
    }

    fn park(&mut self, reason: String, resets_at: Option<Timestamp>) {
        match self.retry_time(resets_at) {
            Some(time) => self.park_until(reason, time),
            None => self.fail_run(format!("{reason}, after waiting {PARKINGS} times")),
        }
    }

    /// When to try an engine again. `None` once the run has waited for it often enough.
    pub(super) fn retry_time(&self, resets_at: Option<Timestamp>) -> Option<Timestamp> {
        let parkings = Some(self.run.recovery.parkings).filter(|count| *count < PARKINGS)?;
        let guess = self.clock.wall + LONGEST_PARKING.min(FIRST_PARKING * (1 << parkings));
        Some(resets_at.filter(|at| *at > self.clock.wall).unwrap_or(guess))
    }

    /// A run with a fallback may wait once more, for the other engine.
    pub(super) fn has_parked_too_often(&self) -> bool {
        self.run.recovery.parkings > PARKINGS
    }

    pub(super) fn park_until(&mut self, reason: String, time: Timestamp) {
        let resume_at = Some(time);
        if let Some(at) = resume_at.filter(|at| *at > self.clock.wall + NOTICEABLE_PARKING) {
            let (id, at, reason) = (self.run.spec.id, in_utc(at), reason.trim_end_matches('.'));
            self.note_about(
                NoteCause::Stopped,
                format!(
                    "The run is parked until {at}: {reason}. If the limit is raised before then, \
                 `lk resume {id}` wakes it."
                ),
            );
        }
        self.request(Change::Pause { reason, resume_at });
    }

    pub(super) fn wake(&mut self) {
        if self.wakes_with_fallback() {
            return;
        }
        if self.run.has_begun() {
            self.queue_wake_up(notes::resumed(&self.run));
        }
        self.record(Event::Resumed { budget: self.run.budget });
    }
}

fn in_utc(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}
