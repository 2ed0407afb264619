//! A run's open inbox items, and what the answers to earlier ones have left behind.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::{Answer, Closing, End, Ending, Event, Item, ItemId, NoteCause};
use crate::call::{Level, RuleId, Timeout, ToolCall};
use crate::text;

/// How many of the calls at level `notify` their note lists.
const NOTIFIED_KEPT: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct Inbox {
    pub items: BTreeMap<ItemId, Item>,
    /// Open items whose answer is on its way to a dialog.
    pub offers: BTreeMap<ItemId, Answer>,
    /// Rules that `approve --for-run` has answered.
    pub granted: Vec<RuleId>,
    /// Calls that were held when the agent was last stopped, and so never ran.
    pub never_ran: Vec<String>,
    /// The deadlines of calls that were withdrawn unanswered, as when a keeper died.
    deadlines: Vec<(ToolCall, Timestamp)>,
}

impl Inbox {
    /// The items that the person can still answer.
    pub fn answerable(&self) -> impl Iterator<Item = (ItemId, &Item)> {
        self.items.iter().filter(|(id, _)| !self.offers.contains_key(id)).map(|(id, i)| (*id, i))
    }

    /// When the next held call times out.
    pub fn next_expiry(&self) -> Option<Timestamp> {
        self.answerable().filter_map(|(_, item)| Some(item.expiry()?.0)).min()
    }

    pub fn overdue(&self, now: Timestamp) -> Option<(ItemId, Timeout)> {
        self.answerable().find_map(|(id, item)| {
            item.expiry().filter(|(at, _)| *at <= now).map(|(_, timeout)| (id, timeout))
        })
    }

    pub(super) fn earlier_deadline(&self, call: &ToolCall) -> Option<Timestamp> {
        self.deadlines.iter().find(|(earlier, _)| earlier == call).map(|(_, at)| *at)
    }

    /// `is_changing` says whether a change of hands is under way.
    pub(super) fn apply(&mut self, event: &Event, position: u64, is_changing: bool) {
        match event {
            Event::Resumed { .. } | Event::EngineSwitched { .. } => self.never_ran.clear(),
            // The person has seen to the run, or its work is over.
            Event::Paused { resume_at: None, .. }
            | Event::TakeoverStarted(_)
            | Event::Ended(End { state: Ending::Completed | Ending::Aborted, .. }) => {
                self.deadlines.clear();
            }
            Event::ToolCalled { tool, subject, ruling, .. } if ruling.level == Level::Notify => {
                self.add_notified(format!("{tool}: {}", text::gist(subject, 200)));
            }
            Event::ItemOpened(item) => _ = self.items.insert(ItemId(position), item.clone()),
            Event::AnswerOffered { item, offer } => {
                self.grant(*item, offer);
                self.offers.insert(*item, offer.clone());
            }
            Event::ItemClosed { item, closing } => self.close(*item, closing, is_changing),
            _ => {}
        }
    }

    /// A budget has stopped the run. The note that says so comes directly before that event, and the
    /// first release gave it no cause.
    pub(super) fn mark_budget_note(&mut self, position: u64) {
        if let Some(Item::Note { cause, .. }) = self.items.get_mut(&ItemId(position - 1)) {
            *cause = Some(NoteCause::Stopped);
        }
    }

    fn add_notified(&mut self, call: String) {
        for item in self.items.values_mut() {
            if let Item::Notified { count, latest } = item {
                *count += 1;
                latest.push(call);
                latest.drain(..latest.len().saturating_sub(NOTIFIED_KEPT));
                return;
            }
        }
    }

    fn grant(&mut self, item: ItemId, answer: &Answer) {
        if let Answer::Approve { for_run: true } = answer
            && let Some(Item::Approval { ruling, .. }) = self.items.get(&item)
            && let Some(rule) = &ruling.rule
            && !ruling.floor
            && !self.granted.contains(rule)
        {
            self.granted.push(rule.clone());
        }
    }

    fn close(&mut self, id: ItemId, closing: &Closing, is_changing: bool) {
        if let Closing::Answered(answer) = closing {
            self.grant(id, answer);
        }
        if let Some(Item::Approval { held, expires: Some(at), .. }) = self.items.get(&id) {
            self.deadlines.retain(|(earlier, _)| earlier != held);
            self.deadlines.extend((*closing == Closing::Withdrawn).then(|| (held.clone(), *at)));
        }
        let offered = self.offers.remove(&id).is_some();
        if let Some(item @ Item::Approval { .. }) = self.items.remove(&id)
            && *closing == Closing::Withdrawn
            && is_changing
            && !offered
        {
            self.never_ran.push(item.subject());
        }
    }
}
