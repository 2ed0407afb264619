//! Codex's tool calls, in the gate's terms, under the names that other engines' tools have.

use std::path::Path;

use baton_core::call::{
    Action, FileChange, Level, RuleId, Ruling, ToolCall, ToolCatalog, ToolName,
};
use baton_core::run::CallOutcome;
use baton_core::run::wire::RunTool;
use baton_core::run::{Question, QuestionOption};
use baton_core::text;
use serde_json::Value;

use super::hooks::ToolUse;
use super::patch;
use crate::traits::Host;

const QUESTION_TOOL: &str = "ask-user-question";
const MESSAGE_TOOL: &str = "message-user";
const UNSEEN_PATCH: &str = "Baton can't check a patch that is part of a longer command, so give it \
                            to the apply_patch tool by itself";

pub const CATALOG: ToolCatalog = ToolCatalog {
    bookkeeping: &[
        "agent",
        "todo-write",
        "task-output",
        "task-stop",
        "send-message",
        QUESTION_TOOL,
        MESSAGE_TOOL,
        "list-agent-models",
        "sleep",
        "current-time",
    ],
    shell: &["bash"],
    reading: &["read"],
    writing: &["edit", "write"],
    others: &["list-agents", "list-mcp-resources-tool", "read-mcp-resource-tool"],
    workdir_variables: &[],
    acting_inputs: &[],
    reads_through_shell: true,
};

/// A call with its ruling. The error says why the gate can't judge it, and so it must not run.
pub fn judge(used: &ToolUse, host: &dyn Host) -> Result<(ToolCall, Ruling), String> {
    let call = translate(&used.tool_name, &used.tool_input, &used.cwd)?;
    let mut ruling = host.judge(&call);
    // Policy would take the shell's program for patches for any other, and not see its files.
    if let Action::Shell { command } = &call.action
        && patch::is_applied_unseen(command)
    {
        let mut patches =
            patch::inside(command).filter_map(|text| patch_call(text, &call.cwd).ok());
        // The floor holds in a take-over too, where no other ruling does.
        if ruling.floor || patches.any(|patch| host.judge(&patch).floor) {
            return Err(format!("This command did not run: {UNSEEN_PATCH}."));
        }
        let (rule, reason) = (RuleId("codex-unseen-patch".into()), UNSEEN_PATCH.into());
        ruling = Ruling::new(Level::Deny, Some(rule), Some(reason));
    }
    Ok((call, ruling))
}

pub fn translate(tool: &str, input: &Value, cwd: &Path) -> Result<ToolCall, String> {
    let action = match (tool, input["command"].as_str(), input["path"].as_str()) {
        ("apply_patch", text, _) => return patch_call(text.unwrap_or_default(), cwd),
        ("Bash", Some(command), _) => Action::Shell { command: command.into() },
        ("view_image", _, Some(path)) => Action::Read { path: cwd.join(path) },
        _ => other(input),
    };
    Ok(ToolCall { tool: name(tool), cwd: cwd.to_owned(), action })
}

fn patch_call(text: &str, cwd: &Path) -> Result<ToolCall, String> {
    let files = patch::parse(text)
        .map_err(|fault| format!("This patch was not applied: {fault}. Correct it."))?;
    Ok(of_changes(files.iter().map(|file| file.change(cwd)).collect(), text.into(), cwd))
}

pub fn of_changes(changes: Vec<FileChange>, text: String, cwd: &Path) -> ToolCall {
    let only_adds = changes.iter().all(|change| matches!(change, FileChange::Add { .. }));
    let tool = ToolName(if only_adds { "write" } else { "edit" }.into());
    ToolCall { tool, cwd: cwd.to_owned(), action: Action::Patch { changes, text } }
}

/// A hook is given a tool's namespace and its name with nothing between them.
fn name(tool: &str) -> ToolName {
    if let Some((server, tool)) = tool.strip_prefix("mcp__").and_then(|rest| rest.split_once("__"))
    {
        return ToolName(format!("mcp:{server}/{tool}"));
    }
    let namespaces = ["collaboration", "multi_agent_v1", "message_user", "clock"];
    let bare = namespaces.iter().find_map(|namespace| tool.strip_prefix(namespace));
    let shared = match bare.unwrap_or(tool) {
        "view_image" => "read",
        "spawn_agent" | "resume_agent" => "agent",
        "send_message" | "send_input" | "followup_task" => "send-message",
        "wait_agent" => "task-output",
        "interrupt_agent" | "close_agent" => "task-stop",
        "update_plan" => "todo-write",
        "request_user_input" | "request_user_input_async" => QUESTION_TOOL,
        "send_message_to_user_async" => MESSAGE_TOOL,
        "list_mcp_resources" | "list_mcp_resource_templates" => "list-mcp-resources-tool",
        "read_mcp_resource" => "read-mcp-resource-tool",
        "curr_time" => "current-time",
        other => other,
    };
    ToolName(shared.to_lowercase().replace('_', "-"))
}

fn other(input: &Value) -> Action {
    const SUBJECT_FIELDS: [&str; 9] =
        ["url", "uri", "query", "task_name", "question", "message", "output", "name", "prompt"];
    let whole = input.to_string();
    let subject =
        SUBJECT_FIELDS.iter().find_map(|name| input.get(name)?.as_str()).unwrap_or(&whole);
    Action::Other { subject: text::gist(subject, 300), input: whole }
}

/// What the inbox does for a call that speaks to the person.
pub fn for_inbox(tool: &ToolName, input: &Value) -> Option<RunTool> {
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let option = |option: &Value| {
        let label = text(option).or_else(|| text(&option["label"]))?;
        Some(QuestionOption { label, description: text(&option["description"]) })
    };
    let question = |asked: &Value| {
        Some(Question {
            text: text(&asked["title"]).or_else(|| text(&asked["question"]))?,
            header: text(&asked["header"]),
            options: asked["options"].as_array().into_iter().flatten().filter_map(option).collect(),
            multiple: false,
        })
    };
    match tool.0.as_str() {
        QUESTION_TOOL => {
            let asked = input["questions"].as_array()?;
            Some(RunTool::AskQuestions(asked.iter().filter_map(question).collect()))
        }
        MESSAGE_TOOL => Some(RunTool::NotifyHuman { message: text(&input["message"])? }),
        _ => None,
    }
}

/// How a call has ended, by the `status` of its item.
pub fn outcome(status: Option<&str>) -> CallOutcome {
    match status {
        Some("completed") => CallOutcome::Succeeded,
        Some("declined") => CallOutcome::Refused,
        _ => CallOutcome::Failed,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tools_get_the_names_that_policy_uses() {
        for (tool, expected) in [
            ("Bash", "bash"),
            ("view_image", "read"),
            ("collaborationspawn_agent", "agent"),
            ("collaborationlist_agents", "list-agents"),
            ("clocksleep", "sleep"),
            ("list_agent_models", "list-agent-models"),
        ] {
            assert_eq!(name(tool).0, expected);
            assert!(CATALOG.names().any(|known| known == expected), "{expected}");
        }
        assert_eq!(name("mcp__git_hub__merge__pr").0, "mcp:git_hub/merge__pr");
    }
}
