//! The order to check a given commit. It lasts until the copy is removed, so no other order moves
//! the run meanwhile, and it ends early when its command leaves.

use super::{CommitCheckStage, Effect, JobId, Machine};
use crate::failure::{Failure, FailureKind};
use crate::run::{CommitCheck, CopyPurpose, Event, Goal};

impl Machine {
    /// Whether the active order has more to do for a commit's check. Starts the job when it can.
    pub(super) fn continue_commit_check(&mut self) -> bool {
        let must_stop = self.client().is_none() || self.has_urgent_order_queued();
        let is_busy = self.run.goal.as_ref().is_some_and(Goal::is_checking);
        let Some(order) = &mut self.active_order else { return false };
        match order.commit_check.clone() {
            None => false,
            Some(CommitCheckStage::Waiting(_)) if must_stop => {
                order.commit_check = None;
                self.fail_order(cancelled());
                false
            }
            Some(CommitCheckStage::Waiting(_)) if is_busy => true,
            Some(CommitCheckStage::Waiting(commit)) => {
                order.commit_check = Some(CommitCheckStage::Started);
                self.record(Event::CopyStarted { purpose: CopyPurpose::Commit });
                self.start_job(JobId::CheckCommit, Effect::CheckCommit(commit));
                true
            }
            Some(CommitCheckStage::Started) if must_stop => {
                self.cancel_jobs(|id| id == JobId::CheckCommit);
                self.jobs.contains_key(&JobId::CheckCommit)
            }
            Some(CommitCheckStage::Started) => self.copy_exists(),
        }
    }

    pub(super) fn commit_checked(&mut self, result: Result<CommitCheck, Failure>) {
        match result {
            _ if !self.finish_job(JobId::CheckCommit) => self.fail_order(cancelled()),
            Ok(check) => self.record(Event::CommitChecked(Box::new(check))),
            Err(failure) => self.fail_order(failure),
        }
    }
}

fn cancelled() -> Failure {
    let failure = Failure::new("the check was stopped for another order to the run");
    Failure { kind: FailureKind::Cancelled, ..failure }
}
