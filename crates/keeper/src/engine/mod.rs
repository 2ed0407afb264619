//! The agent program. An adapter turns what it does into the machine's signals, and the
//! machine's responses into what it understands.

mod claude;

pub use claude::{Claude, Dialogue, hook_failure};

use baton_core::call::{Ruling, ToolCall};
use baton_core::run::machine::AskId;

/// The hidden verbs of `lk` through which an engine reaches its keeper.
pub const HOOK_VERB: &str = "__hook";
pub const STATUS_VERB: &str = "__status";
pub const TOOLS_VERB: &str = "__tools";

/// What an adapter needs from its keeper in order to read the engine.
pub trait Host {
    fn new_ask(&mut self) -> AskId;
    fn judge(&self, call: &ToolCall) -> Ruling;
    /// The ruling for a call that the engine's own settings want the person asked about.
    fn judge_asked(&self, call: &ToolCall, reason: &str) -> Ruling;
}

/// Something for the keeper to write.
#[derive(Debug, PartialEq, Eq)]
pub enum Output {
    /// A line for a headless engine's standard input.
    Line(String),
    /// What the hook that asked should print.
    Hook(AskId, String),
}
