//! When a piece of work has to stop: at its deadline, or once another thread cancels it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use baton_core::failure::{FailureKind, Hinted};
use baton_core::text;

/// How often a waiting thread looks at its limit.
const POLL: Duration = Duration::from_millis(20);

/// A deadline and a cancel flag, both optional. The default has neither, and clones share the flag.
#[derive(Clone, Debug, Default)]
pub struct Limit {
    /// The deadline, and the timeout that it came from.
    deadline: Option<(Instant, Duration)>,
    cancelled: Option<Arc<AtomicBool>>,
}

/// Why work was stopped before it had finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stopped {
    #[error("it did not finish within {}", text::duration(*.0))]
    TimedOut(Duration),
    #[error("it was cancelled")]
    Cancelled,
}

impl Hinted for Stopped {
    fn kind(&self) -> FailureKind {
        match self {
            Self::TimedOut(_) => FailureKind::TimedOut,
            Self::Cancelled => FailureKind::Cancelled,
        }
    }
}

impl Limit {
    /// A limit that [`Self::cancel`] reaches at once.
    pub fn cancellable() -> Self {
        Self { deadline: None, cancelled: Some(Arc::default()) }
    }

    pub fn timeout(timeout: Duration) -> Self {
        Self::default().at_most(timeout)
    }

    /// This limit, or `timeout` from now if that comes first.
    #[must_use]
    pub fn at_most(&self, timeout: Duration) -> Self {
        let other = Instant::now().checked_add(timeout).map(|deadline| (deadline, timeout));
        Self { deadline: self.deadline.into_iter().chain(other).min(), ..self.clone() }
    }

    pub fn cancel(&self) {
        self.cancelled.iter().for_each(|flag| flag.store(true, Ordering::Relaxed));
    }

    pub fn is_unlimited(&self) -> bool {
        self.deadline.is_none() && self.cancelled.is_none()
    }

    /// Fails once the limit is reached.
    pub fn check(&self) -> Result<(), Stopped> {
        if self.cancelled.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            return Err(Stopped::Cancelled);
        }
        let passed = self.deadline.filter(|(deadline, _)| Instant::now() >= *deadline);
        passed.map_or(Ok(()), |(_, timeout)| Err(Stopped::TimedOut(timeout)))
    }

    /// Waits for a message until the limit is reached. `None` means that the sender was dropped.
    pub fn receive<T>(&self, receiver: &Receiver<T>) -> Result<Option<T>, Stopped> {
        loop {
            match receiver.recv_timeout(POLL) {
                Ok(message) => return Ok(Some(message)),
                Err(RecvTimeoutError::Disconnected) => return Ok(None),
                Err(RecvTimeoutError::Timeout) => self.check()?,
            }
        }
    }
}
