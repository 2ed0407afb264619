//! Short waits that let a command report a run as it will stay.

use std::time::{Duration, Instant};

use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::Run;
use baton_keeper::control;

use crate::RunReader;

/// How long a command waits for a keeper with nothing left to do to exit.
pub(crate) const KEEPER_EXIT_TIMEOUT: Duration = Duration::from_millis(500);

impl RunReader {
    /// Reads the run once its Task writes are done, or `limit` has passed.
    pub(crate) fn wait_for_outbox(&self, id: RunId, limit: Duration) -> Result<Run, Failure> {
        let (mut run, began) = (self.read(id)?, Instant::now());
        while run.outbox.is_flushing() && began.elapsed() < limit {
            std::thread::sleep(Duration::from_millis(20));
            run = self.read(id)?;
        }
        Ok(run)
    }

    /// Waits for a keeper that is no longer needed to exit, so that a command leaves no process.
    pub(crate) fn wait_for_keeper_exit(&self, run: &Run, limit: Duration) {
        let (files, began) = (self.home.run(run.spec.id), Instant::now());
        while !run.needs_keeper() && control::has_keeper(&files) && began.elapsed() < limit {
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}
