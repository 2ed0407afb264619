//! Finding and ending processes, without ever signalling a pid that may have been reused.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Pid, PidfdFlags, Signal, WaitOptions};

/// This program, even after an upgrade has replaced its file.
pub fn own_program() -> io::Result<File> {
    File::open("/proc/self/exe")
}

/// A handle on this process, for [`has_ended`] in another.
pub fn own_handle() -> io::Result<OwnedFd> {
    Ok(rustix::process::pidfd_open(rustix::process::getpid(), PidfdFlags::empty())?)
}

pub fn has_ended(handle: impl AsFd) -> bool {
    let mut watched = [PollFd::new(&handle, PollFlags::IN)];
    rustix::event::poll(&mut watched, Some(&Timespec::default())) == Ok(1)
}

/// Makes every orphan among this process's descendants its child.
pub fn adopt_orphans() -> io::Result<()> {
    Ok(rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?)
}

fn all() -> impl Iterator<Item = Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?))
}

/// This process's children, dead ones included. Their pids stay theirs until it reaps them.
pub fn children() -> HashSet<Pid> {
    use rustix::process::{WaitId, WaitIdOptions as Options};
    let peek = Options::EXITED | Options::NOHANG | Options::NOWAIT;
    let has = |which| rustix::process::waitid(which, peek).is_ok();
    if !has(WaitId::All) {
        return HashSet::new();
    }
    all().filter(|&pid| has(WaitId::Pid(pid))).collect()
}

/// Ends and reaps every child but those `spared`, and the orphans that they leave in turn.
/// They get SIGTERM first, so that git removes its lock files, and SIGKILL after `grace`.
pub fn end_children(grace: Duration, spared: &HashSet<Pid>) {
    let deadline = Instant::now() + grace;
    let mut asked = HashSet::new();
    loop {
        let left = &children() - spared;
        if left.is_empty() {
            return;
        }
        let mut alive = false;
        for pid in left {
            if !matches!(rustix::process::waitpid(Some(pid), WaitOptions::NOHANG), Ok(None)) {
                continue;
            }
            alive = true;
            if Instant::now() >= deadline {
                let _ = rustix::process::kill_process(pid, Signal::KILL);
            } else if asked.insert(pid) {
                let _ = rustix::process::kill_process(pid, Signal::TERM);
            }
        }
        if alive {
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

/// Handles on the other processes whose environment has `entry`, which is `NAME=value`.
pub fn marked(entry: &[u8]) -> Vec<OwnedFd> {
    let is_marked = |pid: &Pid| {
        fs::read(format!("/proc/{}/environ", pid.as_raw_nonzero()))
            .is_ok_and(|environment| environment.split(|&byte| byte == 0).any(|e| e == entry))
    };
    let handle = |pid| {
        let handle = rustix::process::pidfd_open(pid, PidfdFlags::empty()).ok()?;
        // Look again: the pid may have passed to another process before the handle was opened.
        is_marked(&pid).then_some(handle)
    };
    let me = rustix::process::getpid();
    all().filter(|&pid| pid != me).filter(is_marked).filter_map(handle).collect()
}

/// The name and pid of each process whose current folder is `folder` or under it.
pub fn processes_in(folder: &Path) -> impl Iterator<Item = (String, i32)> {
    all().map(|pid| pid.as_raw_nonzero().get()).filter_map(move |pid| {
        fs::read_link(format!("/proc/{pid}/cwd")).ok().filter(|cwd| cwd.starts_with(folder))?;
        let name = fs::read(format!("/proc/{pid}/comm")).ok()?;
        Some((String::from_utf8_lossy(name.trim_ascii_end()).into_owned(), pid))
    })
}

/// Kills the processes and waits until they have ended. Returns how many it could kill.
pub fn kill_all(mut handles: Vec<OwnedFd>) -> usize {
    handles.retain(|handle| rustix::process::pidfd_send_signal(handle, Signal::KILL).is_ok());
    for handle in &handles {
        let mut watched = [PollFd::new(handle, PollFlags::IN)];
        let _ = rustix::io::retry_on_intr(|| rustix::event::poll(&mut watched, None));
    }
    handles.len()
}

/// The path of an open file, whatever has been mounted since. It holds in a child that is passed it.
pub fn path_of(file: impl AsFd) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_fd().as_raw_fd()).into()
}

pub fn parent_and_name(pid: u32) -> Option<(u32, String)> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
    Some((rest.split_whitespace().nth(1)?.parse().ok()?, name.to_owned()))
}

/// A process's boot, pid namespace, pid and start time.
pub fn identity(pid: u32) -> Option<String> {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    let namespace = fs::read_link("/proc/self/ns/pid").ok()?;
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let started = stat.rsplit_once(')')?.1.split_whitespace().nth(19)?;
    Some(format!("{}/{}/{pid}/{started}", boot.trim(), namespace.display()))
}
