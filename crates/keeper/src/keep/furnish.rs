//! Making a new worktree work: its submodules, its ignored files and the project's `setup`.

use std::process::Command;
use std::time::Duration;

use baton_core::failure::Failure;
use baton_core::launch::{Environment, Exit};
use baton_core::run::Run;
use baton_core::text;
use baton_process::Limit;
use baton_workspace::Workspace;

use super::chore;
use super::site::Site;

/// How much of the end of a failed `setup`'s output the run's reason keeps, in lines.
const LAST_LINES: usize = 5;

pub fn is_needed(site: &Site, run: &Run) -> Result<bool, Failure> {
    if site.spec.worktree.is_none() || site.workspace()?.is_set_up() {
        return Ok(false);
    }
    let (checkout, workdir) = (site.checkout()?, &site.spec.workdir);
    if !workdir.join(".git").exists() && site.ensure_workdir(run).is_err() {
        // Starting the engine says why.
        return Ok(false);
    }
    Ok(site.config.setup.is_some() || site.workspace()?.needs_setup(&checkout))
}

pub struct Furnishing {
    workspace: Workspace,
    checkout: Workspace,
    setup: Option<Command>,
    env: Environment,
    limit: Duration,
}

impl Furnishing {
    pub fn prepare(site: &Site) -> Result<Self, Failure> {
        Ok(Self {
            workspace: site.workspace()?,
            checkout: site.checkout()?,
            setup: site.config.setup.as_ref().map(|line| site.shell(line)).transpose()?,
            env: site.env.clone(),
            limit: site.config.check_timeout,
        })
    }

    /// Returns warnings.
    pub fn run(self, cancel: &Limit) -> Result<Vec<String>, Failure> {
        let warnings = self.workspace.set_up(&self.checkout)?;
        if let Some(command) = self.setup {
            let outcome = chore::capture(command, &self.env, self.limit, cancel)?;
            if outcome.exit != Exit::Code(0) {
                let lines: Vec<&str> = outcome.tail.lines().collect();
                let end =
                    text::gist(&lines[lines.len().saturating_sub(LAST_LINES)..].join("\n"), 600);
                return Err(Failure::new(format!("`setup` ended with {}: {end}", outcome.exit)));
            }
        }
        self.workspace.mark_set_up()?;
        Ok(warnings)
    }
}
