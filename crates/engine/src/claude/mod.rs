//! The adapter for Claude Code.

mod calls;
mod command;
mod connection;
mod conversations;
mod edits;
mod faults;
mod files;
mod folders;
mod guard;
mod guard_reports;
mod hooks;
mod inline_commands;
mod installation;
mod lines;
mod login;
mod managed;
mod message;
mod monitor;
mod other_hooks;
mod polling;
mod project_files;
mod prompts;
mod questions;
mod replies;
mod self_test;
mod setup;
mod state;
mod stream;
mod surroundings;
mod tokens;
mod trial;
mod versions;
mod watch;

use std::path::Path;
use std::sync::Arc;

use baton_core::call::{EngineFolders, ToolCall, ToolCatalog};
use baton_core::failure::Failure;
use baton_core::ids::EngineId;
use baton_core::launch::Environment;
use baton_core::project::Project;

use crate::self_test::SelfTest;
use crate::setup::Integration;
use crate::traits::{
    Capabilities, Connection, Engine, FileEdit, Hints, Installation, StatusFolder,
};

pub struct Claude;

impl Engine for Claude {
    fn id(&self) -> EngineId {
        EngineId::Claude
    }

    fn aliases(&self) -> &'static [&'static str] {
        &["claude-code"]
    }

    fn display_name(&self) -> &'static str {
        "Claude Code"
    }

    fn integration(&self) -> &'static dyn Integration {
        &setup::ClaudeIntegration
    }

    fn self_test(&self) -> &'static dyn SelfTest {
        &self_test::ClaudeSelfTest
    }

    fn hints(&self) -> Hints {
        Hints {
            list_conversations: "run this where you started `claude`; there, `claude --resume` lists them",
            socket_blocked: "use the MCP tools, or have the person set `sandbox.network.allowAllUnixSockets` in Claude Code",
        }
    }

    fn config_variables(&self) -> &'static [&'static str] {
        &[files::CONFIG_VARIABLE]
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            accepts_conversation_id: true,
            reports_cost: true,
            context_limit: 10_000,
            effort_levels: &["low", "medium", "high", "xhigh", "max"],
        }
    }

    fn tools(&self) -> ToolCatalog {
        calls::CATALOG
    }

    fn folders(&self, env: &Environment, home: &Path, project: &Project) -> EngineFolders {
        folders::of_agent(&files::Files::of(env, home), env, project)
    }

    fn find(&self, env: &Environment, home: &Path) -> Result<Arc<dyn Installation>, Failure> {
        Ok(Arc::new(installation::ClaudeInstallation::find(env, home)?))
    }

    fn file_edits(&self, call: &ToolCall) -> Result<Vec<FileEdit>, Failure> {
        Ok(vec![edits::of(call)?])
    }

    fn hook_failure(&self, input: &str, reason: &str) -> String {
        hooks::hook_failure(input, reason)
    }

    fn connect(&self, workdir: &Path) -> Box<dyn Connection> {
        Box::new(state::ClaudeConnection::headless(workdir.to_owned()))
    }

    fn reconnect(&self, workdir: &Path, status: StatusFolder<'_>) -> Box<dyn Connection> {
        let monitor = monitor::Monitor::new(files::status_folder(status));
        Box::new(state::ClaudeConnection::new(workdir.to_owned(), Some(monitor), false))
    }
}
