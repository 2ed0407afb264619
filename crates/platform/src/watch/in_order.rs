//! A watcher that tells of every change, in the order in which they happened.

use std::io;
use std::os::fd::BorrowedFd;
use std::path::Path;
use std::time::Duration;

use super::event::{FileEvent, WatchId};
use crate::Platform;
#[cfg(target_os = "linux")]
use crate::linux::inotify::Inotify;

/// The portable side has no call that keeps the order. So it refuses each watch as unsupported, and
/// the caller has to look for itself.
pub struct FileWatcher(Source);

enum Source {
    #[cfg(target_os = "linux")]
    Linux(Inotify),
    Nothing,
}

#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
impl FileWatcher {
    pub fn new() -> io::Result<Self> {
        Ok(Self(match Platform::current() {
            #[cfg(target_os = "linux")]
            Platform::Linux => Source::Linux(Inotify::new()?),
            Platform::Portable => Source::Nothing,
        }))
    }

    /// Watches for anybody's read of the open `file` that returns something.
    pub fn reads_of(&self, file: BorrowedFd<'_>) -> io::Result<()> {
        match &self.0 {
            #[cfg(target_os = "linux")]
            Source::Linux(inotify) => inotify.reads_of(file),
            Source::Nothing => Err(io::ErrorKind::Unsupported.into()),
        }
    }

    /// Watches for every kind of change in `folder`.
    pub fn files_in(&self, folder: &Path) -> io::Result<WatchId> {
        match &self.0 {
            #[cfg(target_os = "linux")]
            Source::Linux(inotify) => inotify.files_in(folder),
            Source::Nothing => Err(io::ErrorKind::Unsupported.into()),
        }
    }

    /// Returns once something has happened, or after `timeout`.
    pub fn wait(&self, timeout: Duration) {
        match &self.0 {
            #[cfg(target_os = "linux")]
            Source::Linux(inotify) => inotify.wait(timeout),
            Source::Nothing => std::thread::sleep(timeout),
        }
    }

    /// Hands over what has happened since the last call, in order. `None` stands for events that
    /// were lost because too many were waiting.
    pub fn read(&self, take: impl FnMut(Option<FileEvent<'_>>)) {
        match &self.0 {
            #[cfg(target_os = "linux")]
            Source::Linux(inotify) => inotify.read(take),
            Source::Nothing => {}
        }
    }

    /// Whether anything happened since the last call.
    pub fn take(&self) -> bool {
        match &self.0 {
            #[cfg(target_os = "linux")]
            Source::Linux(inotify) => inotify.take(),
            Source::Nothing => false,
        }
    }

    /// Readable once something has happened.
    pub fn fd(&self) -> Option<BorrowedFd<'_>> {
        match &self.0 {
            #[cfg(target_os = "linux")]
            Source::Linux(inotify) => Some(std::os::fd::AsFd::as_fd(inotify)),
            Source::Nothing => None,
        }
    }
}
