//! The jobs that the machine has started, and cancelling those that keep the person waiting.

use std::time::Duration;

use super::{Effect, JobId, Machine, RunningJob};
use crate::run::Change;

/// How long an abort, a pause or a take-over waits for the jobs in its way.
pub(super) const URGENT_WAIT: Duration = Duration::from_secs(6);
/// How long a job gets that starts when that time is up, or nearly so.
const SHORTEST_RUN: Duration = Duration::from_secs(1);

impl Machine {
    pub(super) fn start_job(&mut self, id: JobId, effect: Effect) {
        self.jobs.insert(id, RunningJob { started: self.clock.now, cancelled: false });
        self.effect(effect);
    }

    /// Takes note of a job's answer. False if the job had been cancelled.
    pub(super) fn finish_job(&mut self, id: JobId) -> bool {
        self.jobs.remove(&id).is_some_and(|job| !job.cancelled)
    }

    pub(super) fn cancel_jobs(&mut self, is_chosen: impl Fn(JobId) -> bool) {
        for (id, job) in self.jobs.iter_mut().filter(|(id, job)| is_chosen(**id) && !job.cancelled)
        {
            job.cancelled = true;
            self.step.effects.push(Effect::Cancel(*id));
        }
    }

    /// Cancels the jobs that write in the workdir beside the engine. True while any is still there.
    pub(super) fn cancel_workdir_jobs(&mut self) -> bool {
        let writes = |id| {
            matches!(
                id,
                JobId::SetUp
                    | JobId::Check
                    | JobId::Snapshot
                    | JobId::CommitEdits
                    | JobId::CarryOut(_)
            )
        };
        self.cancel_jobs(writes);
        self.jobs.keys().copied().any(writes)
    }

    pub(super) fn cancel_overdue_jobs(&mut self) {
        let pending = self.active_order.as_ref().and_then(|active| active.pending.as_ref());
        let is_awaited = self.run.status.change.as_ref().is_some_and(Change::is_urgent)
            || pending.is_some_and(|order| order.is_urgent())
            || self.has_urgent_order_queued();
        if !is_awaited {
            self.cancel_at = None;
        } else if self.jobs_in_the_way().next().is_some() {
            self.cancel_at.get_or_insert(self.clock.now + URGENT_WAIT);
        }
        let overdue = self.cancel_times().filter(|(_, time)| *time <= self.clock.now);
        let overdue: Vec<JobId> = overdue.map(|(id, _)| id).collect();
        self.cancel_jobs(|id| overdue.contains(&id));
    }

    pub(super) fn next_cancel(&self) -> Option<Duration> {
        self.cancel_times().map(|(_, time)| time).min()
    }

    fn cancel_times(&self) -> impl Iterator<Item = (JobId, Duration)> {
        self.jobs_in_the_way()
            .filter_map(|(id, job)| Some((id, self.cancel_at?.max(job.started + SHORTEST_RUN))))
    }

    /// An order's own preparation and launch are not in its way.
    fn jobs_in_the_way(&self) -> impl Iterator<Item = (JobId, RunningJob)> {
        let is_in_the_way = |id| match id {
            JobId::Save => true,
            JobId::Prepare | JobId::Launch | JobId::CommitEdits => self.has_urgent_order_queued(),
            JobId::SetUp
            | JobId::Check
            | JobId::CheckCommit
            | JobId::RemoveCopy
            | JobId::Snapshot
            | JobId::CarryOut(_) => false,
        };
        let jobs = self.jobs.iter().map(|(id, job)| (*id, *job));
        jobs.filter(move |(id, job)| !job.cancelled && is_in_the_way(*id))
    }

    pub(super) fn has_urgent_order_queued(&self) -> bool {
        self.queue.iter().any(|(_, order)| order.is_urgent())
    }
}
