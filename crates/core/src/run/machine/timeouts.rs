//! Settling a held call that nobody has answered within its policy's timeout.

use jiff::Timestamp;

use super::Machine;
use crate::call::{CallId, OnTimeout, Ruling, Timeout, ToolCall};
use crate::run::{Answer, Change, Closing, Ending, Event, Item, ItemId};
use crate::text;

impl Machine {
    /// The item that holds a call. One that is asked again after a restart keeps its deadline.
    pub(super) fn approval(&self, call: CallId, held: ToolCall, ruling: Ruling) -> Item {
        let now = self.clock.wall;
        // A run that does not recover was resumed by the person, who must get to see the call.
        let earlier = self.run.inbox.earlier_deadline(&held);
        let earlier = earlier.filter(|deadline| self.run.recovers() || *deadline > now);
        let expires = ruling.timeout.map(|timeout| {
            let own = now.checked_add(timeout.after()).unwrap_or(Timestamp::MAX);
            earlier.map_or(own, |earlier| earlier.min(own))
        });
        Item::Approval { call, held, ruling, expires }
    }

    pub(super) fn settle_overdue_calls(&mut self) {
        while let Some((id, timeout)) = self.run.inbox.overdue(self.clock.wall) {
            self.time_out(id, timeout);
        }
    }

    fn time_out(&mut self, id: ItemId, timeout: Timeout) {
        let call = self.run.inbox.items.get(&id).map(Item::subject).unwrap_or_default();
        let reason = format!("nobody answered within {}", text::duration(timeout.after()));
        let denial = Answer::Deny { reason: Some(reason.clone()) };
        let is_safe_output = self.run.safe_outputs.held_as(id).is_some();
        let outcome = match timeout.then {
            OnTimeout::Deny => {
                self.deny_unanswered(id, denial, &reason);
                "This was denied"
            }
            // The run has completed, so only its effects are left to abort.
            OnTimeout::Abort if is_safe_output => {
                self.deny_unanswered(id, denial, &reason);
                for kind in Vec::from_iter(self.run.safe_outputs.pending.keys().copied()) {
                    self.drop_safe_output(kind, reason.clone());
                }
                "The workflow's remaining effects were dropped"
            }
            OnTimeout::Abort => {
                self.holds.remove(&id);
                self.record(Event::ItemClosed { item: id, closing: Closing::Answered(denial) });
                self.request(Change::end(Ending::Aborted, format!("{reason}: {call}")));
                "The run is aborted"
            }
        };
        self.note(format!("{outcome}, since {reason}: {call}"));
    }
}
