//! A run's present conversation, and the engine that has it open.

use super::{Event, Holder};
use crate::ids::ConversationId;
use crate::launch::{FloorLevel, TerminalKind};

#[derive(Clone, Debug, Default)]
pub struct Conversation {
    /// `None` until one has been opened, and again once it is lost.
    pub id: Option<ConversationId>,
    /// The part of the run's cost that was spent in this conversation.
    pub cost_usd: f64,
    pub engine: Option<OpenEngine>,
    /// What held the floor around the last engine, check or setup.
    pub floor: Option<FloorLevel>,
    pub turn: Holder,
    /// The agent's last words since an engine was last started for it.
    pub last_message: Option<String>,
    /// The last conversation in which the agent was given the Pack.
    briefed: Option<ConversationId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpenEngine {
    pub driver: Holder,
    pub terminal_kind: TerminalKind,
}

impl Conversation {
    /// Whether the agent was given the Pack in the present conversation.
    pub fn is_briefed(&self) -> bool {
        self.id.is_some() && self.briefed == self.id
    }

    /// Turns to another engine's conversation, given with its cost so far, or to a new one. Either
    /// is given the Pack, since the Task has moved on.
    pub(super) fn replace(&mut self, resumed: Option<(ConversationId, f64)>) {
        let (id, cost_usd) = resumed.unzip();
        (self.id, self.cost_usd, self.briefed) = (id, cost_usd.unwrap_or_default(), None);
    }

    pub(super) fn apply(&mut self, event: &Event) {
        match event {
            Event::CheckStarted { floor } | Event::SetupStarted { floor } => {
                self.floor = Some(*floor);
            }
            Event::EngineStarted { driver, conversation, terminal_kind, floor } => {
                let terminal_kind = terminal_kind.clone();
                self.engine = Some(OpenEngine { driver: *driver, terminal_kind });
                self.last_message.take_if(|_| *driver == Holder::Agent);
                (self.id, self.floor) = (*conversation, Some(*floor));
            }
            Event::EngineExited { .. } => self.engine = None,
            Event::ConversationChanged { conversation } => {
                (self.id, self.cost_usd) = (Some(*conversation), 0.0);
            }
            Event::ConversationLost | Event::AgentReplaced { .. } => {
                (self.id, self.cost_usd) = (None, 0.0);
            }
            Event::AgentSaid { text } => self.last_message = Some(text.clone()),
            Event::Briefed => self.briefed = self.id,
            Event::TurnChanged { turn, .. } => self.turn = *turn,
            Event::UsageRecorded(usage) => self.cost_usd += usage.cost_usd,
            _ => {}
        }
    }
}
