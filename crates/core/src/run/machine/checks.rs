//! Running the check of `--until`, and acting on its result. The agent's word counts for nothing.

use super::{Effect, JobId, Machine};
use crate::failure::Failure;
use crate::run::{
    Answer, Change, Checked, Closing, Ending, Event, Item, ItemId, Judgement, MessageKind, OnAsk,
    notes,
};

impl Machine {
    /// Whether the goal keeps the agent from starting. Starts the check if that is due.
    pub(super) fn check_comes_first(&mut self) -> bool {
        let Some(goal) = &self.run.goal else { return false };
        // The person's words are for the agent, whatever the check would say.
        let has_messages = !self.run.messages.pending.is_empty();
        let due = goal.due && (goal.baseline().is_none() || !has_messages);
        let question = self
            .run
            .inbox
            .items
            .iter()
            .find(|(_, item)| matches!(item, Item::CheckQuestion { .. }));
        match question.map(|(item, _)| *item) {
            Some(_) if !has_messages => return true,
            Some(item) => self.record(Event::ItemClosed { item, closing: Closing::Withdrawn }),
            None => {}
        }
        if due && !self.jobs.contains_key(&JobId::Check) {
            self.record(Event::CheckStarted { floor: self.engine_settings.floor });
            self.start_job(JobId::Check, Effect::Check);
        }
        self.jobs.contains_key(&JobId::Check)
    }

    pub(super) fn checked(&mut self, result: Result<Checked, Failure>) {
        if !self.finish_job(JobId::Check) {
            return;
        }
        let checked = match result {
            Ok(checked) => checked,
            Err(failure) => return self.fail_run(format!("its check could not run: {failure}")),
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
                self.queue_message(MessageKind::Note, notes::check_failed(&goal, &output))
            }
            _ if !self.run.messages.pending.is_empty() => {}
            Some(Judgement::Met) => self.complete("its check passed"),
            Some(Judgement::Again) => self.request(Change::Check),
            Some(Judgement::Inconclusive { passed, why }) => {
                self.question(passed, &why, notes::question(&goal, passed, &why))
            }
            Some(Judgement::Baseline { passes: false }) | None => {}
        }
    }

    fn complete(&mut self, reason: &str) {
        self.record(Event::GoalMet);
        self.request(Change::end(Ending::Completed, reason));
    }

    fn question(&mut self, passed: bool, why: &str, text: String) {
        if self.run.spec.on_ask == OnAsk::Wait {
            return self.record(Event::ItemOpened(Item::CheckQuestion { text, passed }));
        }
        self.note(text);
        self.request(Change::end(Ending::Interrupted, format!("its check proves nothing: {why}")));
    }

    pub(super) fn answer_check_question(&mut self, item: ItemId, question: &Item, answer: Answer) {
        let Item::CheckQuestion { text, passed } = question else { return };
        let [yes, no] = Item::check_answers(*passed);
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
            Answer::Steer { text: words } => self.queue_message(
                MessageKind::Note,
                notes::check_question_answered(text, Some(&words)),
            ),
            Answer::Approve { .. } => {
                self.queue_message(MessageKind::Note, notes::check_question_answered(text, None))
            }
            _ => {
                self.request(Change::end(Ending::Interrupted, "the person stopped it at its check"))
            }
        }
    }
}
