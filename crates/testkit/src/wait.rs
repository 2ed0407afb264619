//! Waiting for a condition, never for a fixed time.

use std::time::{Duration, Instant};

/// Long enough for a loaded machine; reached only when something is wrong.
pub const DEADLINE: Duration = Duration::from_secs(60);

/// Polls until `probe` gives a value. Panics at the deadline, naming `what`.
#[track_caller]
pub fn wait_for<T>(what: &str, probe: impl FnMut() -> Option<T>) -> T {
    let Some(value) = poll(DEADLINE, probe) else { panic!("waited {DEADLINE:?} for {what}") };
    value
}

/// [`wait_for`], for a plain condition.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

pub(crate) fn poll<T>(limit: Duration, mut probe: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        let value = probe();
        // After the probe, since Ctrl-C also ends the command that it may be waiting for.
        crate::interrupt::check();
        if let Some(value) = value {
            return Some(value);
        }
        let waited = start.elapsed();
        if waited > limit {
            return None;
        }
        // Backing off keeps a probe that starts a process from starving what it waits for.
        std::thread::sleep(
            (waited / 4).clamp(Duration::from_millis(2), Duration::from_millis(100)),
        );
    }
}
