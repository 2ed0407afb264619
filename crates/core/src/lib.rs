//! Events, folds and rules. Nothing here does I/O or reads a clock: time and content are arguments.

pub mod call;
pub mod content;
mod engine_id;
pub mod evidence;
pub mod failure;
pub mod forge;
pub mod forge_event;
pub mod ids;
pub mod launch;
pub mod project;
pub mod record;
pub mod run;
pub mod task;
pub mod text;
pub mod tool_limits;
