//! A run before it starts. It has no engine to stop and no work to save.

use super::Machine;
use crate::run::wire::Reply;
use crate::run::{
    Answer, Change, Closing, End, Ending, Event, Item, ItemId, MessageKind, NoteCause, PaneOutcome,
    Queued,
};

impl Machine {
    pub(super) fn enqueue(&mut self, queued: Queued, hold: Option<String>) {
        self.record(Event::Queued(queued));
        hold.into_iter().for_each(|text| self.record(Event::ItemOpened(Item::Start { text })));
        self.reply(Reply::Created);
    }

    pub(super) fn requeue(&mut self) {
        self.run.queued.clone().into_iter().for_each(|queued| self.record(Event::Queued(queued)));
    }

    pub(super) fn answer_start(&mut self, item: ItemId, answer: Answer) {
        let close = |answer| Event::ItemClosed { item, closing: Closing::Answered(answer) };
        if let Answer::Deny { reason } = &answer {
            let reason = reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
            self.record(close(answer));
            return self.abort(&format!("the person denied it{reason}"));
        }
        self.record(close(Answer::Approve { for_run: false }));
        if let Answer::Steer { text } = answer {
            self.queue_message(MessageKind::Guidance, text);
        }
    }

    pub(super) fn abort(&mut self, reason: &str) {
        match self.run.queued {
            Some(_) => self.end_unstarted(Ending::Aborted, reason.into()),
            None => self.request(Change::end(Ending::Aborted, reason)),
        }
    }

    pub(super) fn give_up(&mut self, reason: String, next: &str) {
        self.note_about(NoteCause::Stopped, format!("The run did not start: {reason}. {next}"));
        self.end_unstarted(Ending::Failed, reason);
    }

    fn end_unstarted(&mut self, state: Ending, reason: String) {
        let open = self.run.inbox.items.iter().filter(|(_, item)| item.blocks());
        self.withdraw(open.map(|(id, _)| *id).collect());
        self.record(Event::Ended(End { state, reason, conversation: PaneOutcome::Closed }));
    }
}
