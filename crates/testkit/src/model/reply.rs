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

/// Calls any tool, such as `Agent`.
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

/// The client wants a [`read`] of the file first.
pub fn edit(path: impl AsRef<Path>, old: &str, new: &str) -> Reply {
    tool("Edit", json!({ "file_path": path.as_ref(), "old_string": old, "new_string": new }))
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
