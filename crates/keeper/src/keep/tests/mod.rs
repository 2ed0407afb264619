//! The keeper's loop, jobs, settings and outbox, with real git and an engine that lives in memory.

mod engine;
mod fixture;
mod orders;
