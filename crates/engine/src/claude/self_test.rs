//! Claude Code on a scripted model: its settings, and the Messages API as far as the story needs it.

use std::path::Path;
use std::{fs, io};

use baton_core::launch::Environment;
use serde_json::{Value, json};
use uuid::Uuid;

use super::files::Files;
use super::{managed, versions};
use crate::self_test::{HttpResponse, MODEL_NAME, Reply, SelfTest, Turn};

/// The engine remembers an approved key by its last 20 characters, so this has no more.
const API_KEY: &str = "baton-self-test-key";

pub struct ClaudeSelfTest;

impl SelfTest for ClaudeSelfTest {
    fn is_tested(&self, version: &str) -> bool {
        versions::TESTED.contains(&version)
    }

    fn how_to_get_tested_version(&self) -> String {
        let [.., newest] = versions::TESTED;
        format!("`claude install {newest}` or `{}`", versions::install_command(Some(newest)))
    }

    fn obstacle(&self) -> Option<String> {
        managed::machine_files().iter().find_map(|file| managed::fixes_provider(file))
    }

    fn configure(
        &self,
        home: &Path,
        project: &Path,
        model_url: &str,
        env: &mut Environment,
    ) -> io::Result<()> {
        for (name, value) in [
            ("ANTHROPIC_API_KEY", API_KEY),
            ("ANTHROPIC_BASE_URL", model_url),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ("CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "1"),
            ("CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION", "false"),
            ("CLAUDE_CODE_MAX_RETRIES", "1"),
            ("DISABLE_AUTOUPDATER", "1"),
        ] {
            env.set(name, value);
        }
        let files = Files::of(env, home);
        let state = json!({
            "hasCompletedOnboarding": true,
            "customApiKeyResponses": { "approved": [API_KEY], "rejected": [] },
            "projects": { project.to_string_lossy(): { "hasTrustDialogAccepted": true } },
        });
        let settings = json!({ "permissions": { "allow": ["Bash"] } });
        fs::create_dir_all(&files.folder)?;
        fs::write(&files.state, state.to_string())?;
        fs::write(files.folder.join("settings.json"), settings.to_string())
    }

    fn respond(&self, path: &str, body: &[u8], script: &dyn Fn(&Turn) -> Reply) -> HttpResponse {
        let request: Value = serde_json::from_slice(body).unwrap_or_default();
        match path {
            "/v1/messages" => {
                // A request without tools is for a title or the like.
                let reply = match items(&request["tools"]) {
                    [] => Reply::Say("A self-test.".into()),
                    _ => script(&turn(&request["messages"])),
                };
                message(reply, request["stream"] == true)
            }
            "/v1/messages/count_tokens" => json_response(200, &json!({ "input_tokens": 1 })),
            _ => {
                let error = json!({ "type": "not_found_error", "message": "no such route" });
                json_response(404, &json!({ "type": "error", "error": error }))
            }
        }
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn turn(messages: &Value) -> Turn {
    let blocks = items(messages).iter().flat_map(|message| items(&message["content"]));
    let results = blocks.filter(|block| block["type"] == "tool_result").count();
    Turn { text: messages.to_string(), results }
}

fn json_response(status: u16, body: &Value) -> HttpResponse {
    HttpResponse { status, content_type: "application/json", body: body.to_string() }
}

fn message(reply: Reply, is_streamed: bool) -> HttpResponse {
    let id = Uuid::new_v4().simple();
    // A stream opens its block empty, and sends the one field that is filled in as a delta.
    let (block, (field, empty), delta, stop_reason) = match reply {
        Reply::Say(text) => (
            json!({ "type": "text", "text": text }),
            ("text", json!("")),
            json!({ "type": "text_delta", "text": text }),
            "end_turn",
        ),
        Reply::Shell(line) => {
            let (id, input) = (format!("toolu_{id}"), json!({ "command": line }));
            (
                json!({ "type": "tool_use", "id": id, "name": "Bash", "input": input }),
                ("input", json!({})),
                json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
                "tool_use",
            )
        }
    };
    let usage = json!({ "input_tokens": 1, "output_tokens": 1 });
    let message = |content: &[&Value], stop_reason: Option<&str>| {
        json!({
            "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": MODEL_NAME,
            "content": content, "stop_reason": stop_reason, "stop_sequence": null, "usage": usage,
        })
    };
    if !is_streamed {
        return json_response(200, &message(&[&block], Some(stop_reason)));
    }
    let mut opened = block;
    opened[field] = empty;
    let events = [
        json!({ "type": "message_start", "message": message(&[], None) }),
        json!({ "type": "content_block_start", "index": 0, "content_block": opened }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop_reason }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ];
    let frame = |event: Value| {
        format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default())
    };
    HttpResponse {
        status: 200,
        content_type: "text/event-stream",
        body: events.map(frame).concat(),
    }
}
