//! Signals as something to wait for beside descriptors.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;

use rustix::process::Signal;
use signal_hook::iterator::backend::SignalDelivery;
use signal_hook::iterator::exfiltrator::SignalOnly;

use crate::Platform;

/// A set of caught signals, whose descriptor is readable once one has come.
pub struct Signals(SignalDelivery<UnixStream, SignalOnly>);

impl Signals {
    pub fn catch(signals: &[Signal]) -> io::Result<Self> {
        let (read, write) = UnixStream::pair()?;
        let numbers = signals.iter().map(|signal| signal.as_raw());
        SignalDelivery::with_pipe(read, write, SignalOnly, numbers).map(Self)
    }

    /// The signals that came since the last call.
    pub fn take(&mut self) -> Vec<Signal> {
        self.0.pending().filter_map(Signal::from_named_raw).collect()
    }
}

impl AsFd for Signals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.get_read().as_fd()
    }
}

/// Runs `act`, which may set the terminal up although another process group has taken it.
#[allow(unsafe_code)]
pub fn ignoring_sigttou<T>(act: impl FnOnce() -> T) -> T {
    // SAFETY: ignoring a signal runs no code.
    let before = unsafe { libc::signal(libc::SIGTTOU, libc::SIG_IGN) };
    let result = act();
    // SAFETY: this puts back what was there.
    unsafe { libc::signal(libc::SIGTTOU, before) };
    result
}

/// Whether a SIGINT or SIGQUIT with this `si_code` came from the terminal's keys, and so went to
/// this process's whole group.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn is_from_terminal(code: i32) -> bool {
    match Platform::current() {
        #[cfg(target_os = "linux")]
        Platform::Linux => code == libc::SI_KERNEL,
        // No code tells, so it is taken to if this group has the terminal.
        Platform::Portable => std::fs::File::open("/dev/tty").is_ok_and(|terminal| {
            let holder = rustix::termios::tcgetpgrp(terminal);
            holder.is_ok_and(|holder| Some(holder) == crate::process::own_group())
        }),
    }
}
