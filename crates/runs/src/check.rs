//! Running and confirming a run's check at the person's request.

use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::wire::Order;
use baton_core::run::{Goal, Run};
use baton_ledger::LoggedEvent;

use crate::Runs;
use crate::orders::OUTBOX_TIMEOUT;
use crate::waits::KEEPER_EXIT_TIMEOUT;

impl Runs {
    /// Returns when the check has its result, and visits the events on the way.
    pub fn check(
        &mut self,
        id: RunId,
        mut visit: impl FnMut(LoggedEvent<'_>, Option<u32>),
    ) -> Result<(), Failure> {
        let before = self.read(id)?;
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
}
