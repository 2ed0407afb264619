//! Decides a tool call's level from the rules, their layers and the floor.
//!
//! A call is first broken into steps (`analysis`, `shell`). The floor and the rules (`judge`) then
//! look only at those. Nothing here does I/O: the file system is the [`Disk`] argument.

mod analysis;
mod builtin;
mod finding;
mod floor;
mod git_commands;
mod judge;
mod limits;
mod paths;
mod pattern;
mod rule;
mod run;
mod shell;
mod step;
mod tool;
mod words;

pub use finding::{Basis, Finding, Verdict};
pub use judge::Policy;
pub use limits::outside_limits;
pub use paths::{Disk, FileKind};
pub use pattern::{CommandPattern, PathPattern, PatternError};
pub use rule::{DefaultLevel, Layer, Matcher, Origin, Rule};
pub use run::RunInfo;
pub use tool::{ToolPattern, known_tools, tool_name};
