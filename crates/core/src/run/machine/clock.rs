//! The machine's view of time. It moves only with each input.

use std::time::Duration;

use jiff::Timestamp;

use super::Now;
use crate::run::Usage;

pub(super) struct Clock {
    pub now: Duration,
    pub wall: Timestamp,
    /// When the engine may be started again, after a failure.
    pub not_before: Option<Duration>,
    /// Usage goes into the record with the next event, so that it costs no commit of its own.
    pub unrecorded: Usage,
    pub last_activity: Duration,
    pub last_heartbeat: Duration,
    pub last_heartbeat_wall: Timestamp,
}

impl Clock {
    pub fn new(Now { steady: now, wall }: Now) -> Self {
        let unrecorded = Usage::default();
        Self {
            now,
            wall,
            not_before: None,
            unrecorded,
            last_activity: now,
            last_heartbeat: now,
            last_heartbeat_wall: wall,
        }
    }

    /// Notes that the agent or the person has done something.
    pub fn note_activity(&mut self) {
        self.last_activity = self.now;
    }
}
