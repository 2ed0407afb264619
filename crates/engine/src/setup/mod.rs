//! Setting memprove up in an engine that a person runs alone, and the file edits that this takes.

pub(crate) mod edit;
pub(crate) mod exclude;
pub(crate) mod file;
pub(crate) mod git;
pub(crate) mod hook;
pub(crate) mod json;
mod program;
mod target;

use std::path::PathBuf;

use baton_core::failure::Failure;
use serde_json::{Map, Value};

pub use self::edit::{Changed, installed_in};
pub use self::program::Program;
pub use self::target::SetupTarget;
use crate::check::{Check, Outcome};

/// memprove's hooks and MCP server in one engine.
pub trait Integration: Send + Sync {
    /// Adds them to the project. Changes nothing unless every file can be changed.
    fn install(&self, target: &SetupTarget, allow_tools: bool) -> Result<Installed, Failure>;

    /// Removes what `install` added. A file that nobody has changed since gets its old bytes back.
    fn uninstall(&self, target: &SetupTarget) -> Result<Vec<Changed>, Failure>;

    /// Whether the project's files for the engine name memprove, in working order or not.
    fn is_set_up(&self, target: &SetupTarget) -> bool;

    /// The config for a set-up by hand, and a note on where it goes.
    fn manual_config(&self, program: &Program) -> (Value, &'static str);

    /// The same config as the engine's files spell it, unless that is JSON.
    fn manual_config_text(&self, _program: &Program) -> Option<String> {
        None
    }

    /// Checks that the engine is installed.
    fn check_program(&self, target: &SetupTarget) -> Outcome;

    /// Checks that the engine, started in the target, would reach memprove.
    fn check_settings(&self, target: &SetupTarget) -> Vec<Check>;

    fn parse_hook(&self, input: &[u8]) -> Result<HookInput, Failure>;

    /// The engine that started this process, from the environment that `variable` reads.
    fn identify(&self, variable: fn(&str) -> Option<String>, is_mcp_server: bool) -> Identity;

    /// The conversation that an MCP call's `_meta` names, if this engine made the call.
    fn conversation_of_call(&self, _meta: &Map<String, Value>) -> Option<String> {
        None
    }

    /// What the engine needs in the `_meta` of an MCP tool.
    fn tool_meta(&self) -> Map<String, Value>;
}

#[derive(Debug)]
pub struct Installed {
    pub changed: Vec<Changed>,
    /// Lines to show the person.
    pub notes: Vec<String>,
}

/// What the hook at a conversation's start or end is told.
#[derive(Debug, Default)]
pub struct HookInput {
    pub conversation: Option<String>,
    pub cwd: Option<PathBuf>,
    /// The conversation ends, but the engine goes on with another.
    pub switches_conversation: bool,
}

/// The conversation and the process of an engine, where it has said them.
#[derive(Debug)]
pub struct Identity {
    pub conversation: Option<String>,
    pub pid: Option<u32>,
}
