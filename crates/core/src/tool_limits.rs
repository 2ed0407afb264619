//! The only tools and MCP servers that a workflow lets its runs use.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

/// An engine's own tools of one sort, as a workflow's `tools` names them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ToolKind {
    Read,
    Glob,
    Grep,
    Edit,
    Write,
    Bash,
    Fetch,
    Search,
}

impl ToolKind {
    pub const ALL: [Self; 8] = [
        Self::Read,
        Self::Glob,
        Self::Grep,
        Self::Edit,
        Self::Write,
        Self::Bash,
        Self::Fetch,
        Self::Search,
    ];

    /// The name that policy has for its main tool.
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Glob => "glob",
            Self::Grep => "grep",
            Self::Edit => "edit",
            Self::Write => "write",
            Self::Bash => "bash",
            Self::Fetch => "web-fetch",
            Self::Search => "web-search",
        }
    }
}

/// The default limits nothing. Baton's own MCP servers are never limited.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolLimits {
    /// `None` allows all of the engine's own tools.
    pub tools: Option<BTreeSet<ToolKind>>,
    /// The words with which a command may start, where `tools` lacks the whole shell.
    pub commands: Vec<String>,
    /// Each allowed server, with its only allowed tools if not all are. `None` allows any server.
    pub servers: Option<BTreeMap<String, Option<Vec<String>>>>,
}

impl ToolLimits {
    pub fn is_unlimited(&self) -> bool {
        *self == Self::default()
    }

    pub fn allows(&self, kind: ToolKind) -> bool {
        // An engine may refuse to edit a file that its agent has not read.
        let reads_to_edit = kind == ToolKind::Read && self.allows(ToolKind::Edit);
        reads_to_edit || self.tools.as_ref().is_none_or(|tools| tools.contains(&kind))
    }
}

/// Says what is allowed, as in `tools: read, edit; MCP servers besides Baton's own: none`.
impl fmt::Display for ToolLimits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::new();
        if self.tools.is_some() {
            let allowed = ToolKind::ALL.into_iter().filter(|kind| self.allows(*kind));
            let mut names: Vec<_> = allowed.map(|kind| kind.name().to_owned()).collect();
            if !self.commands.is_empty() {
                let starts = self.commands.join("`, `");
                names.push(format!("bash for plain commands that start with `{starts}`"));
            }
            parts.push(format!("tools: {}", list_or_none(&names)));
        }
        if let Some(servers) = &self.servers {
            let server = |(name, tools): (&String, &Option<Vec<String>>)| match tools {
                Some(tools) => format!("{name} (only {})", list_or_none(tools)),
                None => name.clone(),
            };
            let names: Vec<_> = servers.iter().map(server).collect();
            parts.push(format!("MCP servers besides Baton's own: {}", list_or_none(&names)));
        }
        f.write_str(&parts.join("; "))
    }
}

fn list_or_none(names: &[String]) -> String {
    if names.is_empty() { "none".into() } else { names.join(", ") }
}
