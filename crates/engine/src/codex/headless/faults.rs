//! Why a turn ended badly, and whether another try could end better.

use baton_core::run::machine::{Fault, Signal};
use baton_core::text;
use jiff::Timestamp;
use serde_json::Value;

use super::protocol::{RateLimits, TurnError};

pub fn explain(error: &TurnError, limits: &RateLimits) -> Signal {
    let said = words(error);
    let fault = match class(error) {
        ("unauthorized", _) | (_, Some(401)) => {
            let cause = format!(
                "Codex is not logged in ({said}); log in with `codex login`, then resume the run"
            );
            return Signal::Failed(Fault::Permanent, cause);
        }
        // Only its words tell an empty balance from a limit that will be lifted.
        ("usageLimitExceeded", _) if is_about_balance(&error.message) => Fault::Exhausted,
        (name, status) if name.ends_with("SpendLimitExceeded") || status == Some(402) => {
            Fault::Exhausted
        }
        ("usageLimitExceeded" | "rateLimitExceeded", _) | (_, Some(429)) => limit(limits),
        ("serverOverloaded" | "flexUnavailable" | "policyCapacityUnavailable", _)
        | (_, Some(503 | 529)) => Fault::Overloaded,
        ("contextWindowExceeded" | "badRequest", _) | (_, Some(400 | 413)) => Fault::Conversation,
        // A request that is refused as invalid is reported with the service's own JSON.
        ("other", _) if error.message.contains("invalid_request_error") => Fault::Conversation,
        ("other", _) if error.message.starts_with("Missing environment variable") => {
            Fault::Permanent
        }
        ("modelNotFound" | "sessionBudgetExceeded" | "inferenceHookDenied", _)
        | (_, Some(403 | 404)) => Fault::Permanent,
        (name, _) if name.contains("Policy") => Fault::Permanent,
        _ => Fault::Transient,
    };
    let what = match fault {
        Fault::Limit { .. } => "hit a usage limit",
        Fault::Exhausted => "hit a usage limit that no wait lifts",
        _ => "stopped on an error",
    };
    Signal::Failed(fault, format!("Codex {what}: {said}"))
}

/// The fault if Codex is still retrying after `error` much later.
pub fn of_outage(error: &TurnError, limits: &RateLimits) -> Fault {
    match class(error) {
        ("rateLimitExceeded", _) | (_, Some(429)) => limit(limits),
        _ => Fault::Overloaded,
    }
}

pub fn words(error: &TurnError) -> String {
    let details = error.additional_details.as_ref().map(|details| format!(" ({details})"));
    text::gist(&format!("{}{}", error.message, details.unwrap_or_default()), 500)
}

/// Codex's name for the error, and the HTTP status if it gives one.
fn class(error: &TurnError) -> (&str, Option<u64>) {
    match &error.codex_error_info {
        Value::String(name) => (name, None),
        Value::Object(named) => named.iter().next().map_or(("other", None), |(name, fields)| {
            (name.as_str(), fields["httpStatusCode"].as_u64())
        }),
        _ => ("other", None),
    }
}

fn is_about_balance(message: &str) -> bool {
    ["Quota exceeded", "out of credits", "spend cap", "upgrade to Plus"]
        .iter()
        .any(|words| message.contains(words))
}

/// A limit lasts until the last of the full windows resets.
fn limit(limits: &RateLimits) -> Fault {
    let windows = limits.primary.iter().chain(&limits.secondary);
    let last = windows.filter(|it| it.used_percent >= 100.0).filter_map(|it| it.resets_at).max();
    Fault::Limit { resets_at: last.and_then(|second| Timestamp::from_second(second).ok()) }
}
