//! Workflows, triggers and the daemon.

mod commands;
mod daemon;
mod files;
mod filters;
mod held;
mod limits;
pub mod support;
mod tools;
mod triggers;
