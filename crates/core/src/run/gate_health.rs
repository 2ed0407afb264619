//! What a run's record says about its gate: whether it has failed, and what it can't guarantee.

use std::collections::BTreeSet;

use super::{Event, Holder};
use crate::failure::Failure;
use crate::launch::FloorLevel;

#[derive(Clone, Debug, Default)]
pub struct GateHealth {
    /// Why the run can't complete, until its agent starts again.
    pub failure: Option<String>,
    /// What is weaker than usual with the last engine.
    pub weaknesses: Vec<String>,
    /// Every weakness that the person has been told of.
    told: BTreeSet<String>,
}

impl GateHealth {
    pub fn has_told(&self, weakness: &str) -> bool {
        self.told.contains(weakness)
    }

    pub(super) fn apply(&mut self, event: &Event) {
        match event {
            Event::GateFailed { cause } => self.failure = Some(cause.clone()),
            Event::GateWeakened { text } => {
                self.weaknesses.push(text.clone());
                self.told.insert(text.clone());
            }
            Event::EngineStarted { driver, .. } => {
                self.weaknesses.clear();
                self.failure.take_if(|_| *driver == Holder::Agent);
            }
            Event::Resumed { .. } => self.failure = None,
            _ => {}
        }
    }
}

/// Tells a person whose conversation has no gate, for this cause, what still protects them.
pub fn floor_without_gate(floor: FloorLevel, cause: &Failure) -> String {
    let left = match floor {
        FloorLevel::Kernel => {
            "Only the sandbox is left of the floor: its files stay read-only, but no call is \
             checked or recorded"
        }
        FloorLevel::Gate => {
            "Nothing is left of the floor: there is no sandbox either, so only the engine's own \
             prompts protect Baton's files and commands"
        }
    };
    format!("This conversation has no gate: {}. {left}.", cause.message)
}
