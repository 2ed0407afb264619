//! The lines of `stream-json` that Baton reads. Other lines and fields are passed over.

use std::collections::BTreeMap;

use baton_core::ids::ConversationId;
use baton_core::run::CallId;
use serde::Deserialize;
use serde_json::Value;
use uuid::Uuid;

use super::calls::ToolUse;
use super::message::Message;
use super::tokens::Usage;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Line {
    ControlRequest {
        request_id: String,
        request: Request,
    },
    ControlCancelRequest {
        request_id: String,
    },
    ControlResponse {
        response: Value,
    },
    CommandLifecycle {
        command_uuid: Uuid,
        state: String,
    },
    StreamEvent {
        event: Partial,
        api_message_id: Option<String>,
    },
    Assistant {
        message: Message,
        parent_tool_use_id: Option<String>,
        #[serde(default)]
        is_api_error_message: bool,
        error: Option<String>,
    },
    User {
        message: Message,
    },
    RateLimitEvent {
        rate_limit_info: RateLimit,
    },
    System(System),
    Result(TurnResult),
    #[serde(other)]
    Other,
}

impl Line {
    /// Keeps the id of a request that can't be read, since the engine waits for an answer to it.
    pub fn parse(line: &[u8]) -> Self {
        #[derive(Deserialize)]
        #[serde(tag = "type", rename_all = "snake_case")]
        enum RequestId {
            ControlRequest { request_id: String },
        }
        serde_json::from_slice(line).unwrap_or_else(|_| match serde_json::from_slice(line) {
            Ok(RequestId::ControlRequest { request_id }) => {
                Self::ControlRequest { request_id, request: Request::Unreadable }
            }
            Err(_) => Self::Other,
        })
    }
}

#[derive(Deserialize)]
#[serde(tag = "subtype", rename_all = "snake_case")]
pub enum Request {
    HookCallback {
        input: Callback,
    },
    CanUseTool(Permission),
    #[serde(skip)]
    Unreadable,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Callback {
    Call(ToolUse),
    Context(ContextEvent),
}

#[derive(Deserialize)]
#[serde(tag = "hook_event_name")]
pub enum ContextEvent {
    SessionStart { session_id: ConversationId, source: String },
    UserPromptSubmit { session_id: ConversationId },
}

#[derive(Deserialize)]
pub struct Permission {
    pub tool_name: String,
    pub input: Value,
    pub tool_use_id: Option<CallId>,
    pub agent_id: Option<String>,
    decision_reason_type: Option<String>,
    decision_reason_rule_source: Option<String>,
    #[serde(default)]
    hook_asked: bool,
    hook_ask_reason: Option<String>,
}

impl Permission {
    /// Why the person's own settings want them asked. Baton's catch-all rule is not theirs.
    pub fn asked_by_settings(&self) -> Option<String> {
        let source = self.decision_reason_rule_source.as_deref();
        if let Some(source) = source.filter(|source| *source != "flagSettings") {
            Some(format!("an ask rule in Claude Code's {source} matches"))
        } else if self.hook_asked {
            let reason = self.hook_ask_reason.as_deref().unwrap_or("no reason given");
            Some(format!("a Claude Code hook asks first: {reason}"))
        } else {
            let leaves = self.decision_reason_type.as_deref() == Some("sandboxOverride");
            leaves.then(|| "it would run outside Claude Code's own sandbox".into())
        }
    }
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Partial {
    MessageStart {
        message: Message,
    },
    MessageDelta {
        usage: Usage,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "subtype", rename_all = "snake_case")]
pub enum System {
    SessionStateChanged {
        state: String,
    },
    BackgroundTasksChanged {
        tasks: Vec<BackgroundTask>,
    },
    ApiRetry {
        attempt: u32,
        error: String,
        error_status: Option<u16>,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct BackgroundTask {
    /// It is the engine's own housekeeping or a watcher, which no run waits for.
    #[serde(default)]
    pub ambient: bool,
}

#[derive(Deserialize)]
pub struct TurnResult {
    pub is_error: bool,
    pub terminal_reason: Option<String>,
    pub startup_failure_reason: Option<String>,
    pub api_error: Option<String>,
    pub total_cost_usd: Option<f64>,
    pub api_error_status: Option<u16>,
    pub result: Option<String>,
    #[serde(default)]
    pub errors: Vec<String>,
    #[serde(default)]
    pub model_usage_since_last_result: BTreeMap<String, Usage>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RateLimit {
    status: String,
    resets_at: Option<i64>,
}

impl RateLimit {
    /// When a limit that has been reached is lifted.
    pub fn lifted_at(&self) -> Option<jiff::Timestamp> {
        jiff::Timestamp::from_second(self.resets_at.filter(|_| self.status == "rejected")?).ok()
    }
}
