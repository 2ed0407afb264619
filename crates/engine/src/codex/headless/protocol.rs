//! The lines that the app server writes, as far as Baton reads them.

use std::path::PathBuf;

use baton_core::run::CallId;
use serde::Deserialize;
use serde_json::Value;

/// A request has `id` and `method`, a notification only `method`, and a response only `id`.
#[derive(Deserialize)]
pub struct Line {
    pub id: Option<Value>,
    pub method: Option<String>,
    #[serde(default)]
    pub params: Value,
    #[serde(default)]
    pub result: Value,
    pub error: Option<RequestError>,
}

#[derive(Deserialize)]
pub struct RequestError {
    pub message: String,
}

#[derive(Deserialize)]
#[serde(tag = "method", content = "params", rename_all_fields = "camelCase")]
pub enum Notification {
    #[serde(rename = "turn/started")]
    TurnStarted { thread_id: String },
    #[serde(rename = "turn/completed")]
    TurnCompleted { thread_id: String, turn: Turn },
    #[serde(rename = "item/started")]
    ItemStarted { thread_id: String, item: Item },
    #[serde(rename = "item/completed")]
    ItemCompleted { thread_id: String, item: Item },
    #[serde(rename = "thread/tokenUsage/updated")]
    Usage { thread_id: String, token_usage: TokenUsage },
    #[serde(rename = "account/rateLimits/updated")]
    RateLimits { rate_limits: RateLimits },
    #[serde(rename = "error")]
    Error { thread_id: String, error: TurnError, will_retry: bool },
    #[serde(rename = "serverRequest/resolved")]
    Resolved { request_id: Value },
    #[serde(rename = "hook/completed")]
    HookEnded { run: HookRun },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HookRun {
    /// Ends with a colon and the id of the call.
    pub id: String,
    pub event_name: String,
    pub source: String,
}

#[derive(Deserialize)]
pub struct Turn {
    pub id: String,
    pub status: String,
    pub error: Option<TurnError>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct TurnError {
    pub message: String,
    /// A name, or an object with one name whose value may have an HTTP status.
    pub codex_error_info: Value,
    pub additional_details: Option<String>,
}

#[derive(Deserialize)]
pub struct Item {
    pub id: CallId,
    pub status: Option<String>,
    #[serde(flatten)]
    pub kind: ItemKind,
}

#[derive(Clone, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum ItemKind {
    UserMessage {
        client_id: Option<String>,
    },
    AgentMessage {
        text: String,
    },
    Reasoning,
    /// `command` is the whole command line, with the shell.
    CommandExecution {
        command: String,
        cwd: PathBuf,
    },
    FileChange {
        changes: Vec<Change>,
    },
    McpToolCall {
        server: String,
        tool: String,
        arguments: Value,
    },
    CollabAgentToolCall {
        tool: String,
        receiver_thread_ids: Vec<String>,
    },
    SubAgentActivity {
        kind: String,
        agent_thread_id: String,
    },
    #[serde(other)]
    Other,
}

#[derive(Clone, Deserialize)]
pub struct Change {
    pub path: PathBuf,
    pub kind: ChangeKind,
    /// The content of a file that is added or deleted, or else a unified diff.
    pub diff: String,
}

#[derive(Clone, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum ChangeKind {
    Add,
    Delete,
    Update { move_path: Option<PathBuf> },
}

#[derive(Deserialize)]
pub struct TokenUsage {
    /// Of the whole thread, with its earlier processes.
    pub total: Tokens,
    pub last: Tokens,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tokens {
    input_tokens: u64,
    cached_input_tokens: u64,
    output_tokens: u64,
}

impl Tokens {
    /// What a budget counts: all but the input that was read from the cache.
    pub fn counted(&self) -> u64 {
        self.input_tokens
            .saturating_sub(self.cached_input_tokens)
            .saturating_add(self.output_tokens)
    }
}

#[derive(Default, Deserialize)]
pub struct RateLimits {
    pub primary: Option<Window>,
    pub secondary: Option<Window>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Window {
    pub used_percent: f64,
    pub resets_at: Option<i64>,
}
