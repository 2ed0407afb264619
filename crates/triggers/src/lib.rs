//! Triggers, and the daemon that fires them.
