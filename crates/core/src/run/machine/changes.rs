//! A change of hands: stop the engine, save the work, then move the run.

use super::jobs::URGENT_WAIT;
use super::{Effect, JobId, Machine, Response, SaveReport, Signal};
use crate::failure::{Failure, FailureKind};
use crate::ids::RunId;
use crate::run::notes::{self, TakeoverReport};
use crate::run::wire::Reply;
use crate::run::{
    BudgetKey, Change, Closing, Ending, Event, Holder, ItemId, MessageKind, Mode, PaneOutcome,
    Phase,
};
use crate::text;

/// How often an agent that has stopped with its work off its branch is told to put it there.
const SEND_BACK_LIMIT: u32 = 2;

impl Machine {
    pub(super) fn request(&mut self, change: Change) {
        self.orders_come_first = false;
        let change = self.unless_gate_failed(change);
        self.probe_session_for(&change);
        self.record(Event::ChangeRequested(change));
    }

    /// Ends the run and leaves its pane to the person.
    pub(super) fn release(&mut self, reason: &str, state: Ending) {
        self.request(Change::end_with(state, reason, PaneOutcome::Released));
    }

    /// How an attended run ends when nobody has said that it is done.
    pub(super) fn by_deliverable(&self) -> Ending {
        if self.run.status.closing || self.run.has_output {
            Ending::Completed
        } else {
            Ending::Interrupted
        }
    }

    pub(super) fn continue_change(&mut self, change: Change) {
        self.forget_overdue_terminal();
        let stays = match &change {
            Change::End(end) => end.conversation != PaneOutcome::Closed,
            Change::CheckNow => self.run.status.phase != Phase::Live,
            _ => false,
        };
        // A question about the check outlasts a look at it.
        if change != Change::CheckNow || self.engine.is_some() {
            self.withdraw_asks(stays);
        }
        let waits_for_copy =
            self.copy_exists() && !change.is_urgent() && !self.has_urgent_order_queued();
        let workdir_is_busy = self.cancel_workdir_jobs() || waits_for_copy;
        if self.engine.is_some() && !stays {
            self.stop();
        } else if !workdir_is_busy
            && !self.jobs.contains_key(&JobId::Save)
            && !self.awaits_session_probe(&change)
        {
            self.clock.not_before = None;
            self.start_job(JobId::Save, Effect::Save(change));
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

    pub(super) fn saved(&mut self, result: Result<SaveReport, Failure>) {
        let was_cancelled = !self.finish_job(JobId::Save);
        let Some(change) = self.run.status.change.clone() else { return };
        let failed = result.is_err();
        let would_complete = change.may_complete() && self.run.spec.mode == Mode::Headless;
        if failed && was_cancelled && would_complete {
            return self.orders_come_first = true;
        }
        let result = result.map_err(|failure| {
            if was_cancelled { took_too_long(&change, self.run.spec.id) } else { failure }
        });
        if change == Change::CheckNow
            && let Some(cause) =
                result.as_ref().map_or_else(|it| Some(it.to_string()), |it| it.off_branch.clone())
        {
            let cause = format!("its work could not be committed: {cause}");
            self.record(Event::ChangeClosed { refusal: Some(cause.clone()) });
            return self.fail_order(Failure::new(cause));
        }
        let report = match result {
            Ok(report) => report,
            // The agent must not go on with a wrong picture. Every other change only stops it.
            Err(failure) if matches!(change, Change::HandBack { .. } | Change::Update(_)) => {
                if self.run.status.phase == Phase::Live {
                    self.queue_message(
                        MessageKind::Note,
                        notes::restarted("for an update, which failed"),
                    );
                }
                self.record(Event::ChangeClosed { refusal: Some(failure.to_string()) });
                return self.fail_order(failure);
            }
            Err(failure) => {
                let workdir = self.run.spec.workdir.display();
                let warning = format!("The work in {workdir} is not committed: {failure}");
                let mut report = SaveReport { warnings: vec![warning], ..Default::default() };
                report.baseline.commit = self.run.work.last_commit.clone();
                report.baseline.unsaved = true;
                report
            }
        };
        let SaveReport {
            commits,
            baseline,
            takeover,
            hand_over,
            vanished,
            off_branch,
            merge,
            conflicts,
            needs_setup,
            forgotten,
            cost_usd,
            warnings,
        } = report;
        cost_usd.into_iter().for_each(|total_usd| self.signal(Signal::Billed { total_usd }));
        self.needs_setup |= needs_setup;
        for note in forgotten.iter().map(notes::again) {
            if self.run.messages.pending.values().all(|unread| unread.text != note) {
                self.queue_message(MessageKind::Note, note);
            }
        }
        self.record_commits(commits);
        if failed || off_branch.is_some() {
            self.record(Event::CheckpointFailed);
        }
        self.warn_about_save(warnings);
        if would_complete {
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
            Change::Switch(switch) => self.switched(switch, &hand_over),
            Change::TakeOver => self.record(Event::TakeoverStarted(baseline)),
            Change::HandBack { summary } => self.hand_back(summary, takeover),
            Change::Save | Change::Check | Change::CheckNow => {
                self.record(Event::ChangeClosed { refusal: None })
            }
            Change::End(end) => {
                if self.run.status.phase == Phase::TakenOver {
                    self.end_takeover(false, None, takeover);
                }
                self.record(Event::Ended(end));
            }
        }
    }

    fn send_back(&mut self, off_branch: String) {
        if self.run.recovery.sent_back >= SEND_BACK_LIMIT {
            return self.request(Change::end(
                Ending::Interrupted,
                format!("its work is not on its branch: {off_branch}"),
            ));
        }
        self.queue_message(
            MessageKind::Note,
            format!("[Baton] Your work is not on the run's branch yet: {off_branch}"),
        );
        self.record(Event::ChangeClosed { refusal: Some(off_branch) });
    }

    fn hand_back(&mut self, summary: Option<String>, takeover: TakeoverReport) {
        let note = notes::hand_back(&self.run, summary.as_deref(), &takeover);
        if let Some(work) = &takeover.work {
            let files = text::count(work.files.len(), "changed file");
            let stale = text::count(takeover.stale.len(), "stale fact");
            self.reply(Reply::Said(format!("The agent is told of {files} and {stale}.")));
        }
        self.end_takeover(true, summary, takeover);
        self.record(Event::Resumed { budget: self.run.budget });
        self.queue_message(MessageKind::Note, note);
        self.set_turn(Holder::Agent);
        if let Some(key) = self.run.budget.spent(&BudgetKey::ALL, &self.usage()) {
            self.out_of_budget(key);
            let spent = format!("your work is handed back, but the run's {key} budget is used up");
            self.fail_order(Failure::new(spent).hint(self.how_to_raise(key)));
        }
    }

    fn end_takeover(
        &mut self,
        handed_back: bool,
        summary: Option<String>,
        takeover: TakeoverReport,
    ) {
        let files = takeover.work.map(|work| work.files).unwrap_or_default();
        self.record(Event::TakeoverEnded { handed_back, summary, files });
    }
}

fn took_too_long(change: &Change, id: RunId) -> Failure {
    let wait = text::duration(URGENT_WAIT);
    let message = match change {
        Change::Update(_) => {
            format!("nothing was merged: git kept another order waiting for {wait}")
        }
        Change::HandBack { .. } => {
            format!("{id} was not handed back: git kept another order waiting for {wait}")
        }
        _ => format!("saving it took over {wait}, and was stopped"),
    };
    let hint = "the files are all still there; look for a git filter that hangs, or very large files, \
                and the run's next checkpoint commit will hold them";
    Failure { kind: FailureKind::Cancelled, ..Failure::new(message).hint(hint) }
}
