//! Starting a run that was queued.

use std::sync::Arc;
use std::time::{Duration, Instant};

use baton_core::failure::{Failure, FailureKind};
use baton_core::ids::RunId;
use baton_core::run::wire::Order;
use baton_core::run::{Mode, Queued, QueuedFor, Run, Spec, StartingPoint, Worktree};
use baton_keeper::record_starting_point;
use baton_tasks::Store;
use baton_workspace::{Direct, Workspace};

use crate::folder::conflicting_run;
use crate::origin::Base;
use crate::{Outcome, Runs, worktrees};

/// How long a launch waits for a keeper that has another command's order.
const KEEPER_TIMEOUT: Duration = Duration::from_secs(60);
const KEEPER_POLL: Duration = Duration::from_millis(10);

impl Runs {
    /// Starts a queued run that is approved, and does nothing to one that has started already.
    ///
    /// A run that can't start fails, with a note. It stays queued only where its plain folder is in
    /// use or its team's server is away, so after an error its state says whether to try again.
    pub fn launch(&mut self, id: RunId) -> Result<Outcome, Failure> {
        let failure = match self.try_launch(id) {
            Ok(outcome) => return Ok(outcome),
            Err(failure) => failure,
        };
        let run = self.read(id)?;
        if run.permits(&Order::Launch).is_ok() && !self.may_pass(&run, &failure)? {
            self.give_up(id, failure.to_string(), format!("`lk resume {id}` tries again."))?;
        }
        Err(failure)
    }

    /// Whether a launch has failed for a reason that passes by itself.
    fn may_pass(&self, run: &Run, failure: &Failure) -> Result<bool, Failure> {
        let has_gone_on = |id| self.read(id).is_ok_and(|earlier| !earlier.state().has_ended());
        Ok(failure.kind == FailureKind::Unreachable
            || conflicting_run(&self.ledger, &run.spec.project, Some(run.spec.id))?.is_some()
            || matches!(run.queued_for(), Some(QueuedFor::Run(id)) if has_gone_on(id)))
    }

    pub(crate) fn give_up(
        &mut self,
        id: RunId,
        reason: String,
        next: String,
    ) -> Result<(), Failure> {
        self.order(id, Order::GiveUp { reason, next }).map(drop)
    }

    /// An error leaves the run queued.
    pub(crate) fn try_launch(&mut self, id: RunId) -> Result<Outcome, Failure> {
        let run = self.read(id)?;
        let launched = run.queued.as_ref().map(|queued| self.start_queued(&run, queued));
        match launched {
            // Another command may have been first.
            Some(Err(failure)) if failure_is_own(&self.read(id)?) => Err(failure),
            Some(Ok(outcome)) => Ok(outcome),
            _ => Ok(Outcome { run: self.masked_run(id)?, was_here: false, directions: None }),
        }
    }

    fn start_queued(&mut self, run: &Run, queued: &Queued) -> Result<Outcome, Failure> {
        run.permits(&Order::Launch)?;
        let (mut spec, here) = (run.spec.clone(), started_in(&run.spec));
        if spec.mode == Mode::Attended {
            self.placement(self.mux(&spec), false)?;
        }
        self.self_test_engines(&spec.engines)?;
        if spec.shared_ledger {
            Store::locate(&self.home, &here, &self.env)?.open()?;
        }
        let mut start = self.present_starting_point(&spec, queued, &here)?;
        spec.worktree = start.worktree;
        let lock = self.claim_place(&mut spec, &here)?;
        start.worktree = spec.worktree.clone();
        self.record_start(spec.id, &start)?;
        self.frontend.say(&format!("Starting {}.", spec.id));
        self.send(&spec, Order::Launch, lock, None)
    }

    /// Its branch, or the run that it waits for, may have moved since it was queued.
    fn present_starting_point(
        &mut self,
        spec: &Spec,
        queued: &Queued,
        here: &Workspace,
    ) -> Result<StartingPoint, Failure> {
        let base = match (queued.waits_for, &queued.revision) {
            (QueuedFor::Run(id), _) => self.base_on_ended(id, here)?,
            (_, Some(revision)) => match self.resolve_fetched(here, revision) {
                Ok(commit) => Some(Base::following(commit, Some(revision.clone()))),
                Err(failure) => {
                    self.frontend.warn(&format!("it starts where it was queued: {failure}"));
                    None
                }
            },
            (_, None) => None,
        };
        let Some((mut base, old)) = base.zip(spec.worktree.as_ref()) else {
            let (worktree, check) = (spec.worktree.clone(), spec.check.clone());
            let (persons_base, persons_edits) = (check.persons_base, check.persons_edits);
            return Ok(StartingPoint { worktree, persons_base, persons_edits });
        };
        let Worktree { branch, subfolder, .. } = old;
        self.add_kept_out(&mut base, spec.continues_task.then_some(spec.task), &[], here)?;
        let folder = here.top().join(subfolder.clone().unwrap_or_default());
        self.starting_point(base, branch.clone(), &folder, here)
    }

    fn record_start(&self, id: RunId, start: &StartingPoint) -> Result<(), Failure> {
        let began = Instant::now();
        while !record_starting_point(&self.home, id, start, &self.env)? {
            self.read(id)?.permits(&Order::Launch)?;
            if began.elapsed() > KEEPER_TIMEOUT {
                return Err(Failure::new(format!("the keeper of {id} is busy with another order")));
            }
            std::thread::sleep(KEEPER_POLL);
        }
        Ok(())
    }
}

/// Whether a failed launch is to be reported: the run has not started, or has ended at once.
fn failure_is_own(run: &Run) -> bool {
    run.queued.is_some() || run.state().has_ended() && !run.has_begun()
}

/// The working copy that the run was queued in, or else the main one.
fn started_in(spec: &Spec) -> Workspace {
    let top = spec.worktree.as_ref().map(|it| it.checkout.clone()).filter(|top| top.exists());
    top.map_or_else(
        || worktrees::checkout(spec),
        |top| Workspace::at(spec.project.clone(), top, Arc::new(Direct)),
    )
}
