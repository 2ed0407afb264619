//! A request of Codex's, in the shape of the Messages API.

use serde_json::{Value, json};

/// Starts the id of a call whose end the model waits for, outside its script.
pub(super) const AWAITED: &str = "awaited";
/// Starts the id of a call with which it does so.
pub(super) const WAIT: &str = "wait";

/// How the result of a call that failed starts. Codex has no flag for it.
const FAILURES: [&str; 9] = [
    "Script failed",
    "Command blocked by",
    "Tool call blocked by",
    "apply_patch verification failed",
    "exec_command failed",
    "exec command rejected",
    "patch rejected",
    "unsupported call",
    "aborted",
];

pub(in crate::model) enum Unfinished {
    Script(String),
    Command(u64),
}

/// The awaited calls that Codex has reported as still running since the model last spoke.
pub(in crate::model) fn unfinished(body: &Value) -> Vec<Unfinished> {
    let newest = items(&body["input"]).iter().rev().take_while(|item| !is_from_model(item));
    newest.filter_map(still_running).collect()
}

/// Developer messages count as the user's, as the text of Claude Code's hooks does, and also as
/// the system prompt. The waits for a call are left out.
pub(in crate::model) fn as_messages(body: &Value) -> Value {
    let (mut system, mut messages, mut tools) = (Vec::new(), Vec::new(), Vec::new());
    add_tools(&mut tools, "", &body["tools"]);
    for item in items(&body["input"]) {
        let kind = item["type"].as_str().unwrap_or("message");
        let (role, block) = if kind == "additional_tools" {
            add_tools(&mut tools, "", &item["tools"]);
            continue;
        } else if kind.ends_with("_call_output") && still_running(item).is_none() {
            ("user", result(&text(&item["output"])))
        } else if kind.ends_with("_call") && !has_id(item, WAIT) {
            let arguments = serde_json::from_str(item["arguments"].as_str().unwrap_or_default());
            let input = arguments.unwrap_or_else(|_| item["input"].clone());
            let name = qualified(item["namespace"].as_str().unwrap_or_default(), item);
            ("assistant", json!({ "type": "tool_use", "name": name, "input": input }))
        } else if kind.ends_with("message") {
            let block = json!({ "type": "text", "text": text(&item["content"]) });
            if item["role"] == "developer" {
                system.push(block.clone());
            }
            (if is_from_model(item) { "assistant" } else { "user" }, block)
        } else {
            continue;
        };
        messages.push(json!({ "role": role, "content": [block] }));
    }
    json!({ "system": system, "messages": messages, "tools": tools })
}

fn add_tools(tools: &mut Vec<Value>, namespace: &str, offered: &Value) {
    for tool in items(offered) {
        if tool["type"] == "namespace" {
            add_tools(tools, tool["name"].as_str().unwrap_or_default(), &tool["tools"]);
        } else {
            let name = qualified(namespace, tool);
            tools.push(json!({ "name": name, "description": tool["description"] }));
        }
    }
}

fn qualified(namespace: &str, tool: &Value) -> String {
    let name = tool["name"].as_str().or(tool["type"].as_str()).unwrap_or_default();
    match namespace {
        "" | "functions" => name.to_owned(),
        _ => format!("{namespace}__{name}"),
    }
}

/// What a call gave, without the headers that Codex puts before it.
fn result(output: &str) -> Value {
    let mut is_error = FAILURES.iter().any(|start| output.starts_with(start));
    let mut rest = output;
    for start in ["Script ", "Chunk ID", "Process exited", "Exit code", "Wall time"] {
        if rest.starts_with(start)
            && let Some((head, body)) = rest.split_once("\nOutput:")
        {
            let code = after(head, "Process exited with code ").or(after(head, "Exit code: "));
            is_error |= code.is_some_and(|code| code != "0");
            rest = body.trim_start_matches('\n');
        }
    }
    let content = rest.strip_prefix("Script error:\n").unwrap_or(rest).trim_end();
    json!({ "type": "tool_result", "content": content, "is_error": is_error })
}

fn still_running(item: &Value) -> Option<Unfinished> {
    if !has_id(item, AWAITED) && !has_id(item, WAIT) {
        return None;
    }
    let output = text(&item["output"]);
    let head = output.split("\nOutput:").next()?;
    match after(head, "Script running with cell ID ") {
        Some(cell) => Some(Unfinished::Script(cell.to_owned())),
        None => {
            after(head, "Process running with session ID ")?.parse().ok().map(Unfinished::Command)
        }
    }
}

/// The rest of the line that starts with `label`.
fn after<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix(label))
}

fn has_id(item: &Value, prefix: &str) -> bool {
    item["call_id"].as_str().is_some_and(|id| id.starts_with(prefix))
}

fn is_from_model(item: &Value) -> bool {
    item["role"] == "assistant" || item["type"].as_str().is_some_and(|kind| kind.ends_with("_call"))
}

fn text(content: &Value) -> String {
    // What a model gives a subagent counts as encrypted.
    let parts = items(content).iter().map(|part| (&part["text"], &part["encrypted_content"]));
    let parts = parts.filter_map(|(text, encrypted)| text.as_str().or(encrypted.as_str()));
    content.as_str().map_or_else(|| parts.collect::<Vec<_>>().join("\n"), str::to_owned)
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
