//! The process that supervises a run, and the launcher of its engine.

pub mod agent;
pub mod channel;
pub mod control;
pub mod follower;
mod keep;
pub mod launcher;
pub mod pane;
pub mod parent_links;
pub mod sandbox;
pub mod saving;
mod task_host;

pub use baton_engine::Programs;
pub use keep::{
    deciding_files, drop_callers_own, keep, record_starting_point, withdraw_tool_trust,
};
pub use task_host::task_host;
