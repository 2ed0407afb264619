//! Workflows, triggers and the daemon.
