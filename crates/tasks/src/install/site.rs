//! The project and the machine that an installation is for, and where Claude Code's files are.

use std::path::{Path, PathBuf};

use baton_config::Home;
use baton_core::failure::Failure;
use baton_core::launch::Environment;
use baton_core::project::Project;

use super::Program;

/// What an organisation imposes on Claude Code.
pub const MANAGED_SETTINGS: &str = "/etc/claude-code/managed-settings.json";

pub struct Site {
    pub project: Project,
    /// The working copy that the command was started in.
    pub top: PathBuf,
    pub home: Home,
    pub program: Program,
    pub env: Environment,
}

impl Site {
    pub(super) fn local_settings(&self) -> PathBuf {
        self.project.root.join(".claude/settings.local.json")
    }

    pub(super) fn mcp_json(&self) -> PathBuf {
        self.project.root.join(".mcp.json")
    }

    /// Claude Code's own state, with the servers of local scope.
    pub(super) fn client_config(&self) -> PathBuf {
        self.client_folder().unwrap_or(&self.home.user).join(".claude.json")
    }

    /// The settings that a client started here reads, those that win first.
    pub(super) fn settings_files(&self) -> Vec<PathBuf> {
        let user =
            self.client_folder().map_or_else(|| self.home.user.join(".claude"), Path::to_owned);
        let mut files = vec![
            PathBuf::from(MANAGED_SETTINGS),
            self.local_settings(),
            self.top.join(".claude/settings.local.json"),
            self.top.join(".claude/settings.json"),
            user.join("settings.json"),
        ];
        files.dedup();
        files
    }

    fn client_folder(&self) -> Option<&Path> {
        self.env.get("CLAUDE_CONFIG_DIR").map(Path::new)
    }

    pub(super) fn is_linked_worktree(&self) -> bool {
        self.top != self.project.root
    }

    pub(super) fn is_in_a_run(&self) -> bool {
        self.env.get("BATON_AGENT_SOCKET").is_some()
    }

    pub(super) fn refuse_in_a_run(&self) -> Result<(), Failure> {
        if self.is_in_a_run() {
            return Err(Failure::new("memprove's set-up cannot be changed from inside a run")
                .hint(
                    "the run already has the Pack and the tools; a person can run this outside it",
                ));
        }
        Ok(())
    }

    /// The program that a command's first word starts.
    pub(super) fn find(&self, program: &str) -> Option<PathBuf> {
        which::which_in(program, self.env.get("PATH"), &self.top).ok()?.canonicalize().ok()
    }

    /// A path for a message: short where it is in the project that the person stands in.
    pub fn show(&self, path: &Path) -> String {
        path.strip_prefix(&self.top).unwrap_or(path).display().to_string()
    }
}
