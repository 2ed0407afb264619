//! Guidance that the agent is not to read after all.

use super::Machine;
use crate::run::wire::Reply;
use crate::run::{Change, Event, MessageKind, notes};
use crate::text;

const RESTART_CAUSE: &str = "the person withdrew guidance that was on its way";

impl Machine {
    pub(super) fn withdraw_guidance(&mut self, only: Option<u64>) {
        let messages = self.run.withdrawable(only);
        let sent_through = self.engine.as_ref().map_or(0, |engine| engine.sent_through);
        let was_sent = messages.iter().any(|position| *position <= sent_through);
        messages.into_iter().for_each(|position| self.withdraw_message(position, true));
        // An engine keeps what it was sent until its next request, and loses it when it is stopped.
        if was_sent && self.is_steady() {
            self.reply(Reply::Said(
                "The engine held it already, so it starts again, and its running call is stopped."
                    .into(),
            ));
            self.queue_message(MessageKind::Note, notes::GUIDANCE_WITHDRAWN.into());
            self.request(Change::Restart { cause: RESTART_CAUSE.into(), fresh: false });
        }
    }

    pub(super) fn drop_outdated_guidance(&mut self) {
        for position in self.run.messages.outdated_guidance() {
            self.withdraw_message(position, false);
        }
    }

    fn withdraw_message(&mut self, message: u64, by_person: bool) {
        let Some(unread) = self.run.messages.pending.get(&message) else { return };
        let text = unread.text.clone();
        let what = if by_person {
            "Withdrawn"
        } else {
            "Not sent, since the run ended before it was read"
        };
        self.reply(Reply::Said(format!("{what}: {}", text::gist(&text, 160))));
        self.record(Event::MessageWithdrawn { message, text, by_person });
    }
}
