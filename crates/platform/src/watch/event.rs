//! What a watcher reports.

use std::ffi::OsStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WatchId(pub(crate) i32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileChange {
    Created,
    /// It was closed after being open for writing.
    Written,
    Deleted,
    MovedIn,
    MovedOut,
}

pub struct FileEvent<'a> {
    pub folder: WatchId,
    pub name: &'a OsStr,
    pub is_folder: bool,
    pub change: FileChange,
}
