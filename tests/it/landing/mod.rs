//! Landing a run's work, and cleaning up after it.

mod bases;
mod checked;
mod clean;
mod credentials;
mod init;
mod land;
mod meanwhile;
mod proof;
mod refusals;
mod several;
mod shown;
pub mod support;
mod tasks;
