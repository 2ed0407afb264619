//! Running the check of `--until`. The agent may have written it, so it runs in the sandbox.

use std::process::Command;
use std::time::Duration;

use baton_core::content::ContentId;
use baton_core::failure::Failure;
use baton_core::ids::CommitId;
use baton_core::launch::Environment;
use baton_core::run::{Checked, Goal, Run, affects_check, tests_removed};
use baton_process::Limit;
use baton_tasks::ContentObserver;
use baton_workspace::Workspace;

use super::chore;
use super::site::Site;

/// How many changed test files the record names.
const TOUCHED_LIMIT: usize = 200;

/// How much of the run's diff is searched for tests, in bytes.
const PATCH_LIMIT: usize = 4 << 20;

pub struct Check {
    line: String,
    baseline: Option<ContentId>,
    /// The run's base and its last commit.
    work: Option<(CommitId, CommitId)>,
    command: Command,
    env: Environment,
    workspace: Workspace,
    limit: Duration,
}

impl Check {
    pub fn prepare(site: &Site, run: &Run, goal: &Goal) -> Result<Self, Failure> {
        site.ensure_workdir(run)?;
        let command = site.shell(&goal.command)?;
        Ok(Self {
            line: goal.command.clone(),
            baseline: goal.baseline().map(|baseline| baseline.content.clone()),
            work: run.work.base.clone().zip(run.work.last_commit.clone()),
            command,
            env: site.env.clone(),
            workspace: site.workspace()?,
            limit: site.config.check_timeout,
        })
    }

    pub fn run(self, cancel: &Limit) -> Result<Checked, Failure> {
        let Self { line, baseline, work, command, env, workspace, limit } = self;
        let words = vec!["sh".into(), "-c".into(), line.clone()];
        // In a plain folder, this keeps the list of files that the comparison needs.
        let content = workspace.snapshot(&[])?;
        let watch = ContentObserver::start(workspace.clone(), workspace.top(), words, &[])?;
        let observed = watch.finish(chore::capture(command, &env, limit, cancel)?, None)?;
        let changed =
            baseline.map(|baseline| workspace.changes(&baseline, &content)).transpose()?;
        let changed = changed.flatten().unwrap_or_default().into_iter();
        let touched =
            changed.filter(|file| affects_check(file, &line)).take(TOUCHED_LIMIT).collect();
        let delta =
            work.map(|(base, tip)| workspace.delta(&base, &tip, PATCH_LIMIT)).transpose()?;
        Ok(Checked {
            observed,
            touched,
            tests_removed: delta.map_or(0, |delta| tests_removed(&delta.patch)),
        })
    }
}
