//! A change of hands: stop the engine, save the work, then move the run.

use super::{Effect, Machine, Response, Settlement};
use crate::failure::Failure;
use crate::run::notes::{self, TakeoverReport};
use crate::run::wire::Reply;
use crate::run::{
    BudgetKey, Change, Closing, End, Ending, Event, Holder, ItemId, MessageKind, Mode, PaneOutcome,
    Phase,
};
use crate::text;

/// How often an agent that has stopped with its work off its branch is told to put it there.
const SENDINGS_BACK: u32 = 2;

impl Machine {
    pub(super) fn request(&mut self, change: Change) {
        self.record(Event::ChangeRequested(change));
    }

    /// Ends the run and leaves its pane to the person.
    pub(super) fn release(&mut self, reason: &str, state: Ending) {
        self.request(Change::end_with(state, reason, PaneOutcome::Released));
    }

    /// How an attended run ends when nobody has said that it is done.
    pub(super) fn by_deliverable(&self) -> Ending {
        if self.run.status.closing || self.run.deliverable.is_some() {
            Ending::Completed
        } else {
            Ending::Interrupted
        }
    }

    pub(super) fn carry(&mut self, change: Change) {
        let stays = matches!(&change, Change::End(end) if end.conversation != PaneOutcome::Closed);
        self.withdraw_asks(stays);
        if self.engine.is_some() && !stays {
            self.stop();
        } else if !self.settling {
            self.settling = true;
            (self.chore, self.clock.not_before) = (None, None);
            self.effect(Effect::Settle(change));
        }
    }

    /// An engine that is being stopped gets no answer, which would only make it go on.
    fn withdraw_asks(&mut self, engine_stays: bool) {
        let blocking = self.run.inbox.items.iter().filter(|(_, item)| item.blocks());
        for item in blocking.map(|(id, _)| *id).collect::<Vec<ItemId>>() {
            self.record(Event::ItemClosed { item, closing: Closing::Withdrawn });
            match self.holds.remove(&item).filter(|_| engine_stays) {
                Some(hold) if hold.dialog => self.respond(hold.ask, Response::Abstain),
                Some(hold) => {
                    let text = "The run ended before the person answered in the inbox.";
                    self.respond(hold.ask, Response::Refuse(text.into()));
                }
                None => {}
            }
        }
    }

    pub(super) fn settled(&mut self, result: Result<Settlement, Failure>) {
        self.settling = false;
        let Some(change) = self.run.status.change.clone() else { return };
        let failed = result.is_err();
        let settlement = match result {
            Ok(settlement) => settlement,
            // The agent must not go on with a wrong picture. Every other change only stops it.
            Err(failure) if matches!(change, Change::HandBack { .. } | Change::Update(_)) => {
                if self.run.status.phase == Phase::Live {
                    self.post(MessageKind::Note, notes::restarted("for an update, which failed"));
                }
                self.record(Event::ChangeClosed { refusal: Some(failure.to_string()) });
                return self.fail_errand(failure);
            }
            Err(failure) => {
                let workdir = self.run.spec.workdir.display();
                let warning = format!("The work in {workdir} is not committed: {failure}");
                let mut settlement = Settlement { warnings: vec![warning], ..Default::default() };
                settlement.baseline.commit = self.run.work.last_commit.clone();
                settlement.baseline.unsaved = true;
                settlement
            }
        };
        let Settlement {
            saved,
            baseline,
            account,
            vanished,
            off_branch,
            merge,
            conflicts,
            forgotten,
            warnings,
        } = settlement;
        for note in forgotten.iter().map(notes::again) {
            if self.run.messages.pending.values().all(|unread| unread.text != note) {
                self.post(MessageKind::Note, note);
            }
        }
        if let Some(saved) = saved.filter(|s| Some(&s.commit) != self.run.work.last_commit.as_ref())
        {
            let line = format!("Saved as {}: {}", saved.commit.short(), saved.subject);
            self.record(Event::Committed { by: self.run.holder(), saved });
            self.reply(Reply::Said(line));
        }
        warnings.into_iter().for_each(|warning| self.warn(warning));
        let would_complete =
            matches!(change, Change::Check | Change::End(End { state: Ending::Completed, .. }));
        if would_complete && self.run.spec.mode == Mode::Headless {
            if vanished || failed {
                let cause = if failed {
                    "its work could not be committed"
                } else {
                    "its worktree was deleted, with all that was not committed"
                };
                return self.request(Change::end(Ending::Interrupted, cause));
            }
            if let Some(off_branch) = off_branch {
                return self.send_back(off_branch);
            }
        }
        match change {
            Change::Update(update) => self.updated(update, merge, conflicts),
            Change::Pause { reason, resume_at } => self.record(Event::Paused { reason, resume_at }),
            Change::Restart { cause, fresh } => self.restarted(cause, fresh),
            Change::TakeOver => self.record(Event::TakeoverStarted(baseline)),
            Change::HandBack { summary } => self.hand_back(summary, account),
            Change::Save | Change::Check => self.record(Event::ChangeClosed { refusal: None }),
            Change::End(end) => {
                if self.run.status.phase == Phase::TakenOver {
                    self.end_takeover(false, None, account);
                }
                self.record(Event::Ended(end));
            }
        }
    }

    fn send_back(&mut self, off_branch: String) {
        if self.run.recovery.sent_back >= SENDINGS_BACK {
            return self.request(Change::end(
                Ending::Interrupted,
                format!("its work is not on its branch: {off_branch}"),
            ));
        }
        self.post(
            MessageKind::Note,
            format!("[Baton] Your work is not on the run's branch yet: {off_branch}"),
        );
        self.record(Event::ChangeClosed { refusal: Some(off_branch) });
    }

    fn hand_back(&mut self, summary: Option<String>, account: TakeoverReport) {
        let note = notes::hand_back(&self.run, summary.as_deref(), &account);
        if let Some(work) = &account.work {
            let files = text::count(work.files.len(), "changed file");
            let stale = text::count(account.stale.len(), "stale fact");
            self.reply(Reply::Said(format!("The agent is told of {files} and {stale}.")));
        }
        self.end_takeover(true, summary, account);
        self.record(Event::Resumed { budget: self.run.budget });
        self.post(MessageKind::Note, note);
        self.set_turn(Holder::Agent);
        if let Some(key) = self.run.budget.spent(&BudgetKey::ALL, &self.usage()) {
            self.out_of_budget(key);
            let spent = format!("your work is handed back, but the run's {key} budget is used up");
            self.fail_errand(Failure::new(spent).hint(self.how_to_raise(key)));
        }
    }

    fn end_takeover(
        &mut self,
        handed_back: bool,
        summary: Option<String>,
        account: TakeoverReport,
    ) {
        let files = account.work.map(|work| work.files).unwrap_or_default();
        self.record(Event::TakeoverEnded { handed_back, summary, files });
    }
}
