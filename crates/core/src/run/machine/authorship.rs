//! Keeping the person's edits apart from the agent's, in an attended turn and in a stopped run.

use std::time::Duration;

use super::{Effect, JobId, Machine};
use crate::failure::Failure;
use crate::run::wire::Reply;
use crate::run::{Commits, Event, Holder, Snapshot};

/// An engine may report that its agent has stopped before it reports the results of the last calls.
const RESULT_WAIT: Duration = Duration::from_secs(3);

impl Machine {
    pub(super) fn is_reading_workdir(&self) -> bool {
        self.jobs.contains_key(&JobId::Snapshot) || self.jobs.contains_key(&JobId::CommitEdits)
    }

    /// What a background task writes can't be told from the person's edits, so both stay the agent's.
    pub(super) fn begin_persons_turn(&mut self, has_background_tasks: bool) {
        if let Some(engine) = self.engine.as_mut().filter(|engine| !engine.is_idle) {
            (engine.is_idle, engine.is_snapshot_due) = (true, !has_background_tasks);
            engine.results_awaited_until = Some(self.clock.now + RESULT_WAIT);
        }
        self.continue_persons_turn();
    }

    /// The turn shows as the person's only after the snapshot, so that what they then write is theirs.
    pub(super) fn continue_persons_turn(&mut self) {
        let (now, is_steady) = (self.clock.now, self.is_steady());
        let is_wanted = is_steady
            && !self.run.status.closing
            && self.run.spec.worktree.is_some()
            && self.run.authorship.left.is_none()
            && !self.is_reading_workdir();
        let Some(engine) = self.engine.as_mut().filter(|engine| engine.is_idle) else { return };
        let is_due = is_wanted && engine.is_snapshot_due;
        let has_calls = !engine.calls.is_empty();
        engine.results_awaited_until.take_if(|until| !(is_due && has_calls && now < *until));
        let awaits_results = engine.results_awaited_until.is_some();
        if is_due && !has_calls {
            engine.is_snapshot_due = false;
            self.start_job(JobId::Snapshot, Effect::TakeSnapshot);
        }
        if is_steady && !awaits_results && !self.jobs.contains_key(&JobId::Snapshot) {
            self.set_turn(Holder::Person);
        }
    }

    pub(super) fn results_deadline(&self) -> Option<Duration> {
        self.engine.as_ref()?.results_awaited_until.filter(|until| *until > self.clock.now)
    }

    /// Without a snapshot, the changes of this turn stay the agent's.
    pub(super) fn snapshot_taken(&mut self, result: Result<Option<Snapshot>, Failure>) {
        self.finish_job(JobId::Snapshot);
        if self.is_steady() && self.engine.as_ref().is_some_and(|engine| engine.is_idle) {
            match result.unwrap_or_default() {
                None => self.set_turn(Holder::Person),
                files => self.record(Event::TurnChanged { turn: Holder::Person, files }),
            }
        }
        self.send_delayed();
    }

    /// Comes before anything of the run's may write in the workdir again.
    pub(super) fn commit_edits(&mut self) {
        if let Some(left) = self.run.authorship.left.clone().filter(|_| !self.is_reading_workdir())
        {
            self.start_job(JobId::CommitEdits, Effect::CommitEdits(left));
        }
    }

    /// Whether a run that goes on has to wait for that. Starts on it if nothing has.
    pub(super) fn edits_come_first(&mut self) -> bool {
        if self.edits_sought_at != self.run.status.resumed_at {
            self.edits_sought_at = self.run.status.resumed_at;
            self.commit_edits();
        }
        self.is_reading_workdir()
    }

    /// After a failure the edits are still in the workdir, and the next checkpoint commit has them.
    pub(super) fn edits_committed(&mut self, result: Result<Vec<Commits>, Failure>) {
        let was_cancelled = !self.finish_job(JobId::CommitEdits);
        self.orders_come_first |=
            was_cancelled && self.run.status.change.is_none() && self.has_urgent_order_queued();
        self.record_commits(result.unwrap_or_default());
        self.send_delayed();
    }

    pub(super) fn record_commits(&mut self, commits: Vec<Commits>) {
        for Commits { by, last: saved, earlier } in commits {
            if Some(&saved.commit) != self.run.work.last_commit.as_ref() {
                let line = format!("Saved as {}: {}", saved.commit.short(), saved.subject);
                self.record(Event::Committed { by, saved, earlier });
                self.reply(Reply::Said(line));
            }
        }
    }

    fn send_delayed(&mut self) {
        for (ask, response) in std::mem::take(&mut self.delayed) {
            self.respond(ask, response);
        }
    }
}
