//! What the keeper's jobs run in the sandbox: git, a check and `setup`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use baton_core::evidence::Outcome;
use baton_core::failure::{Context, Failure};
use baton_core::launch::{Environment, SandboxSpec};
use baton_core::run::{Holder, Run};
use baton_process::Limit;
use baton_tasks::capture::{self, Capture};
use baton_workspace::{Runner, Workspace};

use super::Settings;
use crate::keep::context::RunContext;
use crate::launcher;
use crate::sandbox::{self, Sandbox};
use crate::saving::Saver;

impl Settings {
    /// `None` where the gate alone holds the floor.
    pub fn sandbox_spec(&self) -> Result<Option<SandboxSpec>, Failure> {
        let RunContext { home, spec, files, .. } = &*self.context;
        let plan = sandbox::SpecInputs {
            home,
            project: &spec.project,
            workdir: &spec.workdir,
            files,
            protected: self.gate.protected(),
            env: &self.env,
        };
        let spec = self.sandbox.is_ok().then(|| sandbox::spec(&plan)).transpose();
        spec.context("could not prepare the floor's sandbox")
    }

    /// The run's workdir. Its git runs in the sandbox, since the agent can write filters and hooks.
    pub fn workspace(&self, limit: &Limit) -> Result<Workspace, Failure> {
        if self.workspace.get().is_none() {
            let _ = self.workspace.set(self.workspace_at(self.context.spec.workdir.clone())?);
        }
        Ok(self.workspace.wait().with_limit(limit.clone()))
    }

    pub fn checkout(&self, limit: &Limit) -> Result<Workspace, Failure> {
        Ok(self.workspace_at(self.context.spec.project.root.clone())?.with_limit(limit.clone()))
    }

    fn workspace_at(&self, top: PathBuf) -> Result<Workspace, Failure> {
        let runner = Arc::new(self.confined(self.env.clone())?);
        Ok(Workspace::at(self.context.spec.project.clone(), top, runner)
            .with_manifests(self.context.home.state.join("manifests")))
    }

    /// Its processes are marked, so that the next keeper ends those that this one leaves.
    pub fn saver(&self, top: &Path, limit: &Limit) -> Result<Saver, Failure> {
        Ok(Saver {
            project: self.context.spec.project.clone(),
            top: top.to_owned(),
            runner: Arc::new(self.confined(self.marked(self.env.clone()))?),
            is_sandboxed: self.sandbox.is_ok(),
            limit: limit.clone(),
        })
    }

    fn confined(&self, env: Environment) -> Result<Confined, Failure> {
        Ok(Confined { sandbox: self.sandbox.as_ref().ok().cloned().zip(self.sandbox_spec()?), env })
    }

    /// Runs a shell line in the workdir, as confined as the agent's own, for at most
    /// `until.timeout`. None of its processes is left afterwards.
    pub fn run_shell(&self, line: &str, limit: &Limit) -> Result<Outcome, Failure> {
        self.validate(Holder::Agent)?;
        let mut command = self.confined(self.marked_env()?)?.command("sh");
        command
            .args(["-c", "--", line])
            .current_dir(&self.context.spec.workdir)
            .stdin(Stdio::null());
        let (env, limit) = (&self.env, &limit.at_most(self.config.check_timeout));
        let outcome =
            capture::run(Capture { command, format: None, junit: None, env, echo: false, limit });
        launcher::kill_leftovers(&self.context.files);
        Ok(outcome?)
    }

    /// Creates the worktree, or brings back one that was deleted, with its branch if need be.
    pub fn ensure_workdir(&self, run: &Run, limit: &Limit) -> Result<(), Failure> {
        let workdir = &run.spec.workdir;
        let Some(worktree) = &run.spec.worktree else {
            let opened = workdir.read_dir().map(drop);
            return opened.context(format_args!("could not open {}", workdir.display()));
        };
        let last = run.work.last_commit.as_ref().unwrap_or(&worktree.base);
        self.checkout(limit)?.add_worktree(workdir, &worktree.branch, last)?;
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
            Some((sandbox, spec)) => sandbox.command(spec, program.as_ref()),
            None => Command::new(program),
        };
        command.env_clear().envs(&self.env.0);
        command
    }
}
