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
    /// The result, as text or Markdown, or as any JSON value if the prompt asks for one.
    #[schemars(schema_with = "any_json")]
    output: serde_json::Value,
    /// One line that names your change, as the title of its pull request.
    title: Option<String>,
}

/// Names each type, since Codex fills in what a schema leaves open: an array's items become strings.
fn any_json(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    let types = ["string", "object", "array", "number", "boolean", "null"];
    schemars::json_schema!({ "type": types, "items": { "type": types } })
}

#[derive(Deserialize, JsonSchema)]
struct AskHuman {
    /// The question, with what the person needs to know to answer it.
    question: String,
    /// Answers to suggest. The person may give another.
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
    Server::new("loopkeep", "Reaches the person who runs this supervised run.")
        .tool(
            "emit_output",
            Effect::Writes,
            "Records this run's deliverable: what the person reads when the run is over. A later \
             call replaces it. It does not end the run.",
            move |EmitOutput { output, title }| ask(RunTool::EmitOutput { output, title }),
        )
        .tool(
            "ask_human",
            Effect::Waits,
            "Puts a question in the person's inbox and waits for the answer, which may take hours. \
             It is for a decision that only they can make.",
            move |AskHuman { question, options }| {
                ask(RunTool::AskHuman { question, options: options.unwrap_or_default() })
            },
        )
        .tool(
            "notify_human",
            Effect::Writes,
            "Leaves a note in the person's inbox, and returns at once.",
            move |NotifyHuman { message }| ask(RunTool::NotifyHuman { message }),
        )
        .tool(
            "end_run",
            Effect::Writes,
            "Completes an attended run and closes this conversation after your next message. Call \
             it only when the person asks you to end or finish the run: never on your own, and \
             never because you think that the task is done.",
            move |EndRun {}| ask(RunTool::EndRun),
        )
        .run()?;
    Ok(ExitCode::SUCCESS)
}
