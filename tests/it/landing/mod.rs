//! Landing a run's work, and cleaning up after it.

mod bases;
mod clean;
mod init;
mod land;
mod proof;
mod refusals;
pub mod support;
mod tasks;
