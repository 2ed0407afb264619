//! Why a turn ended badly, and whether another try could end better.

use baton_core::run::machine::{Fault, Signal};
use jiff::Timestamp;

use super::lines::TurnResult;

/// What a headless engine has said about a failure before its result comes.
#[derive(Default)]
pub(super) struct ErrorHints {
    /// The `error` of the message that reports it.
    pub kind: Option<String>,
    /// Only a subscription's limit comes with a reset time.
    pub resets_at: Option<Timestamp>,
}

pub(super) fn not_logged_in(detail: &str) -> Signal {
    let cause = format!(
        "Claude Code is not logged in ({detail}); log in with `claude`, then resume the run"
    );
    Signal::Failed(Fault::Permanent, cause)
}

/// Classifies a failed turn. An aborted one gives `None`, since the exit that follows reports it.
pub(super) fn explain(result: &TurnResult, error_hints: &ErrorHints) -> Option<Signal> {
    let how = result.terminal_reason.as_deref().unwrap_or("an error");
    let said = result.result.iter().chain(&result.errors).cloned().collect::<Vec<_>>().join("; ");
    if result.startup_failure_reason.as_deref() == Some("resume_target_not_found") {
        return Some(Signal::Unresumable);
    }
    if result.api_error.as_deref() == Some("no_credential") || result.api_error_status == Some(401)
    {
        return Some(not_logged_in(&said));
    }
    let fault = match (result.api_error_status, error_hints.kind.as_deref()) {
        _ if how.starts_with("aborted") => return None,
        (Some(429 | 529), _) => Fault::Limit { resets_at: error_hints.resets_at },
        (_, Some("billing_error" | "authentication_failed")) | (Some(402..=404), _) => {
            Fault::Permanent
        }
        (Some(400 | 413), _) => Fault::Conversation,
        _ if how == "prompt_too_long" => Fault::Conversation,
        _ => Fault::Transient,
    };
    let how = how.replace("api_", "an API ").replace('_', " ");
    Some(Signal::Failed(fault, format!("Claude Code stopped on {how}: {said}")))
}
