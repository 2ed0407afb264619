//! Ending a program early without leaving its scenes' processes and files behind.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};
use std::thread;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on Ctrl-C, a closed terminal and `kill` make the next wait [`unwind`].
pub fn catch_signals() {
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, INTERRUPTED.clone()).expect("the signal can be caught");
    }
}

/// Drops the thread's scenes as a panic does, but prints no report.
pub fn unwind() -> ! {
    INTERRUPTED.store(true, SeqCst);
    std::panic::resume_unwind(Box::new("interrupted"))
}

pub fn is_requested() -> bool {
    INTERRUPTED.load(SeqCst)
}

pub(crate) fn check() {
    if is_requested() && !thread::panicking() {
        unwind();
    }
}
