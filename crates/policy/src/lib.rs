//! Decides how much a tool call needs the person: rules, layers, shell analysis and the floor.
//!
//! A call is first broken into steps (`step`, `shell`). The floor and the rules (`judge`) then
//! look only at those. Nothing here does I/O: the file system is the [`Disk`] argument.

mod builtin;
mod floor;
mod judge;
mod paths;
mod pattern;
mod rule;
mod shell;
mod site;
mod step;
mod tool;

pub use judge::{Basis, Finding, Policy, Verdict};
pub use paths::{Disk, Entry};
pub use pattern::{PathPattern, PatternError};
pub use rule::{DefaultLevel, Layer, Matcher, Origin, Phrase, Rule};
pub use site::Site;
pub use tool::{ToolPattern, known_tools, tool_name};
