//! What Codex gives a hook, and what it takes for an answer.
//!
//! A hook allows a call by printing nothing. Codex counts "allow" and "ask" as failures.

use std::path::PathBuf;

use baton_core::failure::Failure;
use baton_core::ids::ConversationId;
use baton_core::run::CallId;
use baton_core::run::machine::{Opening, Response};
use serde::Deserialize;
use serde_json::{Value, json};

use super::config::HookSpec;

#[derive(Deserialize)]
pub struct Hook {
    /// The conversation, also in a subagent's call.
    pub session_id: ConversationId,
    #[serde(flatten)]
    pub event: HookEvent,
}

#[derive(Deserialize)]
#[serde(tag = "hook_event_name")]
pub enum HookEvent {
    SessionStart {
        source: String,
    },
    PreToolUse(ToolUse),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct ToolUse {
    pub tool_name: String,
    pub tool_input: Value,
    pub tool_use_id: CallId,
    /// The command that this patch was given to as a here-document.
    pub parent_tool_use_id: Option<CallId>,
    /// The subagent's thread.
    pub agent_id: Option<String>,
    pub cwd: PathBuf,
}

/// Reads a hook's input. The error is what the hook should print.
pub fn parse(input: &str) -> Result<Hook, String> {
    serde_json::from_str(input).map_err(|error| {
        hook_failure(input, &format!("Baton could not read this call, so it did not run: {error}"))
    })
}

/// What a hook prints when it can't get the keeper's answer. Only a tool call has to be stopped,
/// and input that can't be read may be one.
pub fn hook_failure(input: &str, reason: &str) -> String {
    match serde_json::from_str(input) {
        Ok(HookEvent::PreToolUse(_)) | Err(_) => deny(reason),
        Ok(_) => String::new(),
    }
}

pub fn deny(reason: &str) -> String {
    let output = json!({
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": reason,
    });
    json!({ "hookSpecificOutput": output }).to_string()
}

/// The reason in what [`deny`] made. A hook runs in the person's shell, and if a startup file of
/// that prints anything, Codex takes a printed denial for plain text, and allows the call.
pub fn denial_reason(printed: &str) -> Option<String> {
    let printed: Value = serde_json::from_str(printed).ok()?;
    printed["hookSpecificOutput"]["permissionDecisionReason"].as_str().map(str::to_owned)
}

/// Adds `text` to what the model reads.
pub fn context(event: &str, text: &str) -> String {
    json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": text } })
        .to_string()
}

/// Why a call may not run, unless the response lets it.
pub fn refusal(response: &Response) -> Option<&str> {
    match response {
        Response::Allow | Response::Abstain => None,
        Response::Refuse(text) | Response::Prompt(text) | Response::Text(text) => Some(text),
        Response::Answers(_) => Some("Baton did not allow this call."),
    }
}

/// How a conversation was opened, by the `source` of a `SessionStart` hook.
pub fn opening(source: &str) -> Opening {
    match source {
        "startup" => Opening::Fresh,
        "compact" => Opening::Compacted,
        "clear" => Opening::Cleared,
        _ => Opening::Resumed,
    }
}

/// Checks that Codex will run each of `hooks`, by the result of its `hooks/list`.
pub fn check_listed(result: &Value, hooks: &[HookSpec]) -> Result<(), Failure> {
    let listed = result["data"][0]["hooks"].as_array().map_or(&[][..], Vec::as_slice);
    for hook in hooks {
        let cause = match listed.iter().find(|listed| listed["key"] == hook.key()) {
            None => "did not load",
            Some(found) if found["enabled"] != true => "has switched off",
            Some(found) if found["trustStatus"] != "trusted" => "does not trust",
            Some(_) => continue,
        };
        let failure = Failure::new(format!("Codex {cause} Baton's {} hook", hook.event));
        return Err(failure.hint("ask your administrator to allow hooks, or use a tested Codex"));
    }
    Ok(())
}
