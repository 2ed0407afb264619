//! Being woken by what other processes do to files.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

/// An inotify descriptor, which is readable once something that it watches has happened.
pub struct FileWatcher(OwnedFd);

impl FileWatcher {
    pub fn new() -> io::Result<Self> {
        Ok(Self(inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?))
    }

    /// Watches for anybody's read of the open `file` that returns something.
    pub fn reads_of(&self, file: BorrowedFd<'_>) -> io::Result<()> {
        inotify::add_watch(&self.0, super::spawn::path_of(file), WatchFlags::ACCESS)?;
        Ok(())
    }

    /// Watches for names that come to `folder` or leave it.
    pub fn names_in(&self, folder: &Path) -> io::Result<()> {
        let changes = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE;
        inotify::add_watch(&self.0, folder, changes)?;
        Ok(())
    }

    /// Whether anything happened since the last call.
    pub fn take(&self) -> bool {
        let mut events = [0; 4096];
        let mut any = false;
        while rustix::io::read(&self.0, &mut events).is_ok() {
            any = true;
        }
        any
    }
}

impl AsFd for FileWatcher {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
