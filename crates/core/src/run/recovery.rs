//! What a run counts in order to bound its restarts.

use super::{CallOutcome, Change, Event};

/// What keeps a run from recovering for ever. The person's resume clears it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RecoveryCounts {
    pub restarts: u32,
    /// Restarts since the agent last finished a call or a round.
    pub restarts_in_a_row: u32,
    /// How often the run was parked since the agent last finished a call or a round.
    pub parkings: u32,
    /// How often the agent was sent back because its work could not go on its branch.
    pub sent_back: u32,
    pub lost_keeper: bool,
    /// Somebody else has ended the run's Session.
    pub lost_session: bool,
}

impl RecoveryCounts {
    /// `change` is the one that was under way before the event.
    pub(super) fn apply(&mut self, event: &Event, change: Option<&Change>) {
        match event {
            Event::EngineRestarting { .. } => {
                self.restarts += 1;
                self.restarts_in_a_row += 1;
            }
            Event::EngineSwitched { .. } => self.restarts_in_a_row = 0,
            Event::Paused { resume_at: Some(_), .. } => self.parkings += 1,
            Event::ToolFinished { outcome: Some(CallOutcome::Stopped), .. } => {}
            Event::ToolFinished { .. } | Event::CheckFinished { .. } => {
                (self.restarts_in_a_row, self.parkings) = (0, 0);
            }
            Event::ChangeClosed { refusal: Some(_) }
                if change.is_some_and(Change::may_complete) =>
            {
                self.sent_back += 1;
            }
            Event::KeeperLost => self.lost_keeper = true,
            Event::SessionLost { .. } => self.lost_session = true,
            _ => {}
        }
    }
}
