//! Rules, and the layers that contain them.

use std::fmt;
use std::path::PathBuf;

use baton_core::call::{Level, RuleId, Timeout};

use crate::pattern::{CommandPattern, PathPattern};
use crate::tool::ToolPattern;

/// The rules and the default level of one policy file.
#[derive(Clone, Debug, Default)]
pub struct Layer {
    pub rules: Vec<Rule>,
    pub default: Option<DefaultLevel>,
    /// A layer that is not trusted can only tighten.
    pub trusted: bool,
}

#[derive(Clone, Debug)]
pub struct DefaultLevel {
    pub level: Level,
    pub timeout: Option<Timeout>,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub id: RuleId,
    pub matcher: Matcher,
    pub level: Level,
    pub timeout: Option<Timeout>,
    pub allow_override: bool,
    pub reason: Option<String>,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub file: PathBuf,
    pub line: u64,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.display(), self.line)
    }
}

/// A rule's conditions. Every list that is not empty needs at least one entry that matches.
#[derive(Clone, Debug, Default)]
pub struct Matcher {
    pub tools: Vec<ToolPattern>,
    pub commands: Vec<CommandPattern>,
    pub contains: Vec<String>,
    pub paths: Vec<PathPattern>,
    pub workflows: Vec<String>,
    pub tags: Vec<String>,
}
