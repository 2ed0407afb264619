//! Tool names, as policy files spell them and as calls carry them.

use baton_core::call::ToolName;
use globset::{GlobBuilder, GlobSet};

use crate::pattern::PatternError;
use crate::step::among;

/// Tools that only keep the engine's own books. A subagent's calls are judged one by one.
const BOOKKEEPING: &str = "agent skill tool-search todo-write task-create task-update task-list \
    task-get task-output task-stop ask-user-question enter-plan-mode exit-plan-mode send-message";

const OTHERS: &str = "bash monitor read edit write glob grep notebook-edit web-fetch web-search \
    lsp enter-worktree exit-worktree cron-create cron-delete cron-list schedule-wakeup \
    list-agents workflow push-notification remote-trigger list-mcp-resources-tool \
    read-mcp-resource-tool";

/// The tools that calls are known to carry, MCP's aside.
pub fn known_tools() -> impl Iterator<Item = &'static str> {
    OTHERS.split_ascii_whitespace().chain(BOOKKEEPING.split_ascii_whitespace())
}

/// Policy's name for a tool, from any letter case or Claude Code's own spelling.
pub fn tool_name(spelled: &str) -> ToolName {
    let lower = spelled.trim().to_lowercase();
    let mcp = lower.strip_prefix("mcp__").map(|rest| rest.replacen("__", "/", 1));
    if let Some(rest) = mcp.as_deref().or(lower.strip_prefix("mcp:")) {
        let every_tool = if rest.contains('/') { "" } else { "/*" };
        return ToolName(format!("mcp:{rest}{every_tool}"));
    }
    let known = known_tools().find(|known| letters(known).eq(letters(&lower)));
    ToolName(known.map_or(lower, str::to_owned))
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| !matches!(c, '-' | '_')).map(|c| c.to_ascii_lowercase())
}

pub(crate) fn is_harmless(tool: &ToolName) -> bool {
    among(&tool.0, BOOKKEEPING)
        || ["mcp:loopkeep/", "mcp:memprove/"].iter().any(|ours| tool.0.starts_with(ours))
}

pub(crate) fn is_foreign(tool: &ToolName) -> bool {
    tool.0.starts_with("mcp:") && !is_harmless(tool)
}

/// Whether a path in this tool's input may be one that it writes.
pub(crate) fn may_write(tool: &ToolName) -> bool {
    let verb = tool.0.split_once('/').and_then(|(_, name)| name.split(['_', '-']).next());
    is_foreign(tool) && !verb.is_some_and(|verb| among(verb, "read get list search"))
}

/// One entry of a rule's `tool` list. `*` stands for any text.
#[derive(Clone, Debug)]
pub struct ToolPattern {
    name: ToolName,
    wildcard: Option<GlobSet>,
}

impl ToolPattern {
    pub fn new(spelled: &str) -> Result<Self, PatternError> {
        let name = tool_name(spelled);
        let compile =
            || GlobSet::new([GlobBuilder::new(&name.0).case_insensitive(true).build()?]);
        let wildcard = name.0.contains('*').then(compile).transpose()?;
        Ok(Self { name, wildcard })
    }

    pub fn matches(&self, tool: &str) -> bool {
        match &self.wildcard {
            Some(wildcard) => wildcard.is_match(tool),
            None if tool.starts_with("mcp:") => self.name.0.eq_ignore_ascii_case(tool),
            None => letters(&self.name.0).eq(letters(tool)),
        }
    }

    /// False for a name that no known tool has.
    pub fn can_match(&self) -> bool {
        self.name.0.starts_with("mcp:")
            || self.name.0.starts_with("mcp*")
            || known_tools().any(|tool| self.matches(tool))
    }
}
