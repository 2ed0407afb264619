//! The calls that only Linux has.

pub mod inotify;
pub mod mount;
pub mod privilege;
pub mod process;
