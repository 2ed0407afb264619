//! Seeing that another process has read a key from the terminal on standard input.

use std::os::fd::BorrowedFd;
use std::time::{Duration, Instant};

use rustix::stdio::stdin;

use crate::Platform;
use crate::watch::FileWatcher;

const POLL: Duration = Duration::from_millis(500);

pub struct KeyWatcher {
    /// `None` on the portable side, and where the system has no watch to spare.
    watcher: Option<FileWatcher>,
    /// The portable side goes by the terminal's time of access, as `w` does.
    last_read: Option<i64>,
}

fn last_read() -> Option<i64> {
    Platform::is_portable().then(|| rustix::fs::fstat(stdin()).ok())?.map(|file| file.st_atime)
}

impl KeyWatcher {
    pub fn start() -> Self {
        let watcher = FileWatcher::new().ok().filter(|watch| watch.reads_of(stdin()).is_ok());
        Self { watcher, last_read: last_read() }
    }

    /// Whether a key was read since the last call.
    pub fn take(&mut self) -> bool {
        let now = last_read();
        std::mem::replace(&mut self.last_read, now) != now
            || self.watcher.as_ref().is_some_and(FileWatcher::take)
    }

    /// Readable when [`Self::take`] has news.
    pub fn fd(&self) -> Option<BorrowedFd<'_>> {
        self.watcher.as_ref()?.fd()
    }

    /// When to call [`Self::take`] again, where no descriptor tells.
    pub fn deadline(&self) -> Option<Instant> {
        self.last_read.map(|_| Instant::now() + POLL)
    }
}
