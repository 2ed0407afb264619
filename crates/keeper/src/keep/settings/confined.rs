//! What the keeper's jobs run in the sandbox: git, a check and `setup`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use baton_core::evidence::{Outcome, TestCounts, TestFormat};
use baton_core::failure::{Context, Failure};
use baton_core::launch::{Cover, Environment, Exit, SandboxSpec};
use baton_core::run::{Holder, Run};
use baton_core::task::TestCommand;
use baton_core::text;
use baton_process::Limit;
use baton_tasks::capture::{self, Capture};
use baton_workspace::{Runner, Workspace};

use super::Settings;
use crate::keep::context::RunContext;
use crate::keep::log::log;
use crate::keep::relink;
use crate::sandbox::{self, Sandbox};
use crate::saving::Saver;
use crate::{launcher, parent_links};

/// Where a shell line runs, and what it finds there.
pub struct Shell<'a> {
    pub folder: &'a Path,
    pub covers: Vec<Cover>,
    /// The report that its tests are counted from.
    pub junit: Option<PathBuf>,
}

impl<'a> Shell<'a> {
    pub fn in_folder(folder: &'a Path) -> Self {
        Self { folder, covers: Vec::new(), junit: None }
    }
}

impl Settings {
    /// The sandbox of what works in `workdir`. `None` where the gate alone holds the floor.
    pub fn sandbox_spec(&self, workdir: &Path) -> Result<Option<SandboxSpec>, Failure> {
        let RunContext { home, spec, files, .. } = &*self.context;
        let plan = sandbox::SpecInputs {
            home,
            project: &spec.project,
            workdir,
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
            let workdir = &self.context.spec.workdir;
            let _ = self.workspace.set(self.workspace_at(workdir, workdir, limit)?);
        }
        Ok(self.workspace.wait().with_limit(limit.clone()))
    }

    pub fn checkout(&self, limit: &Limit) -> Result<Workspace, Failure> {
        self.workspace_at(&self.context.spec.project.root, &self.context.spec.workdir, limit)
    }

    /// The working copy at `top`, whose git may write in `workdir`.
    pub fn workspace_at(
        &self,
        top: &Path,
        workdir: &Path,
        limit: &Limit,
    ) -> Result<Workspace, Failure> {
        let runner = Arc::new(self.confined(workdir, self.env.clone())?);
        Ok(Workspace::at(self.context.spec.project.clone(), top.to_owned(), runner)
            .with_manifests(self.context.home.state.join("manifests"))
            .with_hashes(self.context.home.hashes())
            .with_limit(limit.clone()))
    }

    /// Its processes are marked, so that the next keeper ends those that this one leaves.
    pub fn saver(&self, top: &Path, limit: &Limit) -> Result<Saver, Failure> {
        Ok(Saver {
            project: self.context.spec.project.clone(),
            top: top.to_owned(),
            runner: Arc::new(
                self.confined(&self.context.spec.workdir, self.marked(self.env.clone()))?,
            ),
            is_sandboxed: self.sandbox.is_ok(),
            limit: limit.clone(),
        })
    }

    pub(super) fn confined(&self, workdir: &Path, env: Environment) -> Result<Confined, Failure> {
        let sandbox = self.sandbox.as_ref().ok().cloned();
        Ok(Confined { sandbox: sandbox.zip(self.sandbox_spec(workdir)?), env })
    }

    /// Runs a shell line, as confined as the agent's own, for at most `until.timeout`. None of its
    /// processes is left afterwards.
    pub fn run_shell(
        &self,
        line: &str,
        shell: Shell<'_>,
        limit: &Limit,
    ) -> Result<Outcome, Failure> {
        self.validate(Holder::Agent)?;
        let env = self.marked(self.env_in(shell.folder, limit)?);
        let outcome = self.capture(line, shell, env, limit);
        launcher::kill_leftovers(&self.context.files);
        outcome
    }

    /// Its processes are not marked, since a take-over may start beside it and would end them.
    pub fn run_teardown(&self, line: &str, folder: &Path, limit: &Limit) -> Result<(), Failure> {
        let Outcome { exit, tail, .. } =
            self.capture(line, Shell::in_folder(folder), self.env_in(folder, limit)?, limit)?;
        let end = text::gist(tail.lines().last().unwrap_or_default(), 300);
        let failure = || Failure::new(format!("`teardown` ended with {exit}: {end}"));
        (exit == Exit::Code(0)).then_some(()).ok_or_else(failure)
    }

    fn capture(
        &self,
        line: &str,
        shell: Shell<'_>,
        mut env: Environment,
        limit: &Limit,
    ) -> Result<Outcome, Failure> {
        let Shell { folder, covers, junit } = shell;
        env.set("PWD", folder);
        let mut confined = self.confined(folder, env)?;
        if let Some((_, spec)) = &mut confined.sandbox {
            spec.covered = covers;
        }
        let mut command = confined.command("sh");
        let counted = &TestCommand::of_line(line);
        command.args(["-c", "--", &counted.words[2]]).current_dir(folder).stdin(Stdio::null());
        let (env, limit) = (&self.env, &limit.at_most(self.config.check_timeout));
        match capture::run(Capture {
            command,
            counted,
            format: None,
            junit,
            env,
            echo: false,
            limit,
        }) {
            // It has exited 0, and shown no test to pass.
            Err(error @ capture::Error::Report(_)) => {
                let tests =
                    TestCounts { format: TestFormat::Junit, passed: 0, failed: 0, skipped: 0 };
                Ok(Outcome {
                    exit: Exit::Code(0),
                    duration_ms: 0,
                    tests: Some(tests),
                    tail: error.to_string(),
                })
            }
            outcome => Ok(outcome?),
        }
    }

    /// Creates the worktree, or brings back one that was deleted, with its branch if need be.
    pub fn ensure_workdir(&self, run: &Run, limit: &Limit) -> Result<(), Failure> {
        let workdir = &run.spec.workdir;
        let Some(worktree) = &run.spec.worktree else {
            let opened = workdir.read_dir().map(drop);
            return opened.context(format_args!("could not open {}", workdir.display()));
        };
        relink::repair(&self.workspace(limit)?, run)?.into_iter().for_each(log);
        let last = run.work.last_commit.as_ref().unwrap_or(&worktree.base);
        let created = self.checkout(limit)?.add_worktree(workdir, &worktree.branch, last)?;
        self.link_surroundings();
        Ok(created.keep_out(&worktree.kept_out, &worktree.checkout)?)
    }

    /// Makes what is beside the checkout appear beside the worktree and its copies.
    pub fn link_surroundings(&self) {
        if let Err(error) = parent_links::refresh(&self.context.home, &self.context.spec) {
            log(format!("could not link what is beside the checkout: {error}"));
        }
    }
}

pub(super) struct Confined {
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
