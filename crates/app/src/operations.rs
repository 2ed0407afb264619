//! Slow operations on a run's work. Each goes on in a thread, whatever becomes of the page that
//! asked for it, and the run's page shows how it stands. The daemon keeps each run's latest.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_runs::Frontend;
use baton_runs::history::WorkAction;
use jiff::Timestamp;

#[derive(Clone, Debug)]
pub struct Operation {
    /// Counts the run's operations, from 1.
    pub number: u64,
    pub action: WorkAction,
    pub began: Timestamp,
    pub progress: Vec<String>,
    pub warnings: Vec<String>,
    /// `None` while it goes on.
    pub result: Option<Result<Vec<String>, Failure>>,
}

#[derive(Default)]
pub struct Operations {
    state: Mutex<Latest>,
    changed: Condvar,
    /// Set once the daemon stops.
    pub interrupted: Arc<AtomicBool>,
}

#[derive(Default)]
struct Latest {
    by_run: HashMap<RunId, Operation>,
    changes: u64,
}

impl Operations {
    fn lock(&self) -> MutexGuard<'_, Latest> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn latest(&self, run: RunId) -> Option<Operation> {
        self.lock().by_run.get(&run).cloned()
    }

    /// Grows with each change that a page could show.
    pub fn changes(&self) -> u64 {
        self.lock().changes
    }

    /// `after` is the number of the last operation that the page showed, so a form that is sent
    /// twice is refused the second time, however quick the first was.
    pub fn begin(&self, run: RunId, action: WorkAction, after: u64) -> Result<(), Failure> {
        let mut state = self.lock();
        let last = state.by_run.get(&run);
        if last.is_some_and(|last| last.result.is_none()) {
            return Err(Failure::new(format!("something is being done with {run} already"))
                .hint("its page shows what comes of that"));
        }
        if last.is_some_and(|last| last.number != after) {
            return Err(Failure::new(format!("something was done with {run} meanwhile"))
                .hint("its page shows what came of that"));
        }
        let (progress, warnings, began) = (Vec::new(), Vec::new(), Timestamp::now());
        let number = after.wrapping_add(1);
        state
            .by_run
            .insert(run, Operation { number, action, began, progress, warnings, result: None });
        state.changes += 1;
        Ok(())
    }

    pub fn end(&self, run: RunId, result: Result<Vec<String>, Failure>) {
        self.change(run, |operation| operation.result = Some(result));
    }

    fn change(&self, run: RunId, change: impl FnOnce(&mut Operation)) {
        let mut state = self.lock();
        state.by_run.get_mut(&run).map(change);
        state.changes += 1;
        self.changed.notify_all();
    }
}

/// When dropped, stops the landings that are still at their checks, and waits for those that are
/// writing to a checkout. The other operations are their keeper's, or can be repeated.
pub struct LandingGuard(pub(crate) Arc<Operations>);

impl Drop for LandingGuard {
    fn drop(&mut self) {
        self.0.interrupted.store(true, Ordering::Relaxed);
        let is_landing = |it: &Operation| it.action == WorkAction::Land && it.result.is_none();
        let has_landing = |state: &mut Latest| state.by_run.values().any(is_landing);
        drop(self.0.changed.wait_while(self.0.lock(), has_landing));
    }
}

/// Adds what an operation says to its entry.
pub struct Progress(pub Arc<Operations>, pub RunId);

impl Frontend for Progress {
    fn say(&mut self, words: &str) {
        self.0.change(self.1, |operation| operation.progress.push(words.into()));
    }

    fn warn(&mut self, words: &str) {
        self.0.change(self.1, |operation| operation.warnings.push(words.into()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_form_that_is_sent_twice_begins_one_operation() {
        let (operations, run) = (Operations::default(), RunId(1));
        let begins = |run, after| operations.begin(run, WorkAction::Check, after).is_ok();

        assert!(begins(run, 0) && begins(RunId(2), 0));
        assert!(!begins(run, 0) && !begins(run, 1));
        operations.end(run, Ok(Vec::new()));
        assert!(!begins(run, 0) && begins(run, 1));
    }
}
