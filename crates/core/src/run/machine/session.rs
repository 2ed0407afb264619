//! A run whose Session somebody else has ended neither goes on nor completes.

use super::Machine;
use crate::ids::SessionId;
use crate::run::{Change, End, Ending, Event, NoteCause, Phase};

impl Machine {
    /// Whether the outbox has written in this Session since the run was last resumed.
    pub(super) fn is_latest_work(&self, session: SessionId) -> bool {
        let mut entries = self.run.outbox.entries.iter();
        entries.any(|it| {
            it.entry.session() == Some(session) && it.position > self.run.status.resumed_at
        })
    }

    pub(super) fn session_lost(&mut self, by: String) {
        let reason = format!("its Session was ended by {by}");
        if !self.run.recovery.lost_session {
            self.record(Event::SessionLost { by });
        }
        let status = &self.run.status;
        let would_go_on = match &status.change {
            None => status.phase == Phase::Live || status.resume_at.is_some(),
            Some(Change::Pause { resume_at, .. }) => resume_at.is_some(),
            Some(change @ (Change::Check | Change::End(_))) => change.may_complete(),
            Some(Change::Restart { .. }) => true,
            Some(Change::Switch(switch)) => switch.cause.is_some(),
            // The person's own order is carried out. The next write finds the Session ended again.
            Some(_) => false,
        };
        if would_go_on {
            self.note_about(NoteCause::Stopped, format!("The run is paused: {reason}."));
            self.request(Change::pause(reason));
        } else if status.phase == Phase::Ended(Ending::Completed) {
            self.note(format!("The run completed before it could learn that {reason}."));
        }
    }

    /// Writes in the Session, which shows whether it is still open, before the run completes.
    pub(super) fn probe_session_for(&mut self, change: &Change) {
        if self.is_completion(change) {
            self.record(Event::KeeperAlive);
        }
    }

    /// Whether a completion waits for that write. It does not wait for a server that is down.
    pub(super) fn awaits_session_probe(&self, change: &Change) -> bool {
        self.is_completion(change)
            && self.run.outbox.is_flushing()
            && !self.has_urgent_order_queued()
    }

    fn is_completion(&self, change: &Change) -> bool {
        self.run.status.phase == Phase::Live
            && matches!(change, Change::End(End { state: Ending::Completed, .. }))
    }
}
