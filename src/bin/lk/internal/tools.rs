//! `lk __tools`: the MCP server `loopkeep`, which every run's agent is given.

use std::process::ExitCode;

use baton::mcp::{Effect, Server};
use baton_core::failure::Failure;
use baton_core::run::wire::RunTool;
use baton_keeper::agent::Request;
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
struct EmitOutput {
    #[schemars(schema_with = "any_json")]
    output: serde_json::Value,
    title: Option<String>,
}

/// Names each type, since Codex fills in what a schema leaves open: an array's items become strings.
fn any_json(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    let types = ["string", "object", "array", "number", "boolean", "null"];
    schemars::json_schema!({ "type": types, "items": { "type": types } })
}

#[derive(Deserialize, JsonSchema)]
struct AskHuman {
    question: String,
    options: Option<Vec<String>>,
}

#[derive(Deserialize, JsonSchema)]
struct NotifyHuman {
    message: String,
}

#[derive(Deserialize, JsonSchema)]
struct EndRun {}

pub fn run() -> Result<ExitCode, Failure> {
    let ask = |tool| super::ask_keeper(&Request::Tool(tool));
    Server::new("loopkeep", "")
        .brief(true)
        .tool(
            "emit_output",
            Effect::Writes,
            "Records the run's result: Markdown, or JSON if the prompt asks for it. `title` names \
             your change. A later call replaces it.",
            move |EmitOutput { output, title }| ask(RunTool::EmitOutput { output, title }),
        )
        .tool(
            "ask_human",
            Effect::Waits,
            "Asks the person for a decision that only they can make, and waits.",
            move |AskHuman { question, options }| {
                ask(RunTool::AskHuman { question, options: options.unwrap_or_default() })
            },
        )
        .tool(
            "notify_human",
            Effect::Writes,
            "Leaves the person a note, without waiting.",
            move |NotifyHuman { message }| ask(RunTool::NotifyHuman { message }),
        )
        .tool(
            "end_run",
            Effect::Writes,
            "Ends an attended run after your next message. Only when the person asks.",
            move |EndRun {}| ask(RunTool::EndRun),
        )
        .run()?;
    Ok(ExitCode::SUCCESS)
}
