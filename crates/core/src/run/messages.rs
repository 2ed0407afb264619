//! The messages for a run's agent, from when they are queued until its conversation has saved them.

use std::collections::BTreeMap;

use super::{Event, Message, MessageKind};
use crate::launch::Exit;

#[derive(Clone, Debug)]
pub struct Messages {
    /// Unread messages, by the position at which each was queued.
    pub pending: BTreeMap<u64, Message>,
    /// What the last engine has read, until it exits in good order. It saves its conversation a
    /// moment after the fact, so one that was killed may have lost the last of these.
    pub recently_read: Vec<Message>,
    /// The agent was told to go on after a stop, and has neither spoken nor made a call since.
    pub wake_up_unanswered: bool,
}

impl Messages {
    pub(super) fn new(prompt: String) -> Self {
        let prompt = Message { kind: MessageKind::Prompt, text: prompt };
        let pending = BTreeMap::from([(1, prompt)]);
        Self { pending, recently_read: Vec::new(), wake_up_unanswered: false }
    }

    pub(super) fn apply(&mut self, event: &Event, position: u64) {
        match event {
            Event::MessageQueued(message) => _ = self.pending.insert(position, message.clone()),
            Event::MessagesDelivered { through } => {
                let read = self.pending.extract_if(..=*through, |_, _| true);
                self.recently_read.extend(read.map(|(_, message)| message));
            }
            // These were for the conversation that the run leaves.
            Event::EngineSwitched { .. } => {
                self.recently_read.clear();
                self.pending
                    .retain(|_, it| !matches!(it.kind, MessageKind::Recap | MessageKind::HandOver));
            }
            Event::EngineStarted { .. }
            | Event::EngineExited { exit: Some(Exit::Code(_)) }
            | Event::ConversationChanged { .. } => self.recently_read.clear(),
            Event::Resumed { .. } | Event::EngineRestarting { .. } => {
                self.wake_up_unanswered = true
            }
            Event::AgentSaid { .. } | Event::ToolCalled { .. } => self.wake_up_unanswered = false,
            _ => {}
        }
    }
}
