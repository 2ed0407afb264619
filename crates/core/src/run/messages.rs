//! The messages for a run's agent, from when they are queued until its conversation has saved them.

use std::collections::BTreeMap;

use super::{Ending, Event, Message, MessageKind};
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
    /// The guidance that the last `message.delivered` was for.
    pub guidance_just_read: Vec<Message>,
    /// How the run last ended, and the position of that event.
    last_ending: Option<(Ending, u64)>,
}

impl Messages {
    pub(super) fn new(prompt: String) -> Self {
        let prompt = Message { kind: MessageKind::Prompt, text: prompt };
        let pending = BTreeMap::from([(1, prompt)]);
        Self {
            pending,
            recently_read: Vec::new(),
            wake_up_unanswered: false,
            guidance_just_read: Vec::new(),
            last_ending: None,
        }
    }

    /// The guidance, follow-ups and feedback that no agent has read, each with its position.
    pub fn unread_guidance(&self) -> impl Iterator<Item = (u64, &Message)> {
        let all = self.pending.iter().map(|(position, message)| (*position, message));
        all.filter(|(_, message)| message.kind.is_guidance())
    }

    /// The positions of the guidance that was for work which the run does not go on with: it was
    /// unread at an ending that was final, or that a follow-up has come after.
    pub fn outdated_guidance(&self) -> Vec<u64> {
        let Some((ending, ended_at)) = self.last_ending else { return Vec::new() };
        let is_final = matches!(ending, Ending::Aborted | Ending::Completed);
        let has_follow_up =
            self.pending.range(ended_at..).any(|(_, it)| it.kind == MessageKind::FollowUp);
        // A pull request's feedback is still owed an answer.
        let is_outdated = |kind| is_final || has_follow_up && kind != MessageKind::Feedback;
        let missed = self.unread_guidance().filter(|(position, _)| *position < ended_at);
        missed.filter(|(_, it)| is_outdated(it.kind)).map(|(position, _)| position).collect()
    }

    pub(super) fn apply(&mut self, event: &Event, position: u64) {
        match event {
            Event::MessageQueued(message) => _ = self.pending.insert(position, message.clone()),
            Event::MessagesDelivered { through } => {
                let read = self.pending.extract_if(..=*through, |_, _| true);
                let read: Vec<_> = read.map(|(_, message)| message).collect();
                self.guidance_just_read =
                    read.iter().filter(|it| it.kind.is_guidance()).cloned().collect();
                self.recently_read.extend(read);
            }
            Event::MessageWithdrawn { message, .. } => _ = self.pending.remove(message),
            Event::Ended(end) => self.last_ending = Some((end.state, position)),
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
