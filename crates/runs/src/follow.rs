//! Reading a run's events, and waiting for more.

use std::time::{Duration, Instant};

use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::wire::Order;
use baton_core::run::{Event, ItemId, Run};
use baton_keeper::control;
use baton_ledger::{Logged, RunError, RunLog};

use crate::Runs;

const POLL: Duration = Duration::from_millis(50);

impl Runs {
    /// Visits the events so far.
    pub fn replay(
        &self,
        id: RunId,
        mut visit: impl FnMut(Logged<'_>, Option<u32>),
    ) -> Result<(), Failure> {
        self.catch_up(&mut RunLog::new(&self.ledger, id)?, &mut visit)
    }

    /// The visitor also gets the seq of the inbox item that an event is about.
    fn catch_up(
        &self,
        log: &mut RunLog,
        visit: &mut impl FnMut(Logged<'_>, Option<u32>),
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

    /// Visits every event until the run has ended. `None` if `timeout` came first.
    pub fn follow(
        &mut self,
        id: RunId,
        timeout: Option<Duration>,
        mut visit: impl FnMut(Logged<'_>, Option<u32>),
    ) -> Result<Option<Run>, Failure> {
        let began = Instant::now();
        let mut log = RunLog::new(&self.ledger, id)?;
        loop {
            // Asked first: a keeper that ends well has written its last event before it lets go.
            let kept = control::has_keeper(&self.home.run(id));
            self.catch_up(&mut log, &mut visit)?;
            let run = log.run().ok_or(RunError::Unknown(id))?;
            if (run.is_active() || run.outbox.is_flushing()) && !kept {
                self.order(id, Order::Recover)?;
            } else if run.state().has_ended()
                && run.status.change.is_none()
                && !run.outbox.is_flushing()
            {
                self.see_keeper_off(run);
                return Ok(Some(run.clone()));
            } else if timeout.is_some_and(|timeout| began.elapsed() >= timeout) {
                return Ok(None);
            } else {
                std::thread::sleep(POLL);
            }
        }
    }
}
