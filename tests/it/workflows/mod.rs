//! Workflows, triggers and the daemon.

mod daemon;
mod files;
mod limits;
mod support;
mod triggers;
