//! Asking Codex which settings and hooks it would have in a folder. No conversation starts, no
//! hook or MCP server runs, and no model is asked.

use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use baton_core::failure::{Context, Failure};
use baton_core::launch::Environment;
use baton_core::text;
use baton_process::Limit;
use serde_json::{Value, json};

const TIMEOUT: Duration = Duration::from_secs(60);
const FAILED: &str = "Codex did not report its settings";

pub struct Survey {
    /// The settings of all its files and flags, merged. One that none of them has is null.
    pub config: Value,
    /// The result of `hooks/list`.
    pub listing: Value,
}

impl Survey {
    pub fn take(
        program: &Path,
        flags: &[String],
        folder: &Path,
        env: &Environment,
        limit: &Limit,
    ) -> Result<Self, Failure> {
        let mut stderr = tempfile::tempfile().context(FAILED)?;
        let mut command = Command::new(program);
        command.arg("app-server").args(flags).env_clear().envs(&env.0).current_dir(folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        command.stderr(stderr.try_clone().context(FAILED)?);
        let (finished, answers) = baton_process::run(command, &limit.at_most(TIMEOUT), |child| {
            ask(child.stdin.take()?, child.stdout.take()?, &folder.to_string_lossy())
        })
        .context(FAILED)?;
        let cause = match (answers, finished.stopped) {
            (Some(Ok(survey)), _) => return Ok(survey),
            (Some(Err(said)), _) => said,
            (None, Some(why)) => why.to_string(),
            (None, None) => {
                let mut said = String::new();
                let _ = stderr.rewind().and_then(|()| stderr.read_to_string(&mut said));
                said.find("Error:").map_or(&*said, |start| &said[start..]).trim().to_owned()
            }
        };
        Err(Failure::new(format!("{FAILED}: {}", text::gist(&cause, 500)))
            .hint("run `codex` there, and correct what it complains of"))
    }

    pub fn hooks(&self) -> &[Value] {
        self.listing["data"][0]["hooks"].as_array().map_or(&[], Vec::as_slice)
    }

    /// Whether the person trusts the checkout at `root`. `None` if they have not been asked.
    pub fn trusts(&self, root: &Path) -> Option<bool> {
        let level = &self.config["projects"][&*root.to_string_lossy()]["trust_level"];
        level.as_str().map(|level| level == "trusted")
    }
}

/// `None` if Codex ends first. It ends by itself once `input` is dropped.
fn ask(mut input: impl Write, output: impl Read, folder: &str) -> Option<Result<Survey, String>> {
    let mut lines = BufReader::new(output).lines().map_while(Result::ok);
    let client = json!({ "name": "baton", "version": env!("CARGO_PKG_VERSION") });
    let mut results = Vec::new();
    for (method, params) in [
        ("initialize", json!({ "clientInfo": client })),
        ("config/read", json!({ "cwd": folder })),
        ("hooks/list", json!({ "cwds": [folder] })),
    ] {
        writeln!(input, "{}", json!({ "id": method, "method": method, "params": params })).ok()?;
        let mut messages = lines.by_ref().filter_map(|line| line.parse::<Value>().ok());
        let mut answer = messages.find(|message| message["id"] == method)?;
        if let Some(said) = answer["error"]["message"].as_str() {
            return Some(Err(said.to_owned()));
        }
        if results.is_empty() {
            writeln!(input, "{}", json!({ "method": "initialized" })).ok()?;
        }
        results.push(answer["result"].take());
    }
    let listing = results.pop()?;
    Some(Ok(Survey { config: results.pop()?["config"].take(), listing }))
}
