//! The life of a run's follower: it waits for the run that this one is queued after, and then looks
//! after the forge.

use std::time::Duration;

use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::QueuedFor;
use baton_keeper::follower::{self, Reservation};

use crate::Runs;

/// How long a follower waits for the one that it replaces, which may be running a check.
const REPLACE_TIMEOUT: Duration = Duration::from_secs(2 * 60 * 60);

impl Runs {
    /// Follows the run for as long as it needs that. Returns at once if another process does, unless
    /// this one `replaces` it.
    pub fn run_follower(&mut self, id: RunId, replaces: bool) -> Result<(), Failure> {
        let files = self.home.run(id);
        let wait = if replaces { REPLACE_TIMEOUT } else { Duration::ZERO };
        let mut lock = follower::take_lock(&files, wait)?;
        if let (Some(_), Some(QueuedFor::Run(earlier))) = (&lock, self.read(id)?.queued_for()) {
            self.wait_and_launch(id, earlier)?;
        }
        self.withhold_tokens();
        while let Some(held) = lock.take() {
            let is_done = self.follow_forge(id)?;
            drop(held);
            // The run may have completed again while the lock kept another follower from starting.
            if is_done && self.read(id)?.needs_forge() {
                lock = follower::take_lock(&files, Duration::ZERO)?;
            }
        }
        Ok(())
    }

    pub(crate) fn ensure_follower(&self, id: RunId) -> Result<(), Failure> {
        follower::ensure(id, &self.home.run(id), &self.forge_env)
    }

    pub(crate) fn reserve_follower(&self, id: RunId) -> Result<Reservation, Failure> {
        Reservation::new(id, &self.home.run(id))
    }
}
