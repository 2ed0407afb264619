//! The process that supervises a run, and the launcher of its engine.

pub mod agent;
pub mod channel;
pub mod control;
pub mod engine;
mod keep;
pub mod launcher;
pub mod os;
pub mod pane;
mod programs;
pub mod sandbox;
pub mod saving;

pub use keep::keep;
pub use programs::Programs;
