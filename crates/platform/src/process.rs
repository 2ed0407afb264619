//! Facts about processes.

use std::io;
use std::path::Path;

use rustix::process::Pid;

use crate::Platform;
#[cfg(target_os = "linux")]
use crate::linux;
use crate::portable::{lsof, ps};

/// This process's group, or `None` if its leader is outside this pid namespace, as under
/// `unshare --pid`.
#[allow(unsafe_code)]
pub fn own_group() -> Option<Pid> {
    // SAFETY: it takes nothing and can't fail. Rustix's version takes the answer to be above 0.
    Pid::from_raw(unsafe { libc::getpgrp() })
}

/// Fails if a program is missing with which this module looks at processes.
pub fn check_tools() -> io::Result<()> {
    if Platform::is_portable() {
        ps::with_names()?;
        lsof::processes_in(Path::new("/"))?;
    }
    Ok(())
}

/// The name and pid of each process whose current folder is `folder` or under it.
pub fn processes_in(folder: &Path) -> impl Iterator<Item = (String, i32)> + use<> {
    let found: Vec<_> = match Platform::current() {
        #[cfg(target_os = "linux")]
        Platform::Linux => linux::process::processes_in(folder).collect(),
        Platform::Portable => lsof::processes_in(folder).unwrap_or_default(),
    };
    found.into_iter()
}

/// Whether a program of this name is running in `folder` or under it.
pub fn works_in(name: &str, folder: &Path) -> bool {
    processes_in(folder).any(|(own, _)| own == name)
}

/// The pid and the name of each ancestor, the parent first.
pub fn ancestors() -> Vec<(u32, String)> {
    let table = if Platform::is_portable() { ps::with_names().ok() } else { None };
    let parent_and_name = |pid: u32| match Platform::current() {
        #[cfg(target_os = "linux")]
        Platform::Linux => linux::process::parent_and_name(pid),
        Platform::Portable => {
            let row = row_of(table.as_ref()?, pid)?;
            Some((Pid::as_raw(row.parent).cast_unsigned(), row.text.clone()))
        }
    };
    let mut next = std::os::unix::process::parent_id();
    let step = || {
        let (parent, name) = parent_and_name(next)?;
        Some((std::mem::replace(&mut next, parent), name))
    };
    std::iter::from_fn(step).collect()
}

/// A key for a process that no later one shares.
pub fn identity(pid: u32) -> Option<String> {
    match Platform::current() {
        #[cfg(target_os = "linux")]
        Platform::Linux => linux::process::identity(pid),
        Platform::Portable => row_of(&ps::with_names().ok()?, pid).map(ps::Row::identity),
    }
}

fn row_of(table: &[ps::Row], pid: u32) -> Option<&ps::Row> {
    table.iter().find(|row| row.pid.as_raw_nonzero().get() == pid.cast_signed())
}
