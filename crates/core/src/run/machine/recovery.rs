//! What follows when the engine can't go on. Only a run with a goal or a workflow tries again.

use std::time::Duration;

use jiff::Timestamp;

use super::{Fault, Machine};
use crate::run::fold::KEEPERS_REPLACED;
use crate::run::{Change, Ending, Event, MessageKind, notes};

/// How many restarts may follow each other with no tool call finished in between.
const RESTARTS_IN_A_ROW: u32 = 5;
/// How many there may be until the person next has a say.
const RESTARTS: u32 = 20;
const FIRST_RESTART_DELAY: Duration = Duration::from_secs(1);

/// How many times in a row a run may be parked. With no reset time given, that is over five hours.
const PARKINGS: u32 = 16;
const FIRST_PARKING: Duration = Duration::from_secs(15);
const LONGEST_PARKING: Duration = Duration::from_secs(30 * 60);

impl Machine {
    pub(super) fn engine_failed(&mut self, fault: Fault, cause: String) {
        if !self.run.recovers() {
            return self.request(Change::end(Ending::Failed, cause));
        }
        match fault {
            Fault::Permanent => self.fail_run(cause),
            Fault::Transient => self.restart(cause, false),
            Fault::Conversation => self.restart(cause, true),
            Fault::Limit { resets_at } => self.park(cause, resets_at),
        }
    }

    pub(super) fn keeper_lost(&mut self) {
        self.record(Event::KeeperLost);
        let (id, deaths) = (self.run.spec.id, self.run.keepers_lost);
        if self.run.recovers() && deaths > KEEPERS_REPLACED {
            self.note(format!(
                "The run's keeper has died {deaths} times, so the daemon no longer resumes it. \
                 `lk resume {id}` does."
            ));
        }
    }

    pub(super) fn fail_run(&mut self, cause: String) {
        let id = self.run.spec.id;
        self.note(format!("The run has failed: {cause}. `lk resume {id}` tries again."));
        self.request(Change::end(Ending::Failed, cause));
    }

    pub(super) fn restart(&mut self, cause: String, fresh: bool) {
        let setbacks = self.run.recovery;
        if setbacks.restarts_in_a_row >= RESTARTS_IN_A_ROW || setbacks.restarts >= RESTARTS {
            return self.fail_run(format!("{cause}, after {} restarts", setbacks.restarts));
        }
        self.request(Change::Restart { cause, fresh });
    }

    /// The engine is gone, and the work is saved.
    pub(super) fn restarted(&mut self, cause: String, fresh: bool) {
        let delay = FIRST_RESTART_DELAY * (1 << self.run.recovery.restarts_in_a_row.min(10));
        self.clock.not_before = Some(self.clock.now + delay);
        self.record(Event::EngineRestarting {
            cause: cause.clone(),
            delay_ms: delay.as_millis() as u64,
        });
        if !self.run.has_begun() {
            return;
        }
        if fresh {
            self.replace_agent(cause)
        } else {
            self.queue_message(MessageKind::Note, notes::restarted(&cause))
        }
    }

    pub(super) fn replace_agent(&mut self, why: String) {
        let note = notes::replaced(&why);
        self.record(Event::AgentReplaced { why });
        self.queue_message(MessageKind::Note, note);
    }

    fn park(&mut self, reason: String, resets_at: Option<Timestamp>) {
        let parkings = self.run.recovery.parkings;
        if parkings >= PARKINGS {
            return self.fail_run(format!("{reason}, after waiting {parkings} times"));
        }
        let guess = self.clock.wall + LONGEST_PARKING.min(FIRST_PARKING * (1 << parkings));
        let resume_at = Some(resets_at.filter(|at| *at > self.clock.wall).unwrap_or(guess));
        self.request(Change::Pause { reason, resume_at });
    }

    pub(super) fn wake(&mut self) {
        if self.run.has_begun() {
            self.queue_message(MessageKind::Note, notes::resumed(&self.run));
        }
        self.record(Event::Resumed { budget: self.run.budget });
    }
}
