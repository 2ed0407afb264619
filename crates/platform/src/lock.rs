//! A file lock that can be looked at without being taken.
//!
//! It belongs to an open file description, so it ends with its holder. It is not `flock`, and
//! neither sees the other.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::process::Stdio;

/// A lock that is held until it is dropped.
pub struct Lock {
    file: File,
}

/// Hands the lock to a child, with no moment in which it is free.
impl From<Lock> for Stdio {
    fn from(lock: Lock) -> Self {
        lock.file.into()
    }
}

/// Lets go of a lock that this process was given as its standard input.
pub fn release_stdin() -> io::Result<()> {
    Ok(rustix::stdio::dup2_stdin(File::open("/dev/null")?)?)
}

/// Applies a locking command to the whole file, and returns the kind of lock in the answer.
fn apply(file: &File, command: libc::c_int) -> io::Result<libc::c_short> {
    // SAFETY: `flock` is plain integers, and zero means "from the start to the end".
    let mut range: libc::flock = unsafe { std::mem::zeroed() };
    range.l_type = libc::F_WRLCK as _;
    // SAFETY: the descriptor is open, and `range` outlives the call.
    match unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut range) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(range.l_type),
    }
}

/// Takes the lock, or returns `None` if somebody holds it.
pub fn try_take(path: &Path) -> io::Result<Option<Lock>> {
    let file = File::options().create(true).append(true).open(path)?;
    match apply(&file, libc::F_OFD_SETLK) {
        Ok(_) => Ok(Some(Lock { file })),
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
        Err(error) => Err(error),
    }
}

pub fn is_held(path: &Path) -> bool {
    File::open(path)
        .and_then(|file| apply(&file, libc::F_OFD_GETLK))
        .is_ok_and(|kind| kind != libc::F_UNLCK as libc::c_short)
}
