//! The folders whose changes wake the daemon.

use std::collections::BTreeSet;
use std::io;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use baton_core::failure::{Context, Failure};
use baton_platform::watch::{LIMIT_HINT, folder_watcher};
use notify::event::ModifyKind;
use notify::{ErrorKind, Event, EventKind, RecursiveMode, Watcher};

pub enum Wake {
    Changed(PathBuf),
    /// The path has come or gone, so no earlier watch at or under it holds.
    Replaced(PathBuf),
    /// Events were lost.
    Overflow,
    /// A forge's poller has something to report.
    Polled,
    Stop,
    /// A command waits for the open firings to be served, until its connection is closed.
    Asked {
        caller: UnixStream,
        reloads: bool,
    },
}

pub struct FolderWatcher {
    watcher: Box<dyn Watcher + Send>,
    folders: BTreeSet<PathBuf>,
}

impl FolderWatcher {
    pub fn new(wake: Sender<Wake>) -> Result<Self, Failure> {
        let pass_on = move |event: notify::Result<Event>| match event {
            Ok(event) if !event.need_rescan() => {
                let kind = match event.kind {
                    EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Metadata(_)) => {
                        Wake::Changed
                    }
                    _ => Wake::Replaced,
                };
                event.paths.into_iter().for_each(|path| _ = wake.send(kind(path)));
            }
            _ => _ = wake.send(Wake::Overflow),
        };
        let watcher = folder_watcher(pass_on).context("could not watch files")?;
        Ok(Self { watcher, folders: BTreeSet::new() })
    }

    /// Watches the folder's own entries. Read it afterwards, and no change is missed.
    pub fn add(&mut self, folder: &Path) -> Result<(), Failure> {
        if self.folders.contains(folder) {
            return Ok(());
        }
        let Err(error) = self.watcher.watch(folder, RecursiveMode::NonRecursive) else {
            self.folders.insert(folder.to_owned());
            return Ok(());
        };
        let failure = Failure::caused(format!("could not watch {}", folder.display()), &error);
        let unreadable = [io::ErrorKind::NotFound, io::ErrorKind::PermissionDenied];
        match error.kind {
            ErrorKind::PathNotFound => Ok(()),
            ErrorKind::Io(error) if unreadable.contains(&error.kind()) => Ok(()),
            _ => Err(failure.hint(format!("narrow the paths, or, {LIMIT_HINT}"))),
        }
    }

    pub fn forget_under(&mut self, path: &Path) {
        let under = self.folders.range(path.to_owned()..).take_while(|f| f.starts_with(path));
        self.remove(under.cloned().collect());
    }

    pub fn retain(&mut self, wanted: impl Fn(&Path) -> bool) {
        self.remove(self.folders.iter().filter(|folder| !wanted(folder)).cloned().collect());
    }

    fn remove(&mut self, folders: Vec<PathBuf>) {
        for folder in folders {
            _ = self.watcher.unwatch(&folder);
            self.folders.remove(&folder);
        }
    }
}
