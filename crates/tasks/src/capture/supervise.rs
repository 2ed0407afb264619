//! Waiting for a command, while passing signals on to it and holding it to its time limit.

use std::os::unix::process::ExitStatusExt;
use std::process::Child;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{io, thread};

use baton_core::launch::Exit;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

/// The time between TERM and KILL.
const GRACE: Duration = Duration::from_secs(2);

/// The `si_code` with which Linux marks a signal that no process sent, such as a terminal's.
const SI_KERNEL: i32 = 0x80;

/// What ends a command early. One that can be ended so leads a process group of its own.
#[derive(Clone, Copy)]
pub struct Stop<'a> {
    pub limit: Option<Duration>,
    pub cancel: Option<&'a AtomicBool>,
}

impl Stop<'_> {
    pub fn is_possible(self) -> bool {
        self.limit.is_some() || self.cancel.is_some()
    }

    fn is_due(self, started: Instant) -> bool {
        self.limit.is_some_and(|limit| started.elapsed() >= limit)
            || self.cancel.is_some_and(|cancel| cancel.load(Ordering::Relaxed))
    }
}

pub struct Supervisor<'a> {
    child: Child,
    signals: Option<SignalsInfo<WithRawSiginfo>>,
    started: Instant,
    stop: Stop<'a>,
    stopped: Option<Instant>,
}

impl<'a> Supervisor<'a> {
    /// Comes after the spawn, so that the command inherits ignored signals, as under `nohup`.
    pub fn new(child: Child, forward: bool, stop: Stop<'a>) -> io::Result<Self> {
        let signals = forward.then(|| SignalsInfo::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT]));
        Ok(Self {
            child,
            signals: signals.transpose()?,
            started: Instant::now(),
            stop,
            stopped: None,
        })
    }

    pub fn stopped_it(&self) -> bool {
        self.stopped.is_some()
    }

    pub fn wait(&mut self) -> io::Result<Exit> {
        let status = loop {
            if let Some(status) = self.child.try_wait()? {
                break status;
            }
            for signal in self.received() {
                self.send(signal);
            }
            match self.stopped {
                None if self.stop.is_due(self.started) => {
                    self.stopped = Some(Instant::now());
                    self.send(SIGTERM);
                }
                Some(stopped) if stopped.elapsed() >= GRACE => self.send(SIGKILL),
                _ => {}
            }
            pause(self.started);
        };
        if self.stopped_it() {
            self.send(SIGKILL);
        }
        Ok(match status.code() {
            Some(code) if !self.stopped_it() => Exit::Code(code),
            _ => Exit::Signal(status.signal().unwrap_or(SIGTERM)),
        })
    }

    /// Waits for the last output to be passed on. If that is stuck, a signal ends this process.
    pub fn linger(&mut self, done: impl Fn() -> bool) {
        let since = Instant::now();
        while !done() {
            if since.elapsed() >= GRACE {
                for signal in self.signals.iter_mut().flat_map(SignalsInfo::pending) {
                    // It fails only for a signal that it does not know.
                    let _ = signal_hook::low_level::emulate_default_handler(signal.si_signo);
                }
            }
            pause(since);
        }
    }

    /// The signals that came for this process and have not reached the command by themselves.
    fn received(&mut self) -> Vec<i32> {
        let shares_group = !self.stop.is_possible();
        let pending = self.signals.iter_mut().flat_map(SignalsInfo::pending);
        // A terminal sends Ctrl-C and Ctrl-\ to the whole group, but a hang-up only to its leader.
        pending
            .filter(|signal| {
                !(shares_group && signal.si_code == SI_KERNEL && signal.si_signo != SIGHUP)
            })
            .map(|signal| signal.si_signo)
            .collect()
    }

    fn send(&self, signal: i32) {
        let kill = if self.stop.is_possible() { kill_process_group } else { kill_process };
        if let Some(signal) = Signal::from_named_raw(signal) {
            // Whoever can't be signalled has exited, or is not ours to end.
            let _ = kill(Pid::from_child(&self.child), signal);
        }
    }
}

/// Short at first, so that a quick command is not held up.
fn pause(since: Instant) {
    thread::sleep(
        (since.elapsed() / 16).clamp(Duration::from_micros(200), Duration::from_millis(20)),
    );
}
