//! The Messages API on the wire: one HTTP request for each connection, and server-sent events.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde_json::{Value, json};

use super::reply::Block;
use super::request::Request;

pub(super) const INPUT_TOKENS: u64 = 1200;
pub(super) const OUTPUT_TOKENS: u64 = 80;

pub(super) fn receive(stream: &TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let target = head.first().and_then(|line| line.split([' ', '?']).nth(1));
    let path = target.ok_or(io::ErrorKind::UnexpectedEof)?.to_owned();
    let length = head.iter().find_map(|line| {
        line.to_ascii_lowercase().strip_prefix("content-length:")?.trim().parse().ok()
    });
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    Ok(Request::new(path, serde_json::from_slice(&body).unwrap_or_default()))
}

pub(super) fn send_json(
    stream: &TcpStream,
    status: u16,
    headers: &[(String, String)],
    body: &str,
) -> io::Result<()> {
    let headers: String =
        headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    send(stream, status, &format!("content-type: application/json\r\n{headers}"), body)
}

fn send(mut stream: &TcpStream, status: u16, headers: &str, body: &str) -> io::Result<()> {
    let length = body.len();
    let head =
        format!("HTTP/1.1 {status} Scripted\r\nconnection: close\r\ncontent-length: {length}");
    stream.write_all(format!("{head}\r\n{headers}\r\n{body}").as_bytes())
}

pub(super) fn send_message(
    stream: &TcpStream,
    request: &Request,
    blocks: &[Block],
) -> io::Result<()> {
    let calls = blocks.iter().any(|block| matches!(block, Block::Call { .. }));
    let stop_reason = if calls { "tool_use" } else { "end_turn" };
    let content: Vec<Value> = blocks.iter().map(content).collect();
    let mut message = json!({
        "id": fresh_id("msg"), "type": "message", "role": "assistant", "model": request.model(),
        "content": [], "stop_reason": null, "stop_sequence": null,
        "usage": {
            "input_tokens": INPUT_TOKENS, "output_tokens": 1,
            "cache_creation_input_tokens": 0, "cache_read_input_tokens": 0,
        },
    });
    if request.body["stream"] != true {
        message["content"] = content.into();
        message["stop_reason"] = stop_reason.into();
        message["usage"]["output_tokens"] = OUTPUT_TOKENS.into();
        return send_json(stream, 200, &[], &message.to_string());
    }
    let mut events = vec![json!({ "type": "message_start", "message": message })];
    events.extend(content.into_iter().enumerate().flat_map(block_events));
    events.push(json!({
        "type": "message_delta",
        "delta": { "stop_reason": stop_reason, "stop_sequence": null },
        "usage": { "output_tokens": OUTPUT_TOKENS },
    }));
    events.push(json!({ "type": "message_stop" }));
    send_events(stream, &events)
}

pub(super) fn send_events(stream: &TcpStream, events: &[Value]) -> io::Result<()> {
    let frame = |event: &Value| {
        format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default())
    };
    let body: String = events.iter().map(frame).collect();
    send(stream, 200, "content-type: text/event-stream\r\n", &body)
}

fn content(block: &Block) -> Value {
    match block {
        Block::Text(text) => json!({ "type": "text", "text": text }),
        Block::Call { name, input } => {
            json!({ "type": "tool_use", "id": fresh_id("toolu"), "name": name, "input": input })
        }
    }
}

fn block_events((index, mut block): (usize, Value)) -> [Value; 3] {
    let delta = if block["type"] == "text" {
        json!({ "type": "text_delta", "text": std::mem::replace(&mut block["text"], json!("")) })
    } else {
        let input = std::mem::replace(&mut block["input"], json!({}));
        json!({ "type": "input_json_delta", "partial_json": input.to_string() })
    };
    [
        json!({ "type": "content_block_start", "index": index, "content_block": block }),
        json!({ "type": "content_block_delta", "index": index, "delta": delta }),
        json!({ "type": "content_block_stop", "index": index }),
    ]
}

pub(super) fn fresh_id(prefix: &str) -> String {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    format!("{prefix}_{:024}", NEXT.fetch_add(1, Relaxed))
}
