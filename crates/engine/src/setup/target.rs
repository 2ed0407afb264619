//! The project and the machine that an installation is for.

use std::path::{Path, PathBuf};

use baton_core::failure::Failure;
use baton_core::launch::Environment;
use baton_core::project::Project;

use super::program::Program;

pub struct SetupTarget {
    pub project: Project,
    /// The working copy that the command was started in.
    pub top: PathBuf,
    /// The person's home folder.
    pub user_home: PathBuf,
    /// Baton's state folder, with the ledger and the receipts of installs.
    pub state: PathBuf,
    pub program: Program,
    pub env: Environment,
    /// Whether the files that would change are only listed.
    pub dry_run: bool,
}

impl SetupTarget {
    pub fn is_linked_worktree(&self) -> bool {
        self.top != self.project.root
    }

    pub fn is_in_a_run(&self) -> bool {
        self.env.get("BATON_AGENT_SOCKET").is_some()
    }

    pub fn refuse_in_a_run(&self) -> Result<(), Failure> {
        if self.is_in_a_run() {
            return Err(Failure::new("memprove's set-up cannot be changed from inside a run")
                .hint(
                    "the run already has the Pack and the tools; a person can run this outside it",
                ));
        }
        Ok(())
    }

    /// The program that a command's first word starts.
    pub fn find(&self, program: &str) -> Option<PathBuf> {
        which::which_in(program, self.env.get("PATH"), &self.top).ok()?.canonicalize().ok()
    }

    /// Fails if `command` is gone, and says so if it is another program than this one.
    pub(crate) fn check_command(
        &self,
        what: &str,
        command: &str,
        fix: &str,
    ) -> Result<Option<String>, Failure> {
        let found = self.find(command).ok_or_else(|| {
            Failure::new(format!("{what} runs {command}, which has moved or is gone")).hint(fix)
        })?;
        Ok((found != self.program.path())
            .then(|| format!("{what} runs another memprove: {command}")))
    }

    /// A path for a message: short where it is in the project that the person stands in.
    pub fn show(&self, path: &Path) -> String {
        path.strip_prefix(&self.top).unwrap_or(path).display().to_string()
    }
}
