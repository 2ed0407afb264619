//! What the scripted model can answer.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::{Value, json};

use super::request::Request;
use crate::wait::wait_until;

pub(super) type Responder = Arc<dyn Fn(&Request) -> Reply + Send + Sync>;

/// One answer to one request.
#[derive(Clone)]
pub struct Reply(pub(super) Kind);

#[derive(Clone)]
pub(super) enum Kind {
    Message(Vec<Block>),
    Error { status: u16, body: String, headers: Vec<(String, String)> },
    Held(Hold, Box<Reply>),
    Computed(Responder),
}

#[derive(Clone)]
pub(super) enum Block {
    Text(String),
    Call { name: String, input: Value },
}

/// Says something and ends the turn.
pub fn text(text: impl Into<String>) -> Reply {
    Reply(Kind::Message(vec![Block::Text(text.into())]))
}

/// Calls any tool, such as `Agent`. A tool in one of Codex's namespaces is `NAMESPACE__NAME`.
pub fn tool(name: &str, input: Value) -> Reply {
    Reply(Kind::Message(vec![Block::Call { name: name.to_owned(), input }]))
}

/// Calls one of a run's own tools, such as `ask_human`.
pub fn loopkeep(name: &str, input: Value) -> Reply {
    tool(&format!("mcp__loopkeep__{name}"), input)
}

/// Calls one of memprove's MCP tools.
pub fn memprove(name: &str, input: Value) -> Reply {
    tool(&format!("mcp__memprove__{name}"), input)
}

/// Sets a run's deliverable.
pub fn emit(output: &str) -> Reply {
    loopkeep("emit_output", json!({ "output": output }))
}

/// The next reply is taken when the command has ended, also where Codex reports back earlier.
pub fn bash(command: impl AsRef<str>) -> Reply {
    tool("Bash", json!({ "command": command.as_ref() }))
}

/// A relative path counts from the client's working folder, as for [`read`] and [`edit`].
pub fn write(path: impl AsRef<Path>, content: &str) -> Reply {
    tool("Write", json!({ "file_path": path.as_ref(), "content": content }))
}

pub fn read(path: impl AsRef<Path>) -> Reply {
    tool("Read", json!({ "file_path": path.as_ref() }))
}

/// Claude Code wants a [`read`] of the file first. For Codex, `old` must be whole lines.
pub fn edit(path: impl AsRef<Path>, old: &str, new: &str) -> Reply {
    tool("Edit", json!({ "file_path": path.as_ref(), "old_string": old, "new_string": new }))
}

/// Codex's `apply_patch`, with what stands between `*** Begin Patch` and `*** End Patch`.
pub fn patch(changes: &str) -> Reply {
    let changes = changes.strip_suffix('\n').unwrap_or(changes);
    tool("apply_patch", format!("*** Begin Patch\n{changes}\n*** End Patch\n").into())
}

/// A script for Codex's code mode. The model does not wait for one that Codex leaves running.
pub fn javascript(source: &str) -> Reply {
    tool("exec", source.into())
}

/// Several tool calls, and any text, in one message.
pub fn calls(parts: impl IntoIterator<Item = Reply>) -> Reply {
    let blocks = parts.into_iter().flat_map(|part| match part.0 {
        Kind::Message(blocks) => blocks,
        _ => panic!("only text and tool calls can share a message"),
    });
    Reply(Kind::Message(blocks.collect()))
}

/// An HTTP error in the API's shape. The client retries most, and each try takes a reply.
pub fn error(status: u16, message: &str) -> Reply {
    let kind = match status {
        400 => "invalid_request_error",
        401 => "authentication_error",
        403 => "permission_error",
        404 => "not_found_error",
        429 => "rate_limit_error",
        529 => "overloaded_error",
        _ => "api_error",
    };
    Reply::http(status, json!({ "type": "error", "error": { "type": kind, "message": message } }))
}

/// A subscription's limit, which lifts at `resets_at`, in seconds since the epoch. Claude Code
/// takes it for one only when it has a login and no API key.
pub fn usage_limit(resets_at: i64) -> Reply {
    reply_with(move |request| {
        if request.is_codex() {
            let error = json!({ "type": "usage_limit_reached", "resets_at": resets_at });
            Reply::http(429, json!({ "error": error }))
                .header("x-codex-primary-used-percent", "100")
                .header("x-codex-primary-window-minutes", "300")
                .header("x-codex-primary-reset-at", &resets_at.to_string())
        } else {
            error(429, "Limit reached.")
                .header("retry-after", "3600")
                .header("anthropic-ratelimit-unified-status", "rejected")
                .header("anthropic-ratelimit-unified-representative-claim", "five_hour")
                .header("anthropic-ratelimit-unified-reset", &resets_at.to_string())
        }
    })
}

/// An API account whose balance is used up.
pub fn no_credit() -> Reply {
    reply_with(|request| {
        if request.is_codex() {
            let (kind, message) = ("insufficient_quota", "You exceeded your current quota.");
            Reply::http(429, json!({ "error": { "type": kind, "code": kind, "message": message } }))
        } else {
            error(400, "Your credit balance is too low.")
        }
    })
}

/// Never answers. For an answer that comes later, see [`Reply::held`].
pub fn hang() -> Reply {
    text("").held().0
}

/// Decides when the request comes, from what it holds.
pub fn reply_with(decide: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Reply {
    Reply(Kind::Computed(Arc::new(decide)))
}

impl Reply {
    /// Any status with any body.
    pub(super) fn http(status: u16, body: impl ToString) -> Self {
        Self(Kind::Error { status, body: body.to_string(), headers: Vec::new() })
    }

    /// Adds a header to an [`error`].
    #[must_use]
    pub fn header(mut self, name: &str, value: &str) -> Self {
        let Kind::Error { headers, .. } = &mut self.0 else { panic!("only an error has headers") };
        headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// This reply, kept back until the [`Hold`] is released.
    pub fn held(self) -> (Self, Hold) {
        let hold = Hold::default();
        (Self(Kind::Held(hold.clone(), Box::new(self))), hold)
    }
}

#[derive(Clone, Default)]
pub struct Hold {
    pub(super) reached: Arc<AtomicBool>,
    pub(super) released: Arc<AtomicBool>,
}

impl Hold {
    /// Until the client is waiting for the held reply.
    #[track_caller]
    pub fn wait_until_reached(&self) {
        wait_until("the client to ask for the held reply", || self.reached.load(SeqCst));
    }

    pub fn release(&self) {
        self.released.store(true, SeqCst);
    }
}
