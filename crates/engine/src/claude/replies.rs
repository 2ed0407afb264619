//! The JSON in which Claude Code takes a decision.

use baton_core::run::machine::Response;
use serde_json::{Value, json};

pub fn specific(event: &str, mut fields: Value) -> Value {
    fields["hookEventName"] = event.into();
    json!({ "hookSpecificOutput": fields })
}

pub fn decision(decision: &str, reason: &str) -> Value {
    specific(
        "PreToolUse",
        json!({ "permissionDecision": decision, "permissionDecisionReason": reason }),
    )
}

pub fn behavior(response: &Response) -> Value {
    match response {
        Response::Allow => json!({ "behavior": "allow" }),
        other => json!({ "behavior": "deny", "message": refusal(other) }),
    }
}

/// The text of a denial, for a request that takes only allow or deny.
pub fn refusal(response: &Response) -> &str {
    match response {
        Response::Refuse(text) | Response::Prompt(text) | Response::Text(text) => text,
        Response::Allow | Response::Abstain | Response::Answers(_) => {
            "Baton did not allow this call."
        }
    }
}
