//! Tool names, as policy files spell them and as calls carry them.

use baton_core::call::{ToolCatalog, ToolName};
use baton_core::run::SafeOutputKind;
use globset::{GlobBuilder, GlobSet};

use crate::pattern::PatternError;
use crate::words::in_list;

/// Returns the names of the engines' own tools, and of a workflow's effects.
pub fn known_tools(catalogs: &[ToolCatalog]) -> impl Iterator<Item = &'static str> {
    catalogs.iter().flat_map(ToolCatalog::names).chain(SafeOutputKind::NAMES)
}

/// Returns the name that calls of a tool carry, given any spelling that a policy file may use.
pub fn tool_name(written: &str, catalogs: &[ToolCatalog]) -> ToolName {
    let name = lowercase_name(written);
    let known = known_tools(catalogs).find(|known| letters(known).eq(letters(&name)));
    ToolName(known.map_or(name, str::to_owned))
}

/// Lowercases a name, and turns `mcp__SERVER__TOOL` into `mcp:SERVER/TOOL`.
fn lowercase_name(written: &str) -> String {
    let lower = written.trim().to_lowercase();
    let mcp = lower.strip_prefix("mcp__").map(|rest| rest.replacen("__", "/", 1));
    match mcp.as_deref().or(lower.strip_prefix("mcp:")) {
        Some(rest) if rest.contains('/') => format!("mcp:{rest}"),
        Some(server) => format!("mcp:{server}/*"),
        None => lower,
    }
}

/// An engine may report the MCP server `my-db` as `my_db`, so rules take the two for one.
pub(crate) fn underscored(name: &str) -> String {
    name.replace(['-', '.'], "_")
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| !matches!(c, '-' | '_')).map(|c| c.to_ascii_lowercase())
}

/// Whether a tool changes only the engine's or Baton's own state. A subagent's calls are judged
/// one by one, so starting one counts too.
pub(crate) fn is_bookkeeping(tool: &ToolName, catalogs: &[ToolCatalog]) -> bool {
    is_baton_mcp(tool) || catalogs.iter().any(|catalog| catalog.bookkeeping.contains(&&*tool.0))
}

pub(crate) fn is_baton_mcp(tool: &ToolName) -> bool {
    ["mcp:loopkeep/", "mcp:memprove/"].iter().any(|server| tool.0.starts_with(server))
}

pub(crate) fn is_third_party_mcp(tool: &ToolName) -> bool {
    tool.0.starts_with("mcp:") && !is_baton_mcp(tool)
}

/// Whether a path in this tool's input may be one that it writes.
pub(crate) fn may_write(tool: &ToolName) -> bool {
    let verb = tool.0.split_once('/').and_then(|(_, name)| name.split(['_', '-']).next());
    is_third_party_mcp(tool) && !verb.is_some_and(|verb| in_list(verb, "read get list search"))
}

/// One entry of a rule's `tool` list. `*` matches any text.
#[derive(Clone, Debug)]
pub struct ToolPattern {
    name: ToolName,
    wildcard: Option<GlobSet>,
}

impl ToolPattern {
    pub fn new(written: &str) -> Result<Self, PatternError> {
        let name = ToolName(lowercase_name(written));
        let compile = || {
            GlobSet::new([GlobBuilder::new(&underscored(&name.0))
                .case_insensitive(true)
                .build()?])
        };
        let wildcard = name.0.contains('*').then(compile).transpose()?;
        Ok(Self { name, wildcard })
    }

    pub fn matches(&self, tool: &str) -> bool {
        match &self.wildcard {
            Some(wildcard) => wildcard.is_match(underscored(tool)),
            None if tool.starts_with("mcp:") => {
                underscored(&self.name.0).eq_ignore_ascii_case(&underscored(tool))
            }
            None => letters(&self.name.0).eq(letters(tool)),
        }
    }

    /// Whether the pattern matches one of the engines' tools, or could match an MCP tool.
    pub fn can_match(&self, catalogs: &[ToolCatalog]) -> bool {
        self.name.0.starts_with("mcp:")
            || self.name.0.starts_with("mcp*")
            || known_tools(catalogs).any(|tool| self.matches(tool))
    }
}
