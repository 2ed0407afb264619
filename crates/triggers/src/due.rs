//! The times at which the daemon has something to do.

use std::time::Duration;

use jiff::Timestamp;

/// How long to wait after a file event for more. A busy run writes to the ledger all the time, and
/// an upgrade replaces more than one file.
pub const DEBOUNCE: Duration = Duration::from_millis(400);
/// The longest sleep towards a time. A sleep does not count while the machine is suspended.
pub const MAX_SLEEP: Duration = Duration::from_secs(60);

/// When something next needs doing.
#[derive(Clone, Copy, Default)]
pub struct Due(pub Option<Timestamp>);

impl Due {
    pub fn at(time: Option<Timestamp>) -> Self {
        Self(time)
    }

    pub fn after(wait: Duration) -> Self {
        Self(Timestamp::now().checked_add(wait).ok())
    }

    /// Makes it due after `wait` at the latest.
    pub fn within(&mut self, wait: Duration) {
        self.0 = self.0.into_iter().chain(Self::after(wait).0).min();
    }

    /// Clears it if its time has come.
    pub fn take(&mut self) -> bool {
        self.0.take_if(|time| *time <= Timestamp::now()).is_some()
    }
}
