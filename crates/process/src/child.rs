//! The one function that runs a child with a limit.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use crate::{Limit, Stopped};

/// The time between SIGTERM, on which git removes its lock files, and SIGKILL.
pub const GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug)]
pub struct Finished {
    pub status: ExitStatus,
    /// Set if the limit ended the child, whatever its status then says.
    pub stopped: Option<Stopped>,
}

/// Runs `command` to its end. Meanwhile `attend` runs on this thread, to feed and read the child's
/// pipes; it must not reap the child.
///
/// Under a limit the child leads a process group of its own, which is ended whole when the limit is
/// reached. What a child that exits by itself leaves in the background stays.
pub fn run<T>(
    mut command: Command,
    limit: &Limit,
    attend: impl FnOnce(&mut Child) -> T,
) -> io::Result<(Finished, T)> {
    if !limit.is_unlimited() {
        command.process_group(0);
    }
    let mut child = command.spawn()?;
    // It may hold the writing ends of pipes that `attend` reads to their end.
    drop(command);
    let pid = Pid::from_child(&child);
    let (value, stopped) = thread::scope(|scope| {
        let (running, exited) = mpsc::channel();
        let watchdog =
            (!limit.is_unlimited()).then(|| scope.spawn(move || enforce(limit, pid, &exited)));
        let value = attend(&mut child);
        drop(child.stdin.take());
        // Not reaped yet, so that the group's number can't pass to another process.
        wait_without_reaping(pid);
        drop(running);
        (value, watchdog.and_then(|watchdog| watchdog.join().ok().flatten()))
    });
    Ok((Finished { status: child.wait()?, stopped }, value))
}

/// Returns once the child has exited.
pub fn wait_without_reaping(child: Pid) {
    let peek = || waitid(WaitId::Pid(child), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
    // macOS also reports a child that has only stopped.
    while matches!(rustix::io::retry_on_intr(peek), Ok(Some(status)) if status.stopped()) {
        thread::sleep(Duration::from_millis(20));
    }
}

/// Ends the group if the limit is reached before `exited` closes.
fn enforce(limit: &Limit, group: Pid, exited: &Receiver<()>) -> Option<Stopped> {
    let stopped = limit.receive(exited).err()?;
    // A group that can't be signalled has exited.
    let _ = kill_process_group(group, Signal::TERM);
    let _ = exited.recv_timeout(GRACE);
    let _ = kill_process_group(group, Signal::KILL);
    Some(stopped)
}
