//! OpenAI's Responses API, which Codex speaks. Scripts and assertions are the same as for the
//! Messages API: `calls` translates the replies, and `history` the requests.

mod calls;
pub(super) mod history;

use std::io;
use std::net::TcpStream;

use serde_json::{Value, json};

use super::reply::Block;
use super::request::Request;
use super::wire::{self, INPUT_TOKENS, OUTPUT_TOKENS};

pub(super) fn send_message(
    stream: &TcpStream,
    request: &Request,
    blocks: &[Block],
) -> io::Result<()> {
    send_items(stream, blocks.iter().map(|block| calls::item(request, block)))
}

/// Waits on for the calls that Codex has reported as still running, as a model would.
pub(super) fn send_waits(stream: &TcpStream, request: &Request) -> io::Result<()> {
    send_items(stream, history::unfinished(&request.body).iter().map(calls::wait))
}

fn send_items(stream: &TcpStream, items: impl Iterator<Item = Value>) -> io::Result<()> {
    let done = |item| json!({ "type": "response.output_item.done", "item": item });
    let mut events: Vec<Value> = items.map(done).collect();
    let usage = json!({
        "input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    });
    let response = json!({ "id": wire::fresh_id("resp"), "usage": usage });
    events.push(json!({ "type": "response.completed", "response": response }));
    wire::send_events(stream, &events)
}
