//! The adapter for Codex.

mod calls;
mod config;
mod conversations;
mod edits;
mod files;
mod headless;
mod hooks;
mod installation;
mod login;
mod pane;
mod patch;
mod project_files;
mod self_test;
mod setup;
mod survey;
mod versions;

use std::path::Path;
use std::sync::Arc;

use baton_core::call::{ToolCall, ToolCatalog};
use baton_core::failure::Failure;
use baton_core::ids::EngineId;
use baton_core::launch::Environment;

use crate::self_test::SelfTest;
use crate::setup::Integration;
use crate::traits::{
    Capabilities, Connection, Engine, FileEdit, Hints, Installation, StatusFolder,
};

pub struct Codex;

impl Engine for Codex {
    fn id(&self) -> EngineId {
        EngineId::Codex
    }

    fn aliases(&self) -> &'static [&'static str] {
        &["codex-cli"]
    }

    fn display_name(&self) -> &'static str {
        "Codex"
    }

    fn integration(&self) -> &'static dyn Integration {
        &setup::CodexIntegration
    }

    fn self_test(&self) -> &'static dyn SelfTest {
        &self_test::CodexSelfTest
    }

    fn hints(&self) -> Hints {
        Hints {
            list_conversations: "run this where you started `codex`; there, `codex resume` lists them",
            socket_blocked: "use the MCP tools, or have the person set `sandbox_workspace_write.network_access` in Codex",
        }
    }

    fn config_variables(&self) -> &'static [&'static str] {
        &[files::HOME_VARIABLE]
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            accepts_conversation_id: false,
            reports_cost: false,
            // A run's hooks lift Codex's own limit. This keeps a Pack the same for every engine.
            context_limit: 10_000,
            effort_levels: &["low", "medium", "high", "xhigh", "max"],
        }
    }

    fn tools(&self) -> ToolCatalog {
        calls::CATALOG
    }

    fn find(&self, env: &Environment, home: &Path) -> Result<Arc<dyn Installation>, Failure> {
        Ok(Arc::new(installation::CodexInstallation::find(env, home)?))
    }

    fn file_edits(&self, call: &ToolCall) -> Result<Vec<FileEdit>, Failure> {
        edits::of(call)
    }

    fn hook_failure(&self, input: &str, reason: &str) -> String {
        hooks::hook_failure(input, reason)
    }

    fn hook_refusal(&self, printed: &str) -> Option<String> {
        hooks::denial_reason(printed)
    }

    fn connect(&self, workdir: &Path) -> Box<dyn Connection> {
        headless::connect(workdir)
    }

    fn reconnect(&self, workdir: &Path, status: StatusFolder<'_>) -> Box<dyn Connection> {
        pane::reconnect(workdir, status)
    }
}
