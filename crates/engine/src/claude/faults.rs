//! Why a turn ended badly, and whether another try could end better.
//!
//! The names here are those of the Agent SDK's type definitions: `SDKStartupFailureReason`,
//! `TerminalReason` and `SDKAssistantMessageError`.

use baton_core::run::machine::{Fault, Signal};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::lines::TurnResult;

/// The failed starts that come from a network or a moment. Any other needs a person.
const PASSING_STARTUP_FAILURES: [&str; 4] = [
    "org_config_required_unavailable",
    "org_verify_failed",
    "remote_settings_required_unavailable",
    "worktree_unverified",
];

/// How the API and gateways word a limit that comes under another status than 429, in lower case.
const LIMIT_WORDS: [&str; 7] = [
    "usage limit",
    "spend limit",
    "spending limit",
    "spending cap",
    "budget has been exceeded",
    "you've hit your",
    "you've reached your",
];

/// How the engine words an allowance that only a payment or an administrator brings back, unless
/// it comes with a reset time.
const NO_ALLOWANCE_WORDS: [&str; 7] = [
    "you're out of",
    "your org is out of usage",
    "your seat type doesn't include",
    "your usage allocation has been disabled",
    "usage limit is set to $0",
    "requires usage credits",
    "this service is disabled for your org",
];

/// How the API words a refusal of the account. It comes as an invalid request, but no other
/// conversation would fare better.
const REFUSED_ACCOUNT_WORDS: [&str; 5] = [
    "disabled organization",
    "organization has been disabled",
    "account has been disabled",
    "unsupported countries",
    "consumer terms",
];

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
pub(super) fn explain(result: &TurnResult, hints: &ErrorHints) -> Option<Signal> {
    let said = result.result.iter().chain(&result.errors).cloned().collect::<Vec<_>>().join("; ");
    if let Some(reason) = &result.startup_failure_reason {
        return Some(failed_start(reason, &said));
    }
    let how = result.terminal_reason.as_deref().unwrap_or("an error");
    let fault = match how {
        _ if how.starts_with("aborted") => return None,
        "five_hour_line_reached" => return Some(usage_limit(hints.resets_at, &said)),
        "blocking_limit" | "image_error" | "prompt_too_long" | "rapid_refill_breaker" => {
            Fault::Conversation
        }
        // Somebody meant it to stop, with a hook or a limit of their own.
        "budget_exhausted"
        | "conversation_ended"
        | "hook_stopped"
        | "max_turns"
        | "stop_hook_prevented"
        | "tool_deferred"
        | "tool_deferred_unavailable" => Fault::Permanent,
        "background_requested"
        | "malformed_tool_use_exhausted"
        | "structured_output_retry_exhausted"
        | "turn_setup_failed" => Fault::Transient,
        _ => return Some(failed_request(how, result, hints, &said)),
    };
    Some(stopped(fault, how, &said))
}

fn failed_start(reason: &str, said: &str) -> Signal {
    let fault = match reason {
        "resume_target_not_found" => return Signal::Unresumable,
        _ if PASSING_STARTUP_FAILURES.contains(&reason) => Fault::Transient,
        _ => Fault::Permanent,
    };
    Signal::Failed(fault, format!("Claude Code refused to start ({reason}): {said}"))
}

fn failed_request(how: &str, result: &TurnResult, hints: &ErrorHints, said: &str) -> Signal {
    let lower_case = said.to_lowercase();
    let says = |words: &[&str]| words.iter().any(|words| lower_case.contains(words));
    let resets_at = hints.resets_at.or_else(|| regained_at(said));
    let fault = match (result.api_error_status, hints.kind.as_deref().unwrap_or("unknown")) {
        (Some(529), _) | (_, "overloaded") => {
            let cause = format!("Claude Code's service is overloaded: {said}");
            return Signal::Failed(Fault::Overloaded, cause);
        }
        _ if says(&NO_ALLOWANCE_WORDS) && resets_at.is_none() => {
            let cause = format!("Claude Code hit a usage limit that no wait lifts: {said}");
            return Signal::Failed(Fault::Exhausted, cause);
        }
        _ if says(&LIMIT_WORDS) || says(&NO_ALLOWANCE_WORDS) => {
            return usage_limit(resets_at, said);
        }
        (Some(402), _) | (_, "billing_error") => Fault::Exhausted,
        (
            _,
            "account_on_hold"
            | "cloud_credential_error"
            | "model_not_found"
            | "oauth_org_not_allowed"
            | "verification_required",
        ) => Fault::Permanent,
        (Some(429), _) | (_, "rate_limit") => return usage_limit(resets_at, said),
        (Some(401), _) => return not_logged_in(said),
        _ if result.api_error.as_deref() == Some("no_credential") => return not_logged_in(said),
        _ if says(&REFUSED_ACCOUNT_WORDS) => Fault::Permanent,
        _ if result.api_error.as_deref() == Some("org_disabled_credential") => Fault::Permanent,
        (Some(403 | 404), _) | (_, "authentication_failed") => Fault::Permanent,
        (Some(400 | 413), _) | (None, "invalid_request") => Fault::Conversation,
        // `server_error`, `max_output_tokens`, `unknown`, and whatever a later release adds.
        _ => Fault::Transient,
    };
    stopped(fault, how, said)
}

fn stopped(fault: Fault, how: &str, said: &str) -> Signal {
    let how = how.replace("api_", "an API ").replace('_', " ");
    Signal::Failed(fault, format!("Claude Code stopped on {how}: {said}"))
}

fn usage_limit(resets_at: Option<Timestamp>, said: &str) -> Signal {
    Signal::Failed(Fault::Limit { resets_at }, format!("Claude Code hit a usage limit: {said}"))
}

/// The time in a spending cap's "You will regain access on 2027-01-01 at 00:00 UTC".
fn regained_at(said: &str) -> Option<Timestamp> {
    let (time, _) = said.split_once("regain access on ")?.1.split_once(" UTC")?;
    TimeZone::UTC.to_timestamp(DateTime::strptime("%Y-%m-%d at %H:%M", time).ok()?).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    const LIMIT: Fault = Fault::Limit { resets_at: None };

    fn fault(mut result: Value, kind: &str) -> Fault {
        result["is_error"] = true.into();
        let hints = ErrorHints { kind: Some(kind.into()), resets_at: None };
        match explain(&serde_json::from_value(result.clone()).unwrap(), &hints) {
            Some(Signal::Failed(fault, _)) => fault,
            other => panic!("{result} gave {other:?}"),
        }
    }

    fn api_error(status: Option<u16>, kind: &str, said: &str) -> Fault {
        let result =
            json!({ "terminal_reason": "api_error", "api_error_status": status, "result": said });
        fault(result, kind)
    }

    #[test]
    fn each_kind_of_api_error_has_its_class_with_or_without_a_status() {
        for (kind, status, expected) in [
            ("authentication_failed", 401, Fault::Permanent),
            ("oauth_org_not_allowed", 403, Fault::Permanent),
            ("account_on_hold", 400, Fault::Permanent),
            ("verification_required", 400, Fault::Permanent),
            ("billing_error", 400, Fault::Exhausted),
            ("model_not_found", 404, Fault::Permanent),
            ("cloud_credential_error", 500, Fault::Permanent),
            ("rate_limit", 429, LIMIT),
            ("overloaded", 529, Fault::Overloaded),
            ("invalid_request", 400, Fault::Conversation),
            ("server_error", 500, Fault::Transient),
            ("max_output_tokens", 200, Fault::Transient),
            ("unknown", 502, Fault::Transient),
        ] {
            assert_eq!(api_error(Some(status), kind, "No."), expected, "{kind}");
            assert_eq!(api_error(None, kind, "No."), expected, "{kind}");
        }
    }

    #[test]
    fn a_limit_is_known_by_its_words_under_any_status() {
        let cap = "API Error: 400 You have reached your specified workspace API usage limits.";
        assert_eq!(api_error(Some(400), "unknown", cap), LIMIT);
        let dated = format!("{cap} You will regain access on 2027-02-01 at 00:00 UTC.");
        let resets_at = "2027-02-01T00:00Z".parse().ok();
        assert_eq!(api_error(Some(400), "invalid_request", &dated), Fault::Limit { resets_at });
        assert_eq!(api_error(Some(400), "unknown", "Budget has been exceeded!"), LIMIT);
        for said in ["Your group's usage limit is set to $0", "You're out of usage credits"] {
            assert_eq!(api_error(Some(429), "rate_limit", said), Fault::Exhausted);
        }
    }

    #[test]
    fn a_turn_that_ends_early_is_classed_by_its_reason() {
        for (reason, expected) in [
            ("blocking_limit", Fault::Conversation),
            ("image_error", Fault::Conversation),
            ("five_hour_line_reached", LIMIT),
            ("hook_stopped", Fault::Permanent),
            ("max_turns", Fault::Permanent),
            ("model_error", Fault::Transient),
            ("turn_setup_failed", Fault::Transient),
            ("one_of_a_later_release", Fault::Transient),
        ] {
            assert_eq!(
                fault(json!({ "terminal_reason": reason }), "unknown"),
                expected,
                "{reason}"
            );
        }
    }

    #[test]
    fn a_failed_start_is_tried_again_only_where_that_may_help() {
        for (reason, expected) in [
            ("org_config_required_unavailable", Fault::Transient),
            ("org_config_refused", Fault::Permanent),
            ("config_file_invalid", Fault::Permanent),
            ("one_of_a_later_release", Fault::Permanent),
        ] {
            let result = json!({ "startup_failure_reason": reason });
            assert_eq!(fault(result, "unknown"), expected, "{reason}");
        }
    }
}
