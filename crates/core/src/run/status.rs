//! The phase that a run is in, and what is about to move it.

use jiff::Timestamp;

use super::{Change, Event, PaneOutcome, Phase};

#[derive(Clone, Debug, Default)]
pub struct Status {
    pub phase: Phase,
    /// Why the run is paused or has ended.
    pub reason: Option<String>,
    /// The change that has been requested and has not taken effect yet.
    pub change: Option<Change>,
    /// When the keeper wakes a parked run.
    pub resume_at: Option<Timestamp>,
    /// The position of the last `run.resumed`, or 0.
    pub resumed_at: u64,
    /// The agent has called `end_run`, so the run completes after its last words.
    pub closing: bool,
    /// The run has ended and left its pane to the person.
    pub released: bool,
}

impl Status {
    pub(super) fn apply(&mut self, event: &Event, position: u64) {
        let resumed_at = self.resumed_at;
        let entered = |phase, reason: Option<&String>| Self {
            phase,
            reason: reason.cloned(),
            resumed_at,
            ..Self::default()
        };
        match event {
            Event::Queued(_) => *self = entered(Phase::Queued, None),
            Event::Started => *self = entered(Phase::Live, None),
            Event::Resumed { .. } => {
                *self = Self { resumed_at: position, ..entered(Phase::Live, None) };
            }
            Event::Paused { reason, resume_at } => {
                *self = Self { resume_at: *resume_at, ..entered(Phase::Paused, Some(reason)) };
            }
            Event::Ended(end) => {
                let released = end.conversation == PaneOutcome::Released;
                *self = Self { released, ..entered(Phase::Ended(end.state), Some(&end.reason)) };
            }
            Event::TakeoverStarted(_) => *self = entered(Phase::TakenOver, None),
            Event::Closing => self.closing = true,
            Event::ChangeRequested(change) => self.change = Some(change.clone()),
            Event::ChangeClosed { .. }
            | Event::EngineSwitched { .. }
            | Event::EngineRestarting { .. }
            | Event::Updated(_) => {
                self.change = None;
            }
            _ => {}
        }
    }
}
