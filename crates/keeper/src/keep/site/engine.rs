//! What an engine starts with.

use std::ffi::OsString;
use std::path::PathBuf;

use baton_core::failure::{Context, Failure};
use baton_core::launch::{Environment, Launch, Replacement, TerminalKind};
use baton_core::run::Run;
use baton_core::run::machine::Start;

use super::Site;
use crate::agent;
use crate::engine::{Claude, Dialogue};
use crate::keep::inherited;

impl Site {
    /// A checkout that holds the home folder holds all of the person's tools too.
    pub(super) fn own_code_only(&self, env: &mut Environment) -> Vec<String> {
        let checkouts = self
            .spec
            .worktree
            .iter()
            .flat_map(|worktree| [&self.spec.project.root, &worktree.checkout]);
        let checkouts = checkouts.filter(|checkout| !self.home.user.starts_with(checkout));
        checkouts.flat_map(|checkout| inherited::drop_ways_into(checkout, env)).collect()
    }

    /// What the run's processes get: the caller's environment, with the way to this keeper and to
    /// the `memprove` of the same release.
    pub(super) fn engine_env(&self) -> Result<Environment, Failure> {
        let bin = self.files.agent_folder().join("bin");
        let link = bin.join("memprove");
        let failed = format!("could not create {}", link.display());
        std::fs::create_dir_all(&bin).context(&failed)?;
        if link.read_link().ok().as_ref() != Some(&self.programs.memprove) {
            let _ = std::fs::remove_file(&link);
            std::os::unix::fs::symlink(&self.programs.memprove, &link).context(&failed)?;
        }
        let mut env = self.env.clone();
        self.own_code_only(&mut env);
        let mut path = OsString::from(bin);
        path.extend([":", env.get("PATH").unwrap_or("/usr/bin:/bin")].map(OsString::from));
        env.set("PATH", path);
        env.set(agent::SOCKET_VARIABLE, self.files.agent_socket());
        Ok(env)
    }

    /// All that a launcher needs in order to start the engine.
    pub fn launch(&self, run: &Run, start: &Start) -> Result<(Launch, Dialogue), Failure> {
        self.admits(start.driver)?;
        let claude = self.claude()?;
        self.ensure_workdir(run)?;
        let mut launch = claude.launch(run, start, &self.programs, self.engine_env()?);
        launch.sandbox = self.walls()?;
        if let Some(walls) = &mut launch.sandbox {
            let statuses =
                Replacement { target: claude.status_folder(), with: self.own_statuses() };
            for folder in [&statuses.target, &statuses.with] {
                std::fs::create_dir_all(folder)
                    .context(format_args!("could not create {}", folder.display()))?;
            }
            walls.replaced.push(statuses);
        }
        let dialogue = match start.terminal_kind {
            TerminalKind::Headless => Dialogue::headless(self.spec.workdir.clone()),
            TerminalKind::Here | TerminalKind::Pane(_) => {
                self.dialogue_in_terminal(start.prompt.is_some())
            }
        };
        Ok((launch, dialogue))
    }

    fn own_statuses(&self) -> PathBuf {
        self.files.folder.join("statuses")
    }

    pub fn dialogue_in_terminal(&self, launch_prompt: bool) -> Dialogue {
        let shared =
            self.claude().ok().filter(|_| self.sandbox.is_err()).map(Claude::status_folder);
        let statuses = shared.unwrap_or_else(|| self.own_statuses());
        Dialogue::in_terminal(self.spec.workdir.clone(), statuses, launch_prompt)
    }
}
