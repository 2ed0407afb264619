//! Being woken by what other processes do to files.

pub(crate) mod event;
mod folders;
mod in_order;

pub use event::{FileChange, FileEvent, WatchId};
pub use folders::{LIMIT_HINT, folder_watcher};
pub use in_order::FileWatcher;
