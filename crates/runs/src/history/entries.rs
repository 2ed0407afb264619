//! A run's events as a reader follows them: without the bookkeeping, and each call or question
//! together with what came of it.

use std::collections::{BTreeMap, HashMap};
use std::ops::{Range, RangeBounds};

use baton_core::run::{Answer, CallId, CallOutcome, Closing, Event, Item, ItemId};
use baton_core::text;
use baton_ledger::LoggedEvent;
use jiff::Timestamp;

use super::entry_kind::{CallEnd, Delivery, EntryKind, entry_kind, entry_kinds};

/// How many entries a page has.
const PAGE: usize = 200;

#[derive(Clone, Debug)]
pub struct Entry {
    pub time: Timestamp,
    pub what: EntryKind,
}

#[derive(Clone, Debug, Default)]
pub struct Entries {
    pub all: Vec<Entry>,
    calls: HashMap<CallId, usize>,
    items: HashMap<ItemId, usize>,
    /// By the position at which each was queued.
    unread: BTreeMap<u64, usize>,
}

impl Entries {
    /// The indices of the page that ends before `end`, or of the latest.
    pub fn page(&self, end: Option<usize>) -> Range<usize> {
        let end = end.map_or(self.all.len(), |end| end.min(self.all.len()));
        end.saturating_sub(PAGE)..end
    }

    /// The end of a page that has this entry in its middle, unless the latest page has it.
    pub fn end_around(&self, index: usize) -> Option<usize> {
        (index + PAGE < self.all.len()).then_some(index + PAGE / 2)
    }

    pub(super) fn follow(&mut self, logged: &LoggedEvent<'_>) {
        let next = self.all.len();
        match logged.event {
            Event::ToolCalled { call, .. } => _ = self.calls.insert(call.clone(), next),
            Event::ItemOpened(Item::Notified { .. }) => return,
            Event::ItemOpened(Item::Approval { call, .. })
                if let Some(&index) = self.calls.get(call)
                    && let EntryKind::Called { .. } = self.all[index].what
                    && let Some(asked) = entry_kind(logged) =>
            {
                self.all[index].what = asked;
                self.items.insert(ItemId(logged.record.position), index);
                return;
            }
            Event::ItemOpened(_) => _ = self.items.insert(ItemId(logged.record.position), next),
            Event::ToolFinished { call, ok, outcome } => {
                self.end_call(call, CallEnd { ok: *ok, outcome: *outcome });
            }
            Event::CarriedOut { call, ok } => {
                self.end_call(call, CallEnd { ok: *ok, outcome: Some(CallOutcome::of(*ok)) });
            }
            Event::MessageQueued(message) if message.kind.is_guidance() => {
                self.unread.insert(logged.record.position, next);
            }
            Event::MessagesDelivered { through } => self.set_delivery(..=*through, Delivery::Read),
            Event::MessageWithdrawn { message, by_person, .. } => {
                let delivery = if *by_person { Delivery::Withdrawn } else { Delivery::Dropped };
                self.set_delivery(*message..=*message, delivery);
            }
            Event::ItemClosed { item, closing: how } => {
                if let Some(index) = self.items.remove(item)
                    && let EntryKind::Asked { closing, .. } = &mut self.all[index].what
                {
                    *closing = Some(how.clone());
                }
            }
            _ => {}
        }
        let time = logged.record.time;
        self.all.extend(entry_kinds(logged).into_iter().map(|what| Entry { time, what }));
    }

    fn end_call(&mut self, call: &CallId, how: CallEnd) {
        if let Some(index) = self.calls.remove(call)
            && let EntryKind::Called { end, .. } | EntryKind::Asked { end, .. } =
                &mut self.all[index].what
        {
            *end = Some(how);
        }
    }

    fn set_delivery(&mut self, positions: impl RangeBounds<u64>, to: Delivery) {
        for (_, index) in self.unread.extract_if(positions, |_, _| true) {
            if let EntryKind::Queued { delivery, .. } = &mut self.all[index].what {
                *delivery = to;
            }
        }
    }
}

/// How an item left the inbox, with at most `limit` characters of the person's own words.
pub fn closing_words(closing: &Closing, limit: usize) -> String {
    let with = |verb: &str, words: &str| format!("{verb}: {}", text::gist(words, limit));
    match closing {
        Closing::Answered(Answer::Approve { for_run: false }) => "approved".into(),
        Closing::Answered(Answer::Approve { for_run: true }) => "approved for this run".into(),
        Closing::Answered(Answer::Deny { reason: None }) => "denied".into(),
        Closing::Answered(Answer::Deny { reason: Some(text) }) => with("denied", text),
        Closing::Answered(Answer::Steer { text }) => with("steered", text),
        Closing::Answered(Answer::Reply { text }) => with("answered", text),
        Closing::Answered(Answer::Replies { texts }) => with("answered", &texts.join("; ")),
        Closing::Answered(Answer::Ack) => "cleared".into(),
        Closing::InPane => "answered in the pane".into(),
        Closing::Withdrawn => "withdrawn".into(),
    }
}
