//! memprove in a Codex that a person runs alone. All of it goes in the project's `.codex/`.
//! Codex reads that only once the person trusts it, which is left to them.

mod checks;
mod hooks;
mod paths;
mod rules;
mod server;

use std::path::PathBuf;

use baton_core::failure::{Context, Failure};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use self::hooks::Hooks;
use self::rules::Rules;
use self::server::Server;
use super::versions;
use crate::check::{Check, Finding, Outcome, good};
use crate::setup::edit::{self, Desired, Edit};
use crate::setup::exclude::Exclude;
use crate::setup::{
    Changed, HookInput, Identity, Installed, Integration, Program, SetupTarget, git,
};

const CLIENT: &str = "codex";

pub struct CodexIntegration;

impl Integration for CodexIntegration {
    fn install(&self, target: &SetupTarget, allow_tools: bool) -> Result<Installed, Failure> {
        let (mut private, mut notes) = (Vec::new(), Vec::new());
        // A file that the team shares can't name a path of this machine.
        let mut program = |name: &str| {
            let path = target.project.root.join(name);
            if git::is_tracked(target, &path)? {
                notes.push(format!("Git tracks {name}, so it runs the `memprove` on PATH."));
                return Program::new("memprove".into());
            }
            private.push(path);
            Ok(target.program.clone())
        };
        let server = Server { target, program: program(paths::CONFIG)?, allow_tools };
        let hooks = Hooks { target, program: program(paths::HOOKS)? };
        let rules = allow_tools.then(|| program(paths::RULES)).transpose()?;
        let rules = rules.map(|program| Rules { target, program });
        let exclude = Exclude::of(target, &private).map(|exclude| exclude.for_client(CLIENT));

        // Hidden from git before they exist.
        let mut edits: Vec<&dyn Edit> = exclude.iter().map(|edit| edit as _).collect();
        edits.extend([&server as &dyn Edit, &hooks]);
        edits.extend(rules.iter().map(|edit| edit as &dyn Edit));
        let changed = edit::apply(target, &edits, Desired::Installed)?;
        if allow_tools {
            notes.push(
                "Allowed: the tools, and `memprove` in the shell. Note that `memprove run` lets \
                 the agent run any command without asking, outside Codex's sandbox."
                    .into(),
            );
        }
        notes.push(
            "Codex uses none of this until you trust it: start `codex` here, trust the folder if \
             it asks, and trust memprove's two hooks when it offers a review, or under /hooks."
                .into(),
        );
        Ok(Installed { changed, notes })
    }

    fn uninstall(&self, target: &SetupTarget) -> Result<Vec<Changed>, Failure> {
        let program = || target.program.clone();
        let rules = Rules { target, program: program() };
        let hooks = Hooks { target, program: program() };
        let server = Server { target, program: program(), allow_tools: false };
        let exclude = Exclude::of(target, &[]).map(|exclude| exclude.for_client(CLIENT));

        let mut edits: Vec<&dyn Edit> = Vec::new();
        for (edit, name) in
            [(&rules as &dyn Edit, paths::RULES), (&hooks, paths::HOOKS), (&server, paths::CONFIG)]
        {
            // An entry in the team's file is the team's, unless it is on record that we put it there.
            if edit::has_receipt(target, edit)
                || !git::is_tracked(target, &target.project.root.join(name))?
            {
                edits.push(edit);
            }
        }
        edits.extend(exclude.iter().map(|edit| edit as &dyn Edit));
        edit::apply(target, &edits, Desired::Uninstalled)
    }

    fn is_set_up(&self, target: &SetupTarget) -> bool {
        [paths::hooks(target), paths::config(target), paths::rules(target)]
            .iter()
            .any(|path| std::fs::read_to_string(path).is_ok_and(|text| text.contains(server::NAME)))
    }

    fn manual_config(&self, program: &Program) -> (Value, &'static str) {
        let config = json!({ "mcp_servers": { server::NAME: server::entry(program, true) } });
        let note = "This goes in .codex/config.toml, or in your own config.toml.\n\
             `memprove hook install --client codex --allow-tools` writes it, the hooks, and a rule \
             that lets `memprove run` write the ledger from Codex's sandbox.";
        (config, note)
    }

    fn manual_config_text(&self, program: &Program) -> Option<String> {
        Some(server::as_toml(program))
    }

    fn check_program(&self, target: &SetupTarget) -> Outcome {
        let found = versions::find_program(&target.env);
        match found.and_then(|program| versions::check(&program, &target.env)) {
            Ok(version) => good(format!("Codex {version} is on PATH")),
            Err(failure) => Ok(Finding::Warning(failure)),
        }
    }

    fn check_settings(&self, target: &SetupTarget) -> Vec<Check> {
        checks::all(target)
    }

    fn parse_hook(&self, input: &[u8]) -> Result<HookInput, Failure> {
        #[derive(Deserialize)]
        struct Input {
            session_id: Option<String>,
            cwd: Option<PathBuf>,
        }
        let Input { session_id, cwd } =
            serde_json::from_slice(input).context("the hook's input is not Codex's JSON")?;
        // Codex keeps a conversation open when the person starts another.
        Ok(HookInput { conversation: session_id, cwd, switches_conversation: false })
    }

    /// One Codex process may serve several terminals, so it does not identify a client.
    fn identify(&self, variable: fn(&str) -> Option<String>, is_mcp_server: bool) -> Identity {
        let conversation = variable("CODEX_SESSION_ID").or_else(|| variable("CODEX_THREAD_ID"));
        // Codex tells its servers with each call; one in their environment is an outer client's.
        Identity { conversation: conversation.filter(|_| !is_mcp_server), pid: None }
    }

    fn conversation_of_call(&self, meta: &Map<String, Value>) -> Option<String> {
        let thread = meta.get("threadId")?;
        meta.get("sessionId").unwrap_or(thread).as_str().map(str::to_owned)
    }

    fn tool_meta(&self) -> Map<String, Value> {
        Map::new()
    }
}
