//! What a run counts in order to bound its rounds and restarts.

use super::{Change, Event, Holder, Item, Run, State};

/// What keeps a run from recovering for ever. The person's resume clears it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Setbacks {
    pub restarts: u32,
    /// These two count since the agent last finished a call or a round.
    pub restarts_in_a_row: u32,
    pub parkings: u32,
    /// How often the agent was sent back because its work could not go on its branch.
    pub sent_back: u32,
    pub lost_keeper: bool,
}

impl Run {
    /// Sees the run as it was before the event.
    pub(super) fn fold_recovery(&mut self, event: &Event) {
        let setbacks = &mut self.setbacks;
        let mut person_spoke = false;
        match event {
            Event::EngineRestarting { .. } => {
                setbacks.restarts += 1;
                setbacks.restarts_in_a_row += 1;
            }
            Event::Paused { resume_at: Some(_), .. } => setbacks.parkings += 1,
            Event::ToolFinished { .. } | Event::CheckFinished { .. } => {
                (setbacks.restarts_in_a_row, setbacks.parkings) = (0, 0);
            }
            Event::ChangeClosed { refusal: Some(_) } => setbacks.sent_back += 1,
            Event::KeeperLost => setbacks.lost_keeper = true,
            Event::Resumed { .. } if self.resume_at.is_none() => {
                *setbacks = Setbacks::default();
                person_spoke = true;
            }
            Event::ItemClosed { item, .. } => {
                person_spoke = matches!(self.inbox.get(item), Some(Item::Doubt { .. }));
            }
            _ => {}
        }
        let Some(goal) = &mut self.goal else { return };
        match event {
            Event::ChangeRequested(Change::Check) => goal.due = true,
            Event::Updated(merged) => goal.due = merged.checks_again || goal.baseline().is_none(),
            Event::EngineStarted { driver: Holder::Agent, .. } => goal.due = false,
            Event::CheckFinished(checked) => goal.record(checked),
            _ if person_spoke => goal.renew(),
            _ => {}
        }
    }

    /// Whether only its keeper's death, as in a reboot, stopped a run that recovers by itself.
    pub fn awaits_recovery(&self) -> bool {
        self.spec.recovers() && self.state() == State::Interrupted && self.setbacks.lost_keeper
    }
}
