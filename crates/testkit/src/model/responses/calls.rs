//! A scripted reply as the item that a Codex model would send.

use serde_json::{Value, json};

use super::history::{AWAITED, Unfinished, WAIT};
use crate::model::reply::Block;
use crate::model::request::Request;
use crate::model::wire::fresh_id;

/// The longest that Codex waits for a command before it reports it as still running.
const YIELD_MS: u64 = 30_000;

pub(super) fn item(request: &Request, block: &Block) -> Value {
    let (name, input) = match block {
        Block::Text(text) => {
            let content = [json!({ "type": "output_text", "text": text })];
            return json!({ "type": "message", "role": "assistant", "content": content });
        }
        Block::Call { name, input } => (name.as_str(), input),
    };
    let field = |name: &str| input[name].as_str().unwrap_or_default();
    let path = field("file_path");
    match name {
        "Bash" => command(request, field("command")),
        "Read" => command(request, &format!("cat '{}'", path.replace('\'', r"'\''"))),
        "Write" => patch(request, &format!("Add File: {path}\n{}", marked('+', field("content")))),
        "Edit" => {
            let (old, new) = (marked('-', field("old_string")), marked('+', field("new_string")));
            patch(request, &format!("Update File: {path}\n@@\n{old}{new}"))
        }
        "apply_patch" => call(request, AWAITED, name, input),
        _ if name.starts_with("mcp__") => call(request, AWAITED, name, input),
        _ => call(request, "call", name, input),
    }
}

pub(super) fn wait(call: &Unfinished) -> Value {
    match call {
        Unfinished::Script(cell) => {
            direct(WAIT, "wait", &json!({ "cell_id": cell, "yield_time_ms": YIELD_MS }))
        }
        Unfinished::Command(id) => {
            direct(WAIT, "write_stdin", &json!({ "session_id": id, "yield_time_ms": YIELD_MS }))
        }
    }
}

fn command(request: &Request, line: &str) -> Value {
    let input = json!({ "cmd": line, "yield_time_ms": YIELD_MS });
    if !is_code_mode(request) {
        return direct(AWAITED, "exec_command", &input);
    }
    // It prints what a direct call would.
    let script = format!(
        "let step = await tools.exec_command({input}), output = step.output;
         while (step.session_id !== undefined) {{
           step = await tools.write_stdin({{ session_id: step.session_id, yield_time_ms: {YIELD_MS} }});
           output += step.output;
         }}
         text(`Process exited with code ${{step.exit_code}}\\nOutput:\\n${{output}}`);"
    );
    direct(AWAITED, "exec", &script.into())
}

fn patch(request: &Request, change: &str) -> Value {
    let patch = format!("*** Begin Patch\n*** {change}*** End Patch\n");
    call(request, AWAITED, "apply_patch", &patch.into())
}

fn marked(mark: char, text: &str) -> String {
    text.lines().flat_map(|line| [mark.to_string(), format!("{line}\n")]).collect()
}

fn is_code_mode(request: &Request) -> bool {
    request.tool("exec").is_some()
}

/// In code mode, a tool that the model is not offered is called from JavaScript.
fn call(request: &Request, id_prefix: &str, name: &str, input: &Value) -> Value {
    if is_code_mode(request) && request.tool(name).is_none() {
        direct(id_prefix, "exec", &format!("text(await tools.{name}({input}));").into())
    } else {
        direct(id_prefix, name, input)
    }
}

fn direct(id_prefix: &str, name: &str, input: &Value) -> Value {
    let mut item = match input {
        Value::String(text) => json!({ "type": "custom_tool_call", "name": name, "input": text }),
        _ => json!({ "type": "function_call", "name": name, "arguments": input.to_string() }),
    };
    item["call_id"] = fresh_id(id_prefix).into();
    if let Some((namespace, name)) = name.rsplit_once("__") {
        (item["namespace"], item["name"]) = (namespace.into(), name.into());
    }
    item
}
