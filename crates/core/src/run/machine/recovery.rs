//! What follows when the engine can't go on. Only a run that recovers tries again.

use std::time::Duration;

use jiff::Timestamp;

use super::{Fault, Machine};
use crate::run::fold::KEEPERS_REPLACED;
use crate::run::{Change, Ending, Event, MessageKind, Mode, notes};

/// How many restarts may follow each other with no tool call finished in between.
const RESTARTS_IN_A_ROW: u32 = 5;
/// How many there may be until the person next has a say.
const RESTARTS: u32 = 20;
const FIRST_RESTART_DELAY: Duration = Duration::from_secs(1);

/// How many times in a row a run may be parked. With no reset time given, that is over five hours.
const PARKINGS: u32 = 16;
const FIRST_PARKING: Duration = Duration::from_secs(15);
const LONGEST_PARKING: Duration = Duration::from_secs(30 * 60);
/// The person is told of a longer wait, since it outlasts a night.
const NOTICEABLE_PARKING: Duration = Duration::from_secs(8 * 3600);

impl Machine {
    pub(super) fn engine_failed(&mut self, fault: Fault, cause: String) {
        if !self.run.recovers() {
            let reason = match fault {
                Fault::Limit { resets_at } if self.run.spec.mode == Mode::Headless => {
                    let when =
                        resets_at.map_or("later".into(), |at| format!("from {}", in_utc(at)));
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
        let parkings = self.run.recovery.parkings;
        if parkings >= PARKINGS {
            return self.fail_run(format!("{reason}, after waiting {parkings} times"));
        }
        let guess = self.clock.wall + LONGEST_PARKING.min(FIRST_PARKING * (1 << parkings));
        let resume_at = Some(resets_at.filter(|at| *at > self.clock.wall).unwrap_or(guess));
        if let Some(at) = resume_at.filter(|at| *at > self.clock.wall + NOTICEABLE_PARKING) {
            let (id, at, reason) = (self.run.spec.id, in_utc(at), reason.trim_end_matches('.'));
            self.note(format!(
                "The run is parked until {at}: {reason}. If the limit is raised before then, \
                 `lk resume {id}` wakes it."
            ));
        }
        self.request(Change::Pause { reason, resume_at });
    }

    pub(super) fn wake(&mut self) {
        if self.run.has_begun() {
            self.queue_wake_up(notes::resumed(&self.run));
        }
        self.record(Event::Resumed { budget: self.run.budget });
    }
}

fn in_utc(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}
