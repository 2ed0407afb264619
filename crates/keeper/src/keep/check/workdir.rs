//! A round of the check where the agent works.

use baton_checks::Plan;
use baton_core::content::{ChangeKind, FileChange};
use baton_core::failure::Failure;
use baton_core::run::{Checked, affects_check, tests_removed};

use super::command::CheckJob;
use super::versions::PersonsFiles;

/// How many changed test files the record names.
const TOUCHED_LIMIT: usize = 200;

/// How much of the run's diff is searched for tests, in bytes.
const PATCH_LIMIT: usize = 4 << 20;

pub fn check(job: &CheckJob<'_>) -> Result<Checked, Failure> {
    let CheckJob { run, goal, workdir, .. } = job;
    // In a plain folder, this keeps the list of files that the comparison needs.
    let content = workdir.snapshot(&[])?;
    let observed = job.observe_in(workdir)?;
    let (changed, patch, plan) = match (&run.work.last_commit, &goal.baseline) {
        (Some(commit), _) if goal.baseline_due.is_none() => {
            let person = PersonsFiles::read(run, workdir)?;
            let (files, patch, _) = workdir.compare_trees(&person.tree, &commit.0, PATCH_LIMIT)?;
            (files, patch, person.plan_against(job, commit)?.0)
        }
        (None, Some(baseline)) => {
            let files = workdir.changes(&baseline.content, &content)?.unwrap_or_default();
            (files, String::new(), Plan::default())
        }
        _ => Default::default(),
    };
    let decides = |file: &FileChange| {
        let is_planned = |path: &str| plan.persons_tests.contains_key(path);
        affects_check(file, &goal.command)
            || is_planned(&file.path)
            || matches!(&file.kind, ChangeKind::Renamed { from } if is_planned(from))
    };
    let touched = changed.into_iter().filter(decides);
    let touched = touched.take(TOUCHED_LIMIT).collect();
    Ok(Checked { observed, touched, tests_removed: tests_removed(&patch) })
}
