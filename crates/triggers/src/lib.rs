//! Triggers, and the daemon that fires them.

pub mod daemon;
