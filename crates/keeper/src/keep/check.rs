//! Running the check of `--until`. The agent may have written it, so it runs in the sandbox.

use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use baton_core::content::ContentId;
use baton_core::failure::Failure;
use baton_core::launch::Environment;
use baton_core::run::machine::Checked;
use baton_core::run::{Goal, bears_on_check};
use baton_tasks::Watch;
use baton_workspace::Workspace;

use super::chore;
use super::site::Site;

/// How many changed test files the record names.
const TOUCHED_LIMIT: usize = 200;

pub struct Check {
    line: String,
    baseline: Option<ContentId>,
    command: Command,
    env: Environment,
    workspace: Workspace,
    limit: Duration,
}

impl Check {
    pub fn prepare(site: &Site, goal: &Goal) -> Result<Self, Failure> {
        site.ensure_workdir()?;
        let command = site.shell(&goal.command)?;
        Ok(Self {
            line: goal.command.clone(),
            baseline: goal.baseline().map(|baseline| baseline.content.clone()),
            command,
            env: site.env.clone(),
            workspace: site.workspace()?,
            limit: site.config.check_timeout,
        })
    }

    pub fn run(self, cancel: &AtomicBool) -> Result<Checked, Failure> {
        let Self { line, baseline, command, env, workspace, limit } = self;
        let words = vec!["sh".into(), "-c".into(), line.clone()];
        // In a plain folder, this keeps the list of files that the comparison needs.
        let content = workspace.snapshot(&[])?;
        let watch = Watch::start(workspace.clone(), workspace.top(), words, &[])?;
        let observed = watch.finish(chore::capture(command, &env, limit, cancel)?, None)?;
        let changed =
            baseline.map(|baseline| workspace.changes(&baseline, &content)).transpose()?;
        let changed = changed.flatten().unwrap_or_default().into_iter();
        let touched =
            changed.filter(|file| bears_on_check(file, &line)).take(TOUCHED_LIMIT).collect();
        Ok(Checked { observed, touched })
    }
}
