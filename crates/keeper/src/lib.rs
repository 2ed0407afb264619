//! The process that supervises a run, and the launcher of its engine.

pub mod channel;
pub mod launcher;
pub mod os;
pub mod pane;
pub mod sandbox;
