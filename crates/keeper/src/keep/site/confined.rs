//! What the keeper itself runs in the sandbox: git, a check and `setup`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use baton_core::failure::{Context, Failure};
use baton_core::launch::{Environment, SandboxSpec};
use baton_core::run::{Holder, Run};
use baton_workspace::{Runner, Workspace};

use super::Site;
use crate::launcher;
use crate::sandbox::{self, Sandbox};
use crate::saving::Saver;

impl Site {
    pub(super) fn walls(&self) -> Result<Option<SandboxSpec>, Failure> {
        let plan = sandbox::Plan {
            home: &self.home,
            project: &self.spec.project,
            workdir: &self.spec.workdir,
            files: &self.files,
            protected: self.gate.protected(),
            env: &self.env,
        };
        let walls = self.sandbox.is_ok().then(|| sandbox::spec(&plan)).transpose();
        walls.context("could not prepare the floor's sandbox")
    }

    /// The run's workdir. Its git runs in the sandbox, since the agent can write filters and hooks.
    pub fn workspace(&self) -> Result<Workspace, Failure> {
        if let Some(workspace) = self.workspace.get() {
            return Ok(workspace.clone());
        }
        let workspace = self.workspace_at(self.spec.workdir.clone())?;
        Ok(self.workspace.get_or_init(|| workspace).clone())
    }

    pub fn checkout(&self) -> Result<Workspace, Failure> {
        self.workspace_at(self.spec.project.root.clone())
    }

    fn workspace_at(&self, top: PathBuf) -> Result<Workspace, Failure> {
        let runner = Arc::new(self.confined(self.env.clone())?);
        Ok(Workspace::at(self.spec.project.clone(), top, runner)
            .with_manifests(self.home.state.join("manifests")))
    }

    pub fn saver(&self, top: &Path) -> Result<Saver, Failure> {
        let runner = Box::new(self.confined(self.env.clone())?);
        Ok(Saver { project: self.spec.project.clone(), top: top.to_owned(), runner })
    }

    fn confined(&self, env: Environment) -> Result<Confined, Failure> {
        Ok(Confined { sandbox: self.sandbox.as_ref().ok().cloned().zip(self.walls()?), env })
    }

    /// The environment of what the keeper runs for the agent. [`launcher::kill_leftovers`] ends what that
    /// leaves behind.
    pub fn marked_env(&self) -> Result<Environment, Failure> {
        let mut env = self.engine_env()?;
        env.set(launcher::MARKER, &self.files.folder);
        Ok(env)
    }

    /// A shell line in the workdir, as confined as the agent's own.
    pub fn shell(&self, line: &str) -> Result<Command, Failure> {
        self.admits(Holder::Agent)?;
        let mut command = self.confined(self.marked_env()?)?.command("sh");
        command.args(["-c", "--", line]).current_dir(&self.spec.workdir);
        Ok(command)
    }

    /// Creates the worktree, or brings back one that was deleted, with its branch if need be.
    pub fn ensure_workdir(&self, run: &Run) -> Result<(), Failure> {
        let workdir = &self.spec.workdir;
        match &self.spec.worktree {
            Some(worktree) => {
                let last = run.work.last_commit.as_ref().unwrap_or(&worktree.base);
                self.checkout()?.add_worktree(workdir, &worktree.branch, last)?;
            }
            None => {
                _ = workdir
                    .read_dir()
                    .context(format_args!("could not open {}", workdir.display()))?
            }
        }
        Ok(())
    }
}

struct Confined {
    sandbox: Option<(Sandbox, SandboxSpec)>,
    env: Environment,
}

impl Runner for Confined {
    fn command(&self, program: &str) -> Command {
        let mut command = match &self.sandbox {
            Some((sandbox, walls)) => sandbox.command(walls, program.as_ref()),
            None => Command::new(program),
        };
        command.env_clear().envs(&self.env.0);
        command
    }
}
