//! Linux's reports of what happens to files.

use std::ffi::OsStr;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

use super::process::path_of;
use crate::watch::event::{FileChange, FileEvent, WatchId};

const CHANGES: [(ReadFlags, FileChange); 5] = [
    (ReadFlags::CREATE, FileChange::Created),
    (ReadFlags::CLOSE_WRITE, FileChange::Written),
    (ReadFlags::DELETE, FileChange::Deleted),
    (ReadFlags::MOVED_TO, FileChange::MovedIn),
    (ReadFlags::MOVED_FROM, FileChange::MovedOut),
];

/// An inotify descriptor, which is readable once something that it watches has happened.
pub struct Inotify(OwnedFd);

impl Inotify {
    pub fn new() -> io::Result<Self> {
        Ok(Self(inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?))
    }

    pub fn reads_of(&self, file: BorrowedFd<'_>) -> io::Result<()> {
        inotify::add_watch(&self.0, path_of(file), WatchFlags::ACCESS)?;
        Ok(())
    }

    /// Watches for names that come to `folder` or leave it.
    pub fn names_in(&self, folder: &Path) -> io::Result<()> {
        let changes = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE;
        inotify::add_watch(&self.0, folder, changes)?;
        Ok(())
    }

    pub fn files_in(&self, folder: &Path) -> io::Result<WatchId> {
        let names = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE;
        Ok(WatchId(inotify::add_watch(&self.0, folder, names | WatchFlags::CLOSE_WRITE)?))
    }

    pub fn wait(&self, timeout: Duration) {
        let timeout = Timespec::try_from(timeout).ok();
        let _ = rustix::event::poll(&mut [PollFd::new(&self.0, PollFlags::IN)], timeout.as_ref());
    }

    pub fn read(&self, mut take: impl FnMut(Option<FileEvent<'_>>)) {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut reader = inotify::Reader::new(&self.0, &mut buffer);
        while let Ok(event) = reader.next() {
            let flags = event.events();
            let change = CHANGES.iter().find(|(flag, _)| flags.contains(*flag));
            if let Some((&(_, change), name)) = change.zip(event.file_name()) {
                let (folder, name) = (WatchId(event.wd()), OsStr::from_bytes(name.to_bytes()));
                let is_folder = flags.contains(ReadFlags::ISDIR);
                take(Some(FileEvent { folder, name, is_folder, change }));
            } else if flags.contains(ReadFlags::QUEUE_OVERFLOW) {
                take(None);
            }
        }
    }

    pub fn take(&self) -> bool {
        let mut events = [0; 4096];
        let mut any = false;
        while rustix::io::read(&self.0, &mut events).is_ok() {
            any = true;
        }
        any
    }
}

impl AsFd for Inotify {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
