//! `lk run --after`. The queued run's follower waits for the earlier run, and starts it with the
//! environment that it was given itself.

use std::time::{Duration, Instant};

use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::wire::Order;
use baton_core::run::{QueuedFor, Run, State};
use baton_keeper::{control, follower};
use baton_ledger::{RunError, RunLog};

use crate::{Outcome, RECOVERY_WAIT, Runs};

const POLL: Duration = Duration::from_millis(200);
/// The least time between two tries to recover the earlier run, or to start this one.
const RETRY: Duration = Duration::from_secs(2);

/// Whether `earlier` has completed. Fails if it has ended short of that.
pub(crate) fn may_build_on(earlier: &Run) -> Result<bool, Failure> {
    let (id, state) = (earlier.spec.id, earlier.state());
    let how = match state {
        _ if earlier.status.change.is_some() => return Ok(false),
        // A reboot says nothing about the work, and the queue is to outlast it.
        State::Interrupted if earlier.recovery.lost_keeper => return Ok(false),
        State::Failed => "has failed".into(),
        State::Interrupted | State::Aborted => format!("was {state}"),
        _ => return Ok(state == State::Completed),
    };
    let reason = earlier.status.reason.as_deref().unwrap_or_default().trim_end_matches('.');
    let hint = match state {
        State::Aborted if earlier.queued.is_some() => format!("{id} never starts"),
        State::Aborted => format!("`lk resume {id} -p PROMPT` lets {id} go on"),
        _ => format!("`lk resume {id}` lets {id} go on"),
    };
    Err(Failure::new(format!("{id}, which it is to build on, {how}: {reason}")).hint(hint))
}

impl Runs {
    /// Returns once the run no longer waits for `earlier`.
    pub(crate) fn wait_and_launch(&mut self, id: RunId, earlier: RunId) -> Result<(), Failure> {
        let (mut own_log, mut earlier_log) = (self.masked_log(id)?, self.masked_log(earlier)?);
        let mut recovered = Instant::now();
        while self.latest(&mut own_log, id)?.queued_for().is_some() {
            let run = self.latest(&mut earlier_log, earlier);
            let is_lost = run.as_ref().is_ok_and(|run| self.lacks_process(run));
            match run.and_then(may_build_on) {
                Ok(false) => std::thread::sleep(POLL),
                Ok(true) => {
                    if let Err(failure) = self.launch(id) {
                        self.frontend.warn(&failure.to_string());
                        self.read(id)?.queued_for().inspect(|_| std::thread::sleep(RETRY));
                    }
                }
                Err(Failure { message, .. }) => {
                    let next = format!("If {earlier} goes on, `lk resume {id}` queues it again.");
                    return self.give_up(id, message, next);
                }
            }
            if is_lost && recovered.elapsed() > RETRY {
                self.recover(RECOVERY_WAIT)?;
                recovered = Instant::now();
            }
        }
        Ok(())
    }

    fn latest<'a>(&self, log: &'a mut RunLog, id: RunId) -> Result<&'a Run, Failure> {
        log.catch_up(&self.ledger, |_| ())?;
        Ok(log.run().ok_or(RunError::Unknown(id))?)
    }

    /// Whether the keeper or the follower that is to move the run has died.
    fn lacks_process(&self, run: &Run) -> bool {
        let files = self.home.run(run.spec.id);
        match run.queued_for() {
            Some(QueuedFor::Run(_)) => !follower::exists(&files),
            _ => run.is_active() && !control::has_keeper(&files),
        }
    }

    /// Starts a queued run that is approved, or queues one again that could not start.
    pub(crate) fn resume_unstarted(&mut self, run: &Run) -> Result<Outcome, Failure> {
        let (id, waits_for) = (run.spec.id, run.queued.as_ref().map(|queued| queued.waits_for));
        if let Some(QueuedFor::Run(earlier)) = waits_for {
            run.permits(&Order::Requeue)?;
            may_build_on(&self.masked_run(earlier)?)?;
            let follower = self.reserve_follower(id)?;
            let outcome = self.order(id, Order::Requeue)?;
            return follower.start(&self.forge_env).map(|()| outcome);
        }
        if run.state().has_ended() {
            self.order(id, Order::Requeue)?;
        }
        self.try_launch(id)
    }
}
