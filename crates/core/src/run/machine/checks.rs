//! Running the check of `--until`, confirming a pass, and acting on the result. The agent's word
//! counts for nothing.

use super::{CheckResult, Effect, JobId, Machine};
use crate::failure::Failure;
use crate::launch::Exit;
use crate::run::{
    Answer, Change, CheckStep, Closing, Confirmation, CopyPurpose, Ending, Event, Item, ItemId,
    Judgement, MessageKind, NoteCause, OnAsk, Phase, Proof, ProofLevel, check_notes, notes,
};
use crate::task::Flaw;

impl Machine {
    /// Whether the goal keeps the agent from starting. Starts the next step if one is due.
    pub(super) fn check_comes_first(&mut self) -> bool {
        let Some(goal) = &self.run.goal else { return false };
        if self.jobs.contains_key(&JobId::Check) || goal.copy_exists {
            return true;
        }
        // The person's words are for the agent, whatever the check would say.
        let has_messages = !self.run.messages.pending.is_empty();
        let (baseline, due, requested) = (goal.baseline_due, goal.due, goal.requested);
        match self.open_check_question() {
            _ if requested => {}
            Some(_) if !has_messages => return true,
            Some(item) => self.record(Event::ItemClosed { item, closing: Closing::Withdrawn }),
            None => {}
        }
        let round = (requested || due && !has_messages).then_some(CheckStep::Workdir);
        let Some(step) = baseline.or(round) else { return false };
        self.start_check(step) || self.check_comes_first()
    }

    /// Returns false where the step needs no job, since there can be no copy.
    fn start_check(&mut self, step: CheckStep) -> bool {
        let no_copy = match self.run.spec.worktree {
            None => Some("the run works in a plain folder, which has no commit to copy"),
            Some(_) => (!self.engine_settings.confirms).then_some("`until.confirm` is off"),
        };
        let event = match (step, no_copy) {
            (CheckStep::Workdir, _) => Event::CheckStarted { floor: self.engine_settings.floor },
            (CheckStep::Confirm, None) => Event::CopyStarted { purpose: CopyPurpose::Confirm },
            (CheckStep::Baseline, None) => Event::CopyStarted { purpose: CopyPurpose::Baseline },
            (CheckStep::Confirm, Some(why)) => {
                let confirmation = Confirmation::no_copy(self.run.work.last_commit.clone(), why);
                self.take_result(CheckResult::Confirmed(confirmation));
                return false;
            }
            (CheckStep::Baseline, Some(_)) => {
                self.take_result(CheckResult::Baseline(None));
                return false;
            }
        };
        self.record(event);
        self.start_job(JobId::Check, Effect::Check(step));
        true
    }

    /// A copy is removed once no job works in it, however that job or the last keeper ended.
    pub(super) fn remove_unused_copy(&mut self) {
        let is_in_use = [JobId::Check, JobId::CheckCommit, JobId::RemoveCopy]
            .iter()
            .any(|id| self.jobs.contains_key(id));
        if self.copy_exists() && !is_in_use {
            self.start_job(JobId::RemoveCopy, Effect::RemoveCopy);
        }
    }

    pub(super) fn copy_exists(&self) -> bool {
        self.run.goal.as_ref().is_some_and(|goal| goal.copy_exists)
    }

    pub(super) fn copy_removed(&mut self, result: Result<(), Failure>) {
        self.finish_job(JobId::RemoveCopy);
        self.record(Event::CopyRemoved);
        if let Err(failure) = result {
            self.note(format!("The copy that the check ran in could not be cleared up: {failure}"));
        }
    }

    pub(super) fn checked(&mut self, result: Result<CheckResult, Failure>) {
        match result {
            _ if !self.finish_job(JobId::Check) => {}
            Ok(result) => self.take_result(result),
            Err(failure) => self.cannot_check(format!("its check could not run: {failure}")),
        }
    }

    /// Only a live run fails for this.
    pub(super) fn cannot_check(&mut self, cause: String) {
        if self.run.goal.as_ref().is_some_and(|goal| goal.requested) {
            self.record(Event::CheckDropped { cause: cause.clone() });
        }
        if self.run.status.phase == Phase::Live {
            self.fail_run(cause);
        }
    }

    fn take_result(&mut self, result: CheckResult) {
        let was_baseline = self.run.goal.as_ref().is_some_and(|goal| goal.baseline_due.is_some());
        self.record(match result {
            CheckResult::Checked(checked) => Event::CheckFinished(Box::new(checked)),
            CheckResult::Confirmed(found) => Event::ConfirmFinished(Box::new(found)),
            CheckResult::Baseline(observed) => {
                Event::BaselineTaken { observed: observed.map(Box::new) }
            }
        });
        if was_baseline { self.baseline_taken() } else { self.judge() }
    }

    fn baseline_taken(&mut self) {
        let Some(goal) = &self.run.goal else { return };
        let flaw = goal.baseline.as_ref().and_then(|baseline| baseline.flaw.as_ref());
        // A copy may lack a program that the agent has installed in the worktree since.
        if matches!(flaw, Some(Flaw::Exit(Exit::Code(126 | 127))))
            && !self.run.messages.pending.is_empty()
        {
            let (for_person, for_agent) = check_notes::cannot_start(goal, &self.run.spec);
            self.warn(Some(NoteCause::CheckCannotStart), for_person);
            self.queue_message(MessageKind::Note, for_agent);
        }
    }

    fn judge(&mut self) {
        let Some(goal) = self.run.goal.clone() else { return };
        let Some(judgement) = goal.judge(self.run.spec.check.allow_no_change) else { return };
        let is_live = self.run.status.phase == Phase::Live;
        // Otherwise the result is only recorded: the agent has more to read, or nothing is to move.
        let decides =
            is_live && self.run.messages.pending.is_empty() && self.open_check_question().is_none();
        match judgement {
            Judgement::Confirm if decides || goal.requested => {
                self.start_check(CheckStep::Confirm);
                return;
            }
            Judgement::Again if goal.requested => return self.request(Change::CheckNow),
            Judgement::Again if decides => return self.request(Change::Check),
            Judgement::Met(proof) if decides => {
                let unchanged =
                    if goal.is_unchanged() { ", and there was nothing to do" } else { "" };
                return self.complete(*proof, &format!("its check passed{unchanged}"));
            }
            Judgement::Met(proof) => self.record(Event::Proved(proof)),
            Judgement::Failed if is_live && self.open_check_question().is_none() => {
                self.queue_message(MessageKind::Note, check_notes::failed(&goal));
            }
            Judgement::Inconclusive { passed, why } if decides => {
                let last_message = self.run.conversation.last_message.as_deref();
                let text = check_notes::question(&goal, passed, &why, last_message);
                self.ask_about_check(passed, &why, text);
            }
            _ => {}
        }
        if self.run.goal.as_ref().is_some_and(|goal| goal.requested) {
            self.record(Event::CheckJudged);
        }
    }

    fn complete(&mut self, proof: Proof, reason: &str) {
        self.record(Event::Proved(Box::new(proof)));
        self.record(Event::GoalMet);
        self.request(Change::end(Ending::Completed, reason));
    }

    fn open_check_question(&self) -> Option<ItemId> {
        let mut items = self.run.inbox.items.iter();
        items.find(|(_, item)| matches!(item, Item::CheckQuestion { .. })).map(|(id, _)| *id)
    }

    fn ask_about_check(&mut self, passed: bool, why: &str, text: String) {
        if self.run.spec.on_ask == OnAsk::Wait {
            return self.record(Event::ItemOpened(Item::CheckQuestion { text, passed }));
        }
        self.note_about(NoteCause::Stopped, text);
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
        // Before the answer is recorded, which starts the count of rounds again.
        let accepted = self.run.goal.as_ref().filter(|_| *passed).and_then(|goal| {
            let why = match goal.judge(self.run.spec.check.allow_no_change) {
                Some(Judgement::Inconclusive { why, .. }) => Some(why),
                _ => None,
            };
            goal.proof_at(ProofLevel::Accepted, why)
        });
        self.record(Event::ItemClosed { item, closing: Closing::Answered(answer.clone()) });
        match (answer, accepted) {
            (Answer::Approve { .. }, Some(proof)) => {
                self.complete(proof, "the person accepted its check's result");
            }
            (Answer::Approve { .. }, None) => {
                self.queue_message(MessageKind::Note, check_notes::question_answered(text, None));
            }
            (Answer::Steer { text: words }, _) => {
                let note = check_notes::question_answered(text, Some(&words));
                self.queue_message(MessageKind::Note, note);
            }
            _ => {
                self.request(Change::end(Ending::Interrupted, "the person stopped it at its check"))
            }
        }
    }

    /// `lk check`. A live agent is stopped for it, and then goes on.
    pub(super) fn check_now(&mut self) {
        if self.run.status.phase == Phase::Live && self.engine.is_some() {
            self.queue_message(
                MessageKind::Note,
                notes::restarted("for the person to run the check"),
            );
        }
        self.request(Change::CheckNow);
    }

    /// `lk resume --until`. A run that had completed is checked before its agent is woken.
    pub(super) fn change_check(&mut self, command: String, tell_agent: bool) {
        if tell_agent {
            self.queue_message(MessageKind::Note, check_notes::changed(&command));
        }
        self.record(Event::CheckChanged { command });
        self.request(Change::Check);
    }
}
