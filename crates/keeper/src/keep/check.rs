//! The job that runs the check of `--until`, in the sandbox, since the agent may have written it.

use std::sync::Arc;

use baton_core::failure::Failure;
use baton_core::run::{Checked, Run, affects_check, tests_removed};
use baton_process::Limit;
use baton_tasks::ContentObserver;

use super::settings::Settings;

/// How many changed test files the record names.
const TOUCHED_LIMIT: usize = 200;

/// How much of the run's diff is searched for tests, in bytes.
const PATCH_LIMIT: usize = 4 << 20;

pub fn run(settings: &Arc<Settings>, run: &Run, limit: &Limit) -> Result<Checked, Failure> {
    let goal = run.goal.as_ref().ok_or_else(|| Failure::new("the run has no check"))?;
    settings.ensure_workdir(run, limit)?;
    let (line, workspace) = (&goal.command, settings.workspace(limit)?);
    let words = vec!["sh".into(), "-c".into(), line.clone()];
    // In a plain folder, this keeps the list of files that the comparison needs.
    let content = workspace.snapshot(&[])?;
    let observer = ContentObserver::start(workspace.clone(), workspace.top(), words, &[])?;
    let observed = observer.finish(settings.run_shell(line, limit)?, None)?;
    let changed = goal.baseline().map(|first| workspace.changes(&first.content, &content));
    let changed = changed.transpose()?.flatten().unwrap_or_default().into_iter();
    let touched = changed.filter(|file| affects_check(file, line)).take(TOUCHED_LIMIT).collect();
    let work = run.work.base.as_ref().zip(run.work.last_commit.as_ref());
    let delta = work.map(|(base, tip)| workspace.delta(base, tip, PATCH_LIMIT)).transpose()?;
    let tests_removed = delta.map_or(0, |delta| tests_removed(&delta.patch));
    Ok(Checked { observed, touched, tests_removed })
}
