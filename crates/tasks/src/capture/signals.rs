//! Passing the signals that this process receives on to the command that it runs.

use std::time::{Duration, Instant};
use std::{io, thread};

use baton_platform::signals::is_from_terminal;
use baton_process::GRACE;
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid,
};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

pub struct SignalForwarder(SignalsInfo<WithRawSiginfo>);

impl SignalForwarder {
    /// Forwards signals until `child` has exited, and does not reap it. The handlers are installed
    /// after the spawn, so that the command inherits ignored signals, as under `nohup`.
    pub fn until_exit(child: Pid, has_own_group: bool) -> io::Result<Self> {
        let mut signals = SignalsInfo::<WithRawSiginfo>::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT])?;
        let kill = if has_own_group { kill_process_group } else { kill_process };
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let started = Instant::now();
        // macOS also reports a child that has only stopped.
        while waitid(WaitId::Pid(child), peek)?.is_none_or(|status| status.stopped()) {
            for info in signals.pending() {
                // A terminal sends Ctrl-C and Ctrl-\ to the whole group, but a hang-up only to its
                // leader.
                let has_it = !has_own_group
                    && matches!(info.si_signo, SIGINT | SIGQUIT)
                    && is_from_terminal(info.si_code);
                if let Some(signal) = Signal::from_named_raw(info.si_signo).filter(|_| !has_it) {
                    // Whoever can't be signalled has exited, or is not ours to end.
                    let _ = kill(child, signal);
                }
            }
            pause(started);
        }
        Ok(Self(signals))
    }

    /// Waits for the last output to be passed on. If that is stuck, a signal ends this process.
    pub fn wait_for_output(mut self, is_done: impl Fn() -> bool) {
        let since = Instant::now();
        while !is_done() {
            if since.elapsed() >= GRACE {
                for signal in self.0.pending() {
                    // It fails only for a signal that it does not know.
                    let _ = signal_hook::low_level::emulate_default_handler(signal.si_signo);
                }
            }
            pause(since);
        }
    }
}

/// Sleeps between polls, briefly at first so that a quick command is not held up.
fn pause(since: Instant) {
    thread::sleep(
        (since.elapsed() / 16).clamp(Duration::from_micros(200), Duration::from_millis(20)),
    );
}
