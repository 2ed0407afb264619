//! What a child inherits: descriptors, signal dispositions, a session, privileges.
//!
//! Each closure here runs between `fork` and `exec`, so it only makes system calls.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Output};
use std::sync::Arc;

use rustix::fs::{Mode, OFlags};
use rustix::io::FdFlags;
use rustix::process::Signal;
use rustix::pty::OpenptFlags;
use rustix::termios::Winsize;

use crate::Platform;

const LAST_COMMON_SIGNAL: i32 = 31;
/// Descriptors up to this one are tried one by one, where no call covers them all.
const LAST_USUAL_FD: RawFd = 1023;

/// Starts `command` in a session of its own, as nobody's child, with default signal dispositions
/// and no descriptor but its standard streams. Those are the caller's to set, away from a terminal.
pub fn spawn_detached(command: &mut Command) -> io::Result<()> {
    start_clean(command, Vec::new());
    let detach = || {
        rustix::process::setsid()?;
        // SAFETY: this process has one thread, and each side only goes on to `exec` or exits.
        match unsafe { libc::fork() } {
            -1 => Err(io::Error::last_os_error()),
            0 => Ok(()),
            // SAFETY: `_exit` runs none of the parent's code.
            _ => unsafe { libc::_exit(0) },
        }
    };
    // SAFETY: the closure only makes system calls.
    unsafe { command.pre_exec(detach) };
    command.spawn()?.wait().map(drop)
}

/// Starts `command` on a terminal of its own, whose output nobody sees.
pub fn spawn_on_hidden_terminal(
    command: &mut Command,
    columns: u16,
    rows: u16,
) -> io::Result<Child> {
    let screen = rustix::pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    rustix::io::fcntl_setfd(&screen, FdFlags::CLOEXEC)?;
    rustix::pty::grantpt(&screen)?;
    rustix::pty::unlockpt(&screen)?;
    let (name, flags) = (rustix::pty::ptsname(&screen, [])?, OFlags::NOCTTY | OFlags::CLOEXEC);
    let terminal = rustix::fs::open(name, OFlags::RDWR | flags, Mode::empty())?;
    let size = Winsize { ws_col: columns, ws_row: rows, ws_xpixel: 0, ws_ypixel: 0 };
    rustix::termios::tcsetwinsize(&terminal, size)?;
    command.stdin(terminal.try_clone()?).stdout(terminal.try_clone()?).stderr(terminal);
    let take_terminal = || {
        rustix::process::setsid()?;
        Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
    };
    // SAFETY: the closure only makes system calls.
    let child = unsafe { command.pre_exec(take_terminal) }.spawn()?;
    std::thread::spawn(move || io::copy(&mut std::fs::File::from(screen), &mut io::sink()));
    Ok(child)
}

/// Gives the child default signal dispositions, and of the descriptors above 2 only `passed`.
pub fn start_clean(command: &mut Command, passed: Vec<Arc<OwnedFd>>) {
    let (last_signal, last_fd) = match Platform::current() {
        #[cfg(target_os = "linux")]
        Platform::Linux => (libc::SIGRTMAX(), None),
        Platform::Portable => (LAST_COMMON_SIGNAL, Some(highest_descriptor())),
    };
    let clean = move || {
        for signal in 1..=last_signal {
            // SAFETY: the default disposition runs no code of ours.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
        close_all_on_exec(last_fd);
        passed.iter().try_for_each(|fd| Ok(rustix::io::fcntl_setfd(fd, FdFlags::empty())?))
    };
    // SAFETY: the closure only makes system calls.
    unsafe { command.pre_exec(clean) };
}

/// No lower than any that is open now, or that another thread is likely to open.
fn highest_descriptor() -> RawFd {
    let open = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    open.filter_map(|fd| fd.file_name().to_str()?.parse().ok()).fold(LAST_USUAL_FD, RawFd::max)
}

/// Marks descriptors above 2 close-on-exec. One must stay open until then, to report a failed `exec`.
fn close_all_on_exec(last: Option<RawFd>) {
    // It fails before Linux 5.11, and under some containers' filters.
    #[cfg(target_os = "linux")]
    if last.is_none() {
        // SAFETY: this only sets a flag on descriptors.
        let result =
            unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) };
        if result == 0 {
            return;
        }
    }
    for fd in 3..=last.unwrap_or(LAST_USUAL_FD) {
        // SAFETY: this only sets a flag, and a number that is not open is refused.
        unsafe { libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}

/// Starts the child with `signals` ignored. Call it after [`start_clean`].
pub fn ignore(command: &mut Command, signals: &'static [Signal]) {
    let ignore = move || {
        for signal in signals {
            // SAFETY: ignoring a signal runs no code.
            unsafe { libc::signal(signal.as_raw(), libc::SIG_IGN) };
        }
        Ok(())
    };
    // SAFETY: the closure only makes system calls.
    unsafe { command.pre_exec(ignore) };
}

/// Has the child killed when the calling thread ends. The portable side can't, so the caller needs
/// another way too.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn die_with_parent(command: &mut Command) {
    #[cfg(target_os = "linux")]
    if !Platform::is_portable() {
        let parent = rustix::process::getpid();
        let tie = move || {
            rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
            let in_time = rustix::process::getppid() == Some(parent);
            if in_time { Ok(()) } else { Err(rustix::io::Errno::SRCH.into()) }
        };
        // SAFETY: the closure only makes system calls.
        unsafe { command.pre_exec(tie) };
    }
}

/// Why a child failed: the gist of its standard error, or else how it ended.
pub fn error_summary(output: &Output, limit: usize) -> String {
    let said = baton_core::text::gist(&String::from_utf8_lossy(&output.stderr), limit);
    if said.is_empty() { output.status.to_string() } else { said }
}

/// Takes a descriptor that the parent passed by number.
pub fn inherited(number: RawFd) -> io::Result<OwnedFd> {
    // SAFETY: reading and setting a flag is harmless, and refused if the number is not open.
    let is_inherited = unsafe {
        number > 2
            && libc::fcntl(number, libc::F_GETFD) == 0
            && libc::fcntl(number, libc::F_SETFD, libc::FD_CLOEXEC) == 0
    };
    if !is_inherited {
        return Err(rustix::io::Errno::BADF.into());
    }
    // SAFETY: it is open and has no owner: all that this process opened or took is close-on-exec.
    Ok(unsafe { OwnedFd::from_raw_fd(number) })
}
