//! Workflows, triggers and the daemon.

mod daemon;
mod files;
mod limits;
pub mod support;
mod triggers;
