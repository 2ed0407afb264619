//! What the landings of one command share.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use baton_core::failure::{Failure, FailureKind};
use baton_core::ids::{CommitId, RunId};

/// Landings that follow each other. Each is given the same value.
#[derive(Debug)]
pub struct Series {
    /// Whether each merged result is tested before the branch moves.
    pub(super) checks: bool,
    pub(super) interrupted: Arc<AtomicBool>,
    /// The runs that have landed, oldest first, each with the commit that the branch then had.
    pub(super) landed: Vec<(RunId, CommitId)>,
    /// In a dry run: where the branch would be by now, and what those runs started from.
    pub(super) simulated_head: Option<CommitId>,
    pub(super) simulated_bases: Vec<CommitId>,
}

impl Series {
    /// Once `interrupted` is set, a check stops and no further landing begins.
    pub fn new(checks: bool, interrupted: Arc<AtomicBool>) -> Self {
        let (landed, simulated_bases) = (Vec::new(), Vec::new());
        Self { checks, interrupted, landed, simulated_head: None, simulated_bases }
    }

    pub(super) fn stop_if_interrupted(&self) -> Result<(), Failure> {
        if !self.interrupted.load(Ordering::Relaxed) {
            return Ok(());
        }
        let failure = Failure::new("nothing has changed, because the landing was interrupted");
        Err(Failure { kind: FailureKind::Cancelled, ..failure })
    }
}
