//! Codex on a scripted model: its settings, and the Responses API as far as the story needs it.

use std::path::Path;
use std::{fs, io};

use baton_core::launch::Environment;
use serde_json::{Value, json};
use uuid::Uuid;

use super::files::Files;
use super::versions;
use crate::self_test::{HttpResponse, MODEL_NAME, Reply, SelfTest, Turn};

/// An administrator's settings, which beat the person's.
const MANAGED: [&str; 2] = ["/etc/codex/managed_config.toml", "/etc/codex/requirements.toml"];

pub struct CodexSelfTest;

impl SelfTest for CodexSelfTest {
    fn is_tested(&self, version: &str) -> bool {
        version == versions::TESTED
    }

    fn how_to_get_tested_version(&self) -> String {
        format!("`{}`", versions::install_command())
    }

    fn obstacle(&self) -> Option<String> {
        let fixes_provider =
            |file: &&str| fs::read_to_string(file).is_ok_and(|it| it.contains("model_provider"));
        let file = MANAGED.into_iter().find(fixes_provider)?;
        Some(format!("{file} sets Codex's model provider"))
    }

    fn configure(
        &self,
        home: &Path,
        project: &Path,
        model_url: &str,
        env: &mut Environment,
    ) -> io::Result<()> {
        let (url, project) = (json!(format!("{model_url}/v1")), json!(project.to_string_lossy()));
        let config = format!(
            r#"model = "{MODEL_NAME}"
model_provider = "scripted"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
model_providers.scripted = {{ name = "Scripted", base_url = {url}, wire_api = "responses" }}

[projects.{project}]
trust_level = "trusted"
"#
        );
        let folder = Files::of(env, home).folder;
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("config.toml"), config)
    }

    fn respond(&self, path: &str, body: &[u8], script: &dyn Fn(&Turn) -> Reply) -> HttpResponse {
        if path != "/v1/responses" {
            return HttpResponse {
                status: 404,
                content_type: "application/json",
                body: "{}".into(),
            };
        }
        let request: Value = serde_json::from_slice(body).unwrap_or_default();
        let input = request["input"].as_array().into_iter().flatten();
        let results = input.filter(|item| item["type"] == "function_call_output").count();
        let id = Uuid::new_v4().simple().to_string();
        // A model that Codex does not know calls its tools directly.
        let item = match script(&Turn { text: request["input"].to_string(), results }) {
            Reply::Say(text) => {
                let content = json!([{ "type": "output_text", "text": text }]);
                json!({ "type": "message", "role": "assistant", "content": content })
            }
            Reply::Shell(line) => json!({
                "type": "function_call",
                "call_id": id,
                "name": "exec_command",
                "arguments": json!({ "cmd": line, "yield_time_ms": 30_000 }).to_string(),
            }),
        };
        let usage = json!({ "input_tokens": 1, "output_tokens": 1, "total_tokens": 2 });
        let events = [
            json!({ "type": "response.output_item.done", "item": item }),
            json!({ "type": "response.completed", "response": { "id": id, "usage": usage } }),
        ];
        let body = events.map(|event| format!("data: {event}\n\n")).concat();
        HttpResponse { status: 200, content_type: "text/event-stream", body }
    }
}
