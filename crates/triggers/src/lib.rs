//! Triggers, and the daemon that fires them.
//!
//! A trigger compares the world with its mark in the ledger, and records a firing as it moves the
//! mark. File events only say when to look, so what happened while no daemon ran is found the same
//! way. Recorded firings become runs in a second step.

mod commands;
mod context;
pub mod daemon;
mod dispatch;
mod due;
mod event_loop;
mod keepers;
mod outages;
mod resume;
mod sources;
mod watcher;

pub use commands::Triggers;
