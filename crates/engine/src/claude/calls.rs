//! Claude Code's tool calls, in the gate's terms.

use std::path::{Path, PathBuf};

use baton_core::call::{Action, ToolCall, ToolCatalog, ToolName};
use baton_core::run::CallId;
use baton_core::run::machine::AskId;
use baton_core::text;
use serde::Deserialize;
use serde_json::Value;

pub const QUESTION_TOOL: &str = "AskUserQuestion";

/// The rule under which a call waits when Claude Code's own settings ask about it.
pub const ASK_RULE: &str = "claude-code-asks";

pub const CATALOG: ToolCatalog = ToolCatalog {
    bookkeeping: &[
        "agent",
        "skill",
        "tool-search",
        "todo-write",
        "task-create",
        "task-update",
        "task-list",
        "task-get",
        "task-output",
        "task-stop",
        "ask-user-question",
        "enter-plan-mode",
        "exit-plan-mode",
        "send-message",
    ],
    shell: &["bash", "monitor"],
    reading: &["read", "glob", "grep"],
    writing: &["edit", "write", "notebook-edit"],
    others: &[
        "web-fetch",
        "web-search",
        "lsp",
        "enter-worktree",
        "exit-worktree",
        "cron-create",
        "cron-delete",
        "cron-list",
        "schedule-wakeup",
        "list-agents",
        "workflow",
        "push-notification",
        "remote-trigger",
        "list-mcp-resources-tool",
        "read-mcp-resource-tool",
    ],
    workdir_variables: &["CLAUDE_PROJECT_DIR"],
    acting_inputs: &["isolation"],
    reads_through_shell: false,
};

/// The input of a `PreToolUse` or `PermissionRequest` hook.
#[derive(Deserialize)]
pub(super) struct ToolUse {
    pub tool_name: String,
    pub tool_input: Value,
    pub tool_use_id: Option<CallId>,
    pub agent_id: Option<String>,
    pub cwd: Option<PathBuf>,
}

impl ToolUse {
    pub fn id(&self, ask: AskId) -> CallId {
        self.tool_use_id.clone().unwrap_or_else(|| CallId(format!("call-{}", ask.0)))
    }
}

/// Tools whose dialog is a conversation with the person, not a request for permission.
pub fn is_interactive(tool: &str) -> bool {
    matches!(tool, QUESTION_TOOL | "EnterPlanMode" | "ExitPlanMode")
}

pub fn translate(tool: &str, input: &Value, cwd: &Path) -> ToolCall {
    let action = action(tool, input, cwd).unwrap_or_else(|| other(input));
    ToolCall { tool: name(tool), cwd: cwd.to_owned(), action }
}

/// `WebFetch` is `web-fetch`, and `mcp__github__merge` is `mcp:github/merge`.
fn name(tool: &str) -> ToolName {
    if let Some((server, tool)) = tool.strip_prefix("mcp__").and_then(|rest| rest.split_once("__"))
    {
        return ToolName(format!("mcp:{server}/{tool}"));
    }
    let mut name = String::new();
    let mut after_lower = false;
    for c in tool.chars() {
        if c.is_uppercase() && after_lower {
            name.push('-');
        }
        after_lower = c.is_lowercase();
        name.extend(c.to_lowercase());
    }
    ToolName(name)
}

fn action(tool: &str, input: &Value, cwd: &Path) -> Option<Action> {
    let field = |name: &str| input.get(name)?.as_str().map(str::to_owned);
    let path = |name: &str| field(name).map(PathBuf::from);
    Some(match tool {
        "Bash" | "Monitor" | "PowerShell" => Action::Shell { command: field("command")? },
        "Read" => Action::Read { path: path("file_path")? },
        "Glob" | "Grep" => Action::Read { path: path("path").unwrap_or_else(|| cwd.to_owned()) },
        "Write" => Action::Write { path: path("file_path")?, content: field("content")? },
        "Edit" => Action::Edit {
            path: path("file_path")?,
            old: field("old_string")?,
            new: field("new_string")?,
            all: input["replace_all"] == true,
        },
        "NotebookEdit" => Action::Modify { path: path("notebook_path")?, input: input.to_string() },
        _ => return None,
    })
}

fn other(input: &Value) -> Action {
    const SUBJECT_FIELDS: [&str; 9] =
        ["url", "query", "skill", "description", "question", "message", "output", "name", "prompt"];
    let whole = input.to_string();
    let subject =
        SUBJECT_FIELDS.iter().find_map(|name| input.get(name)?.as_str()).unwrap_or(&whole);
    Action::Other { subject: text::gist(subject, 300), input: whole }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn tools_get_the_names_that_policy_uses() {
        let check = |tool, expected: &str| assert_eq!(name(tool).0, expected);
        check("Bash", "bash");
        check("WebFetch", "web-fetch");
        check("LSP", "lsp");
        check("mcp__git_hub__merge__pr", "mcp:git_hub/merge__pr");
    }

    #[test]
    fn a_known_tool_with_an_unknown_shape_keeps_its_whole_input() {
        let call = translate("Bash", &json!({ "script": "rm x" }), Path::new("/w"));
        assert!(matches!(call.action, Action::Other { input, .. } if input.contains("rm x")));
    }
}
