//! memprove in a Claude Code that a person runs alone.
//!
//! The hooks and allow rules go in the main checkout's `.claude/settings.local.json`, which every
//! worktree of the project reads. The server goes in `.mcp.json`, or in Claude Code's own config.

mod checks;
mod layers;
mod paths;
mod sandbox_check;
mod server;
mod settings;

use std::path::PathBuf;

use baton_core::failure::{Context, Failure};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use self::layers::Layers;
use self::server::{Scope, Server};
use self::settings::{Settings, allow_rules};
use crate::check::{Check, Outcome, good, warn};
use crate::setup::edit::{self, Desired, Edit};
use crate::setup::exclude::Exclude;
use crate::setup::{
    Changed, HookInput, Identity, Installed, Integration, Program, SetupTarget, git,
};

pub struct ClaudeIntegration;

impl Integration for ClaudeIntegration {
    fn install(&self, target: &SetupTarget, allow_tools: bool) -> Result<Installed, Failure> {
        settings::require_untracked(target)?;
        let scope = choose_scope(target)?;
        let settings = Settings { target, allow_tools, approve_server: scope == Scope::Project };
        let server = Server { target, scope };
        let mut private = vec![paths::local_settings(target)];
        private.extend((scope == Scope::Project).then(|| paths::mcp_json(target)));
        let exclude = Exclude::of(target, &private);

        // Hidden from git before they exist, and the server before its approval.
        let edits: Vec<&dyn Edit> =
            exclude.iter().map(|e| e as _).chain([&server as _, &settings as _]).collect();
        let changed = edit::apply(target, &edits, Desired::Installed)?;
        let mut notes = Vec::new();
        if scope == Scope::Local {
            notes.push(
                "The server is registered at Claude Code's local scope, not in .mcp.json.".into(),
            );
        }
        if allow_tools {
            notes.push(format!("Allowed: {}", allow_rules(&target.program).join(", ")));
            notes.push(
                "Note that Bash(memprove run:*) lets the agent run any command without asking."
                    .into(),
            );
        }
        Ok(Installed { changed, notes })
    }

    fn uninstall(&self, target: &SetupTarget) -> Result<Vec<Changed>, Failure> {
        let settings = Settings { target, allow_tools: false, approve_server: false };
        let [project, local] = [Scope::Project, Scope::Local].map(|scope| Server { target, scope });
        let exclude = Exclude::of(target, &[]);

        let mut edits: Vec<&dyn Edit> = vec![&settings, &local];
        // An entry in the team's file is the team's, unless it is on record that we put it there.
        if edit::has_receipt(target, &project)
            || !git::is_tracked(target, &paths::mcp_json(target))?
        {
            edits.push(&project);
        }
        edits.extend(exclude.iter().map(|e| e as &dyn Edit));
        edit::apply(target, &edits, Desired::Uninstalled)
    }

    fn is_set_up(&self, target: &SetupTarget) -> bool {
        let settings = std::fs::read_to_string(paths::local_settings(target));
        settings.is_ok_and(|text| text.contains(server::NAME))
    }

    fn manual_config(&self, program: &Program) -> (Value, &'static str) {
        let config = json!({
            "mcpServers": { server::NAME: server::entry(program) },
            "permissions": { "allow": allow_rules(program) },
        });
        let note = "`mcpServers` goes in .mcp.json, and `permissions` in .claude/settings.local.json.\n\
             Bash(memprove run:*) lets the agent run any command without asking.\n\
             `memprove hook install --allow-tools` writes both, and the hooks.";
        (config, note)
    }

    fn check_program(&self, target: &SetupTarget) -> Outcome {
        match target.find("claude") {
            Some(client) => good(format!("Claude Code is on PATH: {}", client.display())),
            None => warn(
                "`claude` is not on PATH",
                format!("run `{}`", super::versions::install_command(None)),
            ),
        }
    }

    fn check_settings(&self, target: &SetupTarget) -> Vec<Check> {
        let (layers, unreadable) = Layers::load(target);
        let well_formed = good("the files are well-formed; `claude doctor` checks their values");
        vec![
            Check::new("settings", unreadable.map_or(well_formed, Err)),
            Check::new("git", checks::git(target)),
            Check::new("hooks", checks::hooks(target, &layers)),
            Check::new("server", checks::server(target, &layers)),
            Check::new("permissions", checks::permissions(target, &layers)),
            Check::new("sandbox", sandbox_check::check(target, &layers)),
        ]
    }

    fn parse_hook(&self, input: &[u8]) -> Result<HookInput, Failure> {
        #[derive(Deserialize)]
        struct Input {
            session_id: Option<String>,
            cwd: Option<PathBuf>,
            reason: Option<String>,
        }
        let Input { session_id, cwd, reason } =
            serde_json::from_slice(input).context("the hook's input is not Claude Code's JSON")?;
        let switches_conversation = matches!(reason.as_deref(), Some("clear" | "resume"));
        Ok(HookInput { conversation: session_id, cwd, switches_conversation })
    }

    fn identify(&self, variable: fn(&str) -> Option<String>, is_mcp_server: bool) -> Identity {
        // Claude Code tells its MCP servers no pid; one in their environment is an outer client's.
        let pid = if is_mcp_server {
            variable("CLAUDECODE").map(|_| std::os::unix::process::parent_id())
        } else {
            variable("CLAUDE_PID").and_then(|pid| pid.parse().ok())
        };
        Identity { conversation: variable("CLAUDE_CODE_SESSION_ID"), pid }
    }

    fn tool_meta(&self) -> Map<String, Value> {
        // Without this, Claude Code hides the tool behind a tool search.
        Map::from_iter([("anthropic/alwaysLoad".into(), true.into())])
    }
}

/// A linked worktree reads the main checkout's settings, but not its `.mcp.json`.
fn choose_scope(target: &SetupTarget) -> Result<Scope, Failure> {
    let local = target.is_linked_worktree()
        || git::is_tracked(target, &paths::mcp_json(target))?
        || Server { target, scope: Scope::Local }.registered()?.is_some();
    Ok(if local { Scope::Local } else { Scope::Project })
}
