//! A run's open inbox items, and what the answers to earlier ones have left behind.

use std::collections::BTreeMap;

use super::{Answer, Closing, Event, Item, ItemId, NoteCause};
use crate::call::{Level, RuleId};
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
}

impl Inbox {
    /// The items that the person can still answer.
    pub fn answerable(&self) -> impl Iterator<Item = (ItemId, &Item)> {
        self.items.iter().filter(|(id, _)| !self.offers.contains_key(id)).map(|(id, i)| (*id, i))
    }

    /// `is_changing` says whether a change of hands is under way.
    pub(super) fn apply(&mut self, event: &Event, position: u64, is_changing: bool) {
        match event {
            Event::Resumed { .. } | Event::EngineSwitched { .. } => self.never_ran.clear(),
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
        let offered = self.offers.remove(&id).is_some();
        if let Some(item @ Item::Approval { .. }) = self.items.remove(&id)
            && *closing == Closing::Withdrawn
            && is_changing
            && !offered
        {
            self.never_ran.push(item.summary());
        }
    }
}
