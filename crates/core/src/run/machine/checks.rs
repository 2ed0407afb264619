//! Running the check of `--until`, and acting on its result. The agent's word counts for nothing.

use super::{Effect, Machine};
use crate::failure::Failure;
use crate::run::{
    Answer, Change, Checked, Closing, Ending, Event, Item, ItemId, Judgement, MessageKind, OnAsk,
    notes,
};

impl Machine {
    /// Whether the goal keeps the agent from starting. Starts the check if that is due.
    pub(super) fn pursue_goal(&mut self) -> bool {
        let Some(goal) = &self.run.goal else { return false };
        // The person's words are for the agent, whatever the check would say.
        let has_mail = !self.run.messages.pending.is_empty();
        let due = goal.due && (goal.baseline().is_none() || !has_mail);
        let doubt =
            self.run.inbox.items.iter().find(|(_, item)| matches!(item, Item::Doubt { .. }));
        match doubt.map(|(item, _)| *item) {
            Some(_) if !has_mail => return true,
            Some(item) => self.record(Event::ItemClosed { item, closing: Closing::Withdrawn }),
            None => {}
        }
        if due && self.chore.is_none() {
            self.record(Event::CheckStarted { floor: self.engine_settings.floor });
            self.chore = Some(self.run.position);
            self.effect(Effect::Check { id: self.run.position });
        }
        self.chore.is_some()
    }

    pub(super) fn checked(&mut self, id: u64, result: Result<Checked, Failure>) {
        if self.chore.take_if(|chore| *chore == id).is_none() {
            return;
        }
        let checked = match result {
            Ok(checked) => checked,
            Err(failure) => return self.give_up(format!("its check could not run: {failure}")),
        };
        let output = checked.observed.outcome.tail.clone();
        self.record(Event::CheckFinished(Box::new(checked)));
        let Some(goal) = self.run.goal.clone() else { return };
        match goal.judge() {
            Some(Judgement::Baseline { passes: true }) => self.note(format!(
                "The check `{}` passes already, before the agent has done anything, so a later \
                 pass shows only that nothing broke.",
                goal.command
            )),
            Some(Judgement::Failed) => {
                self.post(MessageKind::Note, notes::check_failed(&goal, &output))
            }
            _ if !self.run.messages.pending.is_empty() => {}
            Some(Judgement::Met) => self.complete("its check passed"),
            Some(Judgement::Again) => self.request(Change::Check),
            Some(Judgement::Doubtful { passed, why }) => {
                self.doubt(passed, &why, notes::doubt(&goal, passed, &why))
            }
            Some(Judgement::Baseline { passes: false }) | None => {}
        }
    }

    fn complete(&mut self, reason: &str) {
        self.record(Event::GoalMet);
        self.request(Change::end(Ending::Completed, reason));
    }

    fn doubt(&mut self, passed: bool, why: &str, text: String) {
        if self.run.spec.on_ask == OnAsk::Wait {
            return self.record(Event::ItemOpened(Item::Doubt { text, passed }));
        }
        self.note(text);
        self.request(Change::end(Ending::Interrupted, format!("its check proves nothing: {why}")));
    }

    pub(super) fn settle_doubt(&mut self, item: ItemId, doubt: &Item, answer: Answer) {
        let Item::Doubt { text, passed } = doubt else { return };
        let [yes, no] = Item::doubt_options(*passed);
        let answer = match answer {
            Answer::Reply { text } if text.trim().eq_ignore_ascii_case(yes) => {
                Answer::Approve { for_run: false }
            }
            Answer::Reply { text } if text.trim().eq_ignore_ascii_case(no) => {
                Answer::Deny { reason: None }
            }
            Answer::Reply { text } => Answer::Steer { text },
            other => other,
        };
        self.record(Event::ItemClosed { item, closing: Closing::Answered(answer.clone()) });
        match answer {
            Answer::Approve { .. } if *passed => {
                self.complete("the person accepted its check's result")
            }
            Answer::Steer { text: words } => {
                self.post(MessageKind::Note, notes::doubt_settled(text, Some(&words)))
            }
            Answer::Approve { .. } => {
                self.post(MessageKind::Note, notes::doubt_settled(text, None))
            }
            _ => {
                self.request(Change::end(Ending::Interrupted, "the person stopped it at its check"))
            }
        }
    }
}
