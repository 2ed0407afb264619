//! What the client sent to the model, as plain text.

use std::sync::Arc;

use serde_json::Value;

use super::responses::history;

const RESPONSES: &str = "/v1/responses";

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    pub body: Arc<Value>,
    /// The body in the shape of the Messages API, whichever client sent it.
    conversation: Arc<Value>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolCall {
    pub name: String,
    pub input: Value,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolResult {
    pub text: String,
    /// Codex does not tell its model that an MCP tool failed.
    pub is_error: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tool {
    pub name: String,
    pub description: String,
}

impl Request {
    pub(super) fn new(path: String, body: Value) -> Self {
        let body = Arc::new(body);
        let conversation =
            if path == RESPONSES { Arc::new(history::as_messages(&body)) } else { body.clone() };
        Self { path, body, conversation }
    }

    pub fn is_codex(&self) -> bool {
        self.path == RESPONSES
    }

    /// Codex says that a call is still running. The model waits on, and takes no reply for it.
    pub fn is_waiting(&self) -> bool {
        self.is_codex() && !history::unfinished(&self.body).is_empty()
    }

    /// The system prompt and every message, with tool calls and results. Tool descriptions are apart.
    pub fn text(&self) -> String {
        // Codex's system prompt is among its messages.
        let system = if self.is_codex() { String::new() } else { self.system() };
        format!("{system}\n{}", said(self.messages()))
    }

    pub fn contains(&self, text: &str) -> bool {
        self.text().contains(text)
    }

    pub fn system(&self) -> String {
        flatten(&self.conversation["system"])
    }

    /// All that came before the model first spoke: the prompt, and what hooks added to it.
    pub fn first_user_text(&self) -> String {
        said(self.messages().split(is_assistant).next().unwrap_or_default())
    }

    /// All that came since the model last spoke, tool results included.
    pub fn newest_user_text(&self) -> String {
        said(self.messages().rsplit(is_assistant).next().unwrap_or_default())
    }

    /// Those of the whole conversation, oldest first.
    pub fn tool_calls(&self) -> Vec<ToolCall> {
        self.blocks("tool_use")
            .map(|block| ToolCall { name: flatten(&block["name"]), input: block["input"].clone() })
            .collect()
    }

    /// Those of the whole conversation, oldest first.
    pub fn tool_results(&self) -> Vec<ToolResult> {
        self.blocks("tool_result")
            .map(|block| ToolResult {
                text: flatten(&block["content"]),
                is_error: block["is_error"] == true,
            })
            .collect()
    }

    #[track_caller]
    pub fn last_tool_result(&self) -> ToolResult {
        self.tool_results().pop().expect("the request holds a tool result")
    }

    pub fn tools(&self) -> Vec<Tool> {
        let tool = |tool: &Value| Tool {
            name: flatten(&tool["name"]),
            description: flatten(&tool["description"]),
        };
        items(&self.conversation["tools"]).iter().map(tool).collect()
    }

    pub fn tool(&self, name: &str) -> Option<Tool> {
        self.tools().into_iter().find(|tool| tool.name == name)
    }

    pub fn model(&self) -> String {
        flatten(&self.body["model"])
    }

    /// A request for a summary to replace the conversation. It carries the tools, as a turn does.
    pub fn is_compaction(&self) -> bool {
        let newest = self.newest_user_text();
        newest.contains("Your task is to create a detailed summary of")
            || newest.contains("You are performing a CONTEXT CHECKPOINT COMPACTION")
    }

    /// A turn of an agent, as against a title, a token count, a summary or another side request.
    pub fn is_turn(&self) -> bool {
        (self.path == "/v1/messages" || self.is_codex() && !self.is_waiting())
            && !items(&self.conversation["tools"]).is_empty()
            && !self.is_compaction()
    }

    fn blocks(&self, kind: &str) -> impl Iterator<Item = &Value> {
        let blocks = self.messages().iter().flat_map(|message| items(&message["content"]));
        blocks.filter(move |block| block["type"] == kind)
    }

    fn messages(&self) -> &[Value] {
        items(&self.conversation["messages"])
    }
}

fn is_assistant(message: &Value) -> bool {
    message["role"] == "assistant"
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn said(messages: &[Value]) -> String {
    lines(messages.iter().map(|message| &message["content"]))
}

fn lines<'a>(values: impl Iterator<Item = &'a Value>) -> String {
    values.map(flatten).collect::<Vec<_>>().join("\n")
}

fn flatten(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(values) => lines(values.iter()),
        Value::Object(fields) => match value["type"].as_str() {
            Some("text") => flatten(&value["text"]),
            Some("tool_result") => flatten(&value["content"]),
            Some("tool_use") => lines([&value["name"], &value["input"]].into_iter()),
            _ => lines(fields.values()),
        },
        other => other.to_string(),
    }
}
