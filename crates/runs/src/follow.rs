//! Reading a run's events with their secrets masked, and waiting for more.

use std::time::{Duration, Instant};

use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::{Event, ItemId, Run};
use baton_keeper::control;
use baton_ledger::{LoggedEvent, RunError, RunLog};

use crate::waits::KEEPER_EXIT_TIMEOUT;
use crate::{RunReader, Runs};

const POLL: Duration = Duration::from_millis(50);
/// How often a wait that depends on a follower looks whether that is still there.
const FOLLOWER_POLL: Duration = Duration::from_secs(2);

impl RunReader {
    /// Visits the events so far.
    pub fn replay(
        &self,
        id: RunId,
        mut visit: impl FnMut(LoggedEvent<'_>, Option<u32>),
    ) -> Result<(), Failure> {
        self.catch_up(&mut self.masked_log(id)?, &mut visit)
    }

    /// The visitor also gets the seq of the inbox item that an event is about.
    fn catch_up(
        &self,
        log: &mut RunLog,
        visit: &mut impl FnMut(LoggedEvent<'_>, Option<u32>),
    ) -> Result<(), Failure> {
        Ok(log.catch_up(&self.ledger, |logged| {
            let item = match logged.event {
                Event::ItemOpened(_) => ItemId(logged.record.position),
                Event::AnswerOffered { item, .. } | Event::ItemClosed { item, .. } => *item,
                _ => return visit(logged, None),
            };
            let row = self.ledger.inbox_item_of(logged.run.spec.id, item).ok().flatten();
            visit(logged, row.map(|row| row.seq));
        })?)
    }
}

impl Runs {
    /// Visits every event until the run has ended and its pull request, if it opens one, has its
    /// work. Recovers the run if its keeper dies.
    /// `None` if `timeout` came first.
    pub fn follow(
        &mut self,
        id: RunId,
        timeout: Option<Duration>,
        visit: impl FnMut(LoggedEvent<'_>, Option<u32>),
    ) -> Result<Option<Run>, Failure> {
        let has_ended = |run: &Run| {
            run.state().has_ended()
                && run.status.change.is_none()
                && !run.outbox.is_flushing()
                && !run.is_publishing()
        };
        self.follow_until(id, timeout, has_ended, visit)
    }

    /// Works as [`Self::follow`] does, but stops as soon as `is_done`.
    pub(crate) fn follow_until(
        &mut self,
        id: RunId,
        timeout: Option<Duration>,
        is_done: impl Fn(&Run) -> bool,
        mut visit: impl FnMut(LoggedEvent<'_>, Option<u32>),
    ) -> Result<Option<Run>, Failure> {
        let began = Instant::now();
        let mut log = self.masked_log(id)?;
        let (mut recovery, mut follower_checked) = (None, began);
        loop {
            // Checked first: a keeper that exits normally writes its last event before it unlocks.
            let kept = control::has_keeper(&self.home.run(id));
            self.catch_up(&mut log, &mut visit)?;
            let run = log.run().ok_or(RunError::Unknown(id))?;
            if (run.is_active() || run.outbox.is_flushing()) && !kept && recovery.is_none() {
                recovery = Some(self.start_recovery(run)?);
            }
            let awaits_follower =
                run.is_publishing() || run.queued.is_some() && run.needs_follower();
            if awaits_follower && follower_checked.elapsed() > FOLLOWER_POLL {
                self.ensure_follower(id)?;
                follower_checked = Instant::now();
            }
            if let Some(pending) = &recovery
                && self.wait_for_recovery(id, pending, Instant::now())?
            {
                recovery = None;
            } else if is_done(run) {
                self.wait_for_keeper_exit(run, KEEPER_EXIT_TIMEOUT);
                return Ok(Some(run.clone()));
            } else if timeout.is_some_and(|timeout| began.elapsed() >= timeout) {
                return Ok(None);
            } else {
                std::thread::sleep(POLL);
            }
        }
    }
}
