//! Making the tools that work in the person's checkout work in one of the run's folders.

use std::path::{Path, PathBuf};

use baton_core::failure::{Context, Failure};
use baton_core::launch::Environment;
use baton_platform::sandbox;
use baton_process::Limit;

use super::Settings;
use crate::keep::checkout_imports::CheckoutImports;
use crate::keep::log::log;
use crate::keep::tool_trust::ToolTrust;

impl Settings {
    /// The environment of the agent or a shell line in `folder`, which is the workdir or a copy.
    /// It gives that folder the person's trust, so only jobs may call it.
    pub fn env_in(&self, folder: &Path, limit: &Limit) -> Result<Environment, Failure> {
        let mut env = self.engine_env()?;
        let carried = self.with_tool_trust(folder, limit, |trust| {
            trust.carry_to(&self.workspace_at(folder, folder, limit)?, &mut env)
        });
        // The tool then says what it refuses.
        let _ = carried.map_err(log);
        let python = self.config.setup.as_ref();
        if let Some(venv) = python.and_then(|_| self.imports(&env).replacement_python(folder)) {
            self.activate(&venv, &mut env)?;
        }
        Ok(env)
    }

    /// Whether a new worktree needs files of direnv or mise that git ignores.
    pub fn needs_tool_files(&self, limit: &Limit) -> Result<bool, Failure> {
        self.with_tool_trust(&self.context.spec.workdir, limit, |trust| trust.has_ignored_files())
    }

    /// Says what would make the agent's own commands run the checkout's code. `packages` are the
    /// worktree's folders of installed packages.
    pub fn import_warning(&self, packages: &[PathBuf]) -> Option<String> {
        self.context.checkouts().next()?;
        let mut env = self.env.clone();
        self.drop_checkout_paths(&mut env);
        self.imports(&env).warning(packages, self.config.setup.is_some())
    }

    fn imports<'a>(&'a self, runs_env: &'a Environment) -> CheckoutImports<'a> {
        CheckoutImports { context: &self.context, persons_env: &self.env, runs_env }
    }

    fn with_tool_trust<T: Default>(
        &self,
        folder: &Path,
        limit: &Limit,
        work: impl FnOnce(ToolTrust<'_>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let (context, env) = (&*self.context, &self.env);
        let Some(worktree) = &context.spec.worktree else { return Ok(T::default()) };
        // A worktree that the run was started in may have been removed since.
        let top = Some(&worktree.checkout).filter(|top| top.join(".git").exists());
        let checkout =
            self.workspace_at(top.unwrap_or(&context.spec.project.root), folder, limit)?;
        let runner = &self.confined(folder, env.clone())?;
        work(ToolTrust { context, env, runner, checkout, limit })
    }

    /// Puts `venv` on `PATH`, after the run's own folder of programs.
    fn activate(&self, venv: &Path, env: &mut Environment) -> Result<(), Failure> {
        let failed = format!("could not activate {}", venv.display());
        let mut path: Vec<_> = std::env::split_paths(env.get("PATH").unwrap_or_default()).collect();
        // The launcher looks for the sandbox on this `PATH`, and must not find one of the agent's.
        if let Some(program) = baton_engine::find_on_path(sandbox::PROGRAM, &self.env) {
            let link = path[0].join(sandbox::PROGRAM);
            if link.read_link().ok().as_ref() != Some(&program) {
                let _ = std::fs::remove_file(&link);
                std::os::unix::fs::symlink(program, link).context(&failed)?;
            }
        }
        path.insert(1, venv.join("bin"));
        env.set("PATH", std::env::join_paths(path).context(&failed)?);
        env.set("VIRTUAL_ENV", venv);
        Ok(())
    }
}
