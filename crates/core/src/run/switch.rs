//! A run's changes of engine: what it keeps of the one that it leaves, and which ones are out.

use jiff::Timestamp;

use super::{
    CallOutcome, Change, Conversation, Event, MessageKind, Messages, ModelOptions, Outage, Spec,
    Status,
};
use crate::ids::{CommitId, ConversationId, EngineId, PerEngine};

/// What a run keeps for an engine that does not have the work.
#[derive(Clone, Debug, Default)]
pub struct IdleEngine {
    pub model: ModelOptions,
    pub conversation: Option<IdleConversation>,
}

/// A conversation that a switch back resumes.
#[derive(Clone, Debug)]
pub struct IdleConversation {
    pub id: ConversationId,
    pub(super) cost_usd: f64,
    /// The last commit whose files its agent knows.
    pub seen: Option<CommitId>,
    /// How many entries of [`super::Dialogue::guidance`] its agent has read.
    pub(super) guidance_read: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Engines {
    /// For the present engine, this is as it was when the run last switched to it.
    pub idle: PerEngine<IdleEngine>,
    /// Why and how long each engine can't work. Only a run with a fallback keeps this.
    pub outages: PerEngine<Option<Outage>>,
    /// The run has fallen back to the present engine, which has not finished a call or a turn since.
    pub is_untried: bool,
}

impl Engines {
    pub(super) fn new(spec: &Spec) -> Self {
        let model = |engine| spec.engines.models.get(&engine).cloned().unwrap_or_default();
        let idle = PerEngine::from_fn(|id| IdleEngine { model: model(id), conversation: None });
        Self { idle, ..Self::default() }
    }

    pub fn is_available(&self, engine: EngineId, now: Timestamp) -> bool {
        self.outages[engine].as_ref().is_none_or(|it| it.until.is_some_and(|until| until <= now))
    }

    /// Keeps what `from` leaves, and gives the conversation that `to` resumes.
    pub(super) fn switch(
        &mut self,
        from: EngineId,
        left: IdleEngine,
        to: EngineId,
    ) -> Option<&IdleConversation> {
        (self.idle[from], self.outages[to]) = (left, None);
        self.idle[to].conversation.as_ref()
    }

    /// The present conversation of `engine`, unless it has not even read the run's prompt.
    pub(super) fn conversation_to_keep(
        &self,
        engine: EngineId,
        conversation: &Conversation,
        messages: &Messages,
        seen: Option<CommitId>,
        guidance_read: usize,
    ) -> Option<IdleConversation> {
        let is_unread = |kind| messages.pending.values().any(|message| message.kind == kind);
        let lacks_prompt = is_unread(MessageKind::Prompt) || is_unread(MessageKind::Recap);
        let (id, cost_usd) = (conversation.id.filter(|_| !lacks_prompt)?, conversation.cost_usd);
        if is_unread(MessageKind::HandOver) {
            // It knows no more than when it was last left.
            let before = self.idle[engine].conversation.clone()?;
            return Some(IdleConversation { id, cost_usd, ..before });
        }
        Some(IdleConversation { id, cost_usd, seen, guidance_read })
    }

    /// `engine` and `status` are the run's before the event.
    pub(super) fn apply(&mut self, event: &Event, engine: EngineId, status: &Status) {
        match event {
            Event::EngineSwitched { cause, .. } => self.is_untried = cause.is_some(),
            Event::EngineUnavailable { engine, outage } => {
                self.outages[*engine] = Some(outage.clone());
            }
            Event::ToolFinished { outcome: Some(CallOutcome::Stopped), .. } => {}
            Event::ToolFinished { .. } | Event::ChangeRequested(Change::Check) => {
                (self.outages[engine], self.is_untried) = (None, false);
            }
            // The person may have paid, or logged in.
            Event::Resumed { .. } if status.resume_at.is_none() => {
                (self.outages, self.is_untried) = Default::default();
            }
            _ => {}
        }
    }
}
