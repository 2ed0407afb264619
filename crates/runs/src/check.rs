//! Running and confirming a run's check at the person's request, and running it on another commit.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use baton_core::failure::{Context, Failure, FailureKind};
use baton_core::ids::{CommitId, RunId};
use baton_core::run::wire::{Order, Reply};
use baton_core::run::{CommitCheck, CommitToCheck, Goal, Run};
use baton_keeper::control::Exchange;
use baton_ledger::LoggedEvent;

use crate::Runs;
use crate::orders::OUTBOX_TIMEOUT;
use crate::waits::KEEPER_EXIT_TIMEOUT;

/// How soon a wait for a check notices that it was interrupted.
const INTERRUPT_POLL: Duration = Duration::from_millis(50);

impl Runs {
    /// Returns when the check has its result, and visits the events on the way.
    pub fn check(
        &mut self,
        id: RunId,
        mut visit: impl FnMut(LoggedEvent<'_>, Option<u32>),
    ) -> Result<(), Failure> {
        let before = self.read(id)?;
        before.require_started()?;
        if before.goal.is_none() {
            return Err(Failure::new(format!("{id} has no check"))
                .hint(format!("`lk resume {id} --until CMD` gives it one")));
        }
        self.order(id, Order::Check)?;
        let is_done = |run: &Run| !run.goal.as_ref().is_some_and(Goal::is_checking);
        self.follow_until(id, None, is_done, |logged, seq| {
            if logged.record.position > before.position {
                visit(logged, seq);
            }
        })?;
        let run = self.wait_for_outbox(id, OUTBOX_TIMEOUT)?;
        self.wait_for_keeper_exit(&run, KEEPER_EXIT_TIMEOUT);
        match run.goal.and_then(|goal| goal.dropped) {
            Some(cause) => Err(Failure::new(format!("the check of {id} did not run: {cause}"))
                .hint(format!("`lk check {id}` tries again"))),
            None => Ok(()),
        }
    }

    /// Runs an ended run's check on a fresh copy of `commit`, which needs no ref. The run stays as
    /// it is. An error means that the check could not run. It stops if this process ends.
    pub fn check_commit(&mut self, id: RunId, commit: &CommitId) -> Result<CommitCheck, Failure> {
        let commit = CommitToCheck { commit: commit.clone(), tests_from: None };
        self.check_commit_until(id, commit, &AtomicBool::new(false))
    }

    /// Works as [`Self::check_commit`] does, and also stops once `interrupted` is set.
    pub(crate) fn check_commit_until(
        &mut self,
        id: RunId,
        commit: CommitToCheck,
        interrupted: &AtomicBool,
    ) -> Result<CommitCheck, Failure> {
        let order = Order::CheckCommit(commit.clone());
        let env = self.keeper_env(&self.read(id)?.spec);
        let mut exchange = Exchange::begin(id, self.home.run(id), order, &env)?;
        while !interrupted.load(Ordering::Relaxed) {
            if exchange.stays_silent(INTERRUPT_POLL) {
                continue;
            }
            match exchange.reply()? {
                Reply::Done => return self.result_on(id, &commit),
                Reply::Refused(failure) => {
                    let masked = self.secrets_of(id)?.masked(&failure);
                    return Err(masked.context("could not mask an error")?);
                }
                Reply::Warned(words) => {
                    self.frontend.warn(&self.secrets_of(id)?.mask_prose(&words))
                }
                Reply::Said(_) | Reply::Created | Reply::NeedTerminal => {}
            }
        }
        Err(Failure { kind: FailureKind::Cancelled, ..Failure::new("it was interrupted") })
    }

    fn result_on(&self, id: RunId, commit: &CommitToCheck) -> Result<CommitCheck, Failure> {
        let run = self.masked_run(id)?;
        self.wait_for_keeper_exit(&run, KEEPER_EXIT_TIMEOUT);
        let mut results = run.goal.into_iter().flat_map(|goal| goal.commit_checks);
        results
            .rfind(|result| result.checked == *commit)
            .ok_or_else(|| Failure::new(format!("{id} was given another check meanwhile")))
    }
}
