//! Checking a given commit, such as a merge of the run's work, on a fresh copy.

use std::sync::Arc;

use baton_core::evidence::Outcome;
use baton_core::failure::Failure;
use baton_core::run::{CommitCheck, CommitToCheck, FailedRun, Run};
use baton_core::text;
use baton_process::Limit;

use super::command::CheckJob;
use super::copy::Copy;
use super::redirect;
use super::versions::{PersonsFiles, Versions};
use crate::keep::settings::Settings;

/// How many of the changed test files a failure names.
const NAMED_FILES: usize = 5;

pub fn check(
    checked: CommitToCheck,
    settings: &Arc<Settings>,
    run: &Run,
    limit: &Limit,
) -> Result<CommitCheck, Failure> {
    let goal = run.goal.as_ref().ok_or_else(|| Failure::new("the run has no check"))?;
    if let Some(why) = redirect::warning(&goal.command, settings, limit)? {
        return Err(Failure::new(why));
    }
    // A worktree that was cleaned stays so. It would have no dependencies to lend anyway.
    let checkout = settings.checkout(limit)?;
    let workdir = if run.spec.workdir.join(".git").exists() {
        settings.workspace(limit)?
    } else {
        settings.link_surroundings();
        checkout.clone()
    };
    let job = CheckJob { settings, run, goal, limit, workdir };
    let tree = checkout.tree_of(&checked.commit)?;
    let mut copy = Copy::create(&job, &checked.commit)?;
    // The commit may name a submodule's commit that only the person's checkout has.
    copy.workspace.init_submodules(&checkout)?;
    let (failure, tests_passed, output) = match run_on(&job, &mut copy, &checked)? {
        Ok(passed) => (None, passed.tests.map(|tests| tests.passed), passed.tail),
        Err(FailedRun { result, tail }) => (Some(result), None, tail),
    };
    Ok(CommitCheck { checked, tree, failure, tests_passed, output, lent: copy.lent })
}

/// The other version of the tests comes first, as in a confirmation.
fn run_on(
    job: &CheckJob<'_>,
    copy: &mut Copy,
    checked: &CommitToCheck,
) -> Result<Result<Outcome, FailedRun>, Failure> {
    if let Some(failure) = copy.prepare(job)? {
        return Ok(Err(failure));
    }
    let earlier = run_earlier_tests(job, copy, checked)?;
    let as_it_is = job.run_in(&copy.workspace)?;
    let failure = job.goal.failure_of_other_commit(&as_it_is).or_else(|| {
        let (outcome, files) = earlier?;
        let failure = job.goal.failure_of_changed_tests(&outcome, &as_it_is, !copy.lent.is_empty());
        failure.map(|FailedRun { result, tail }| FailedRun {
            result: format!("it passes only with its changes to {files}: {result}"),
            tail,
        })
    });
    let doubt = || copy.doubt().map(|result| FailedRun { result, tail: as_it_is.tail.clone() });
    Ok(failure.or_else(doubt).map_or(Ok(as_it_is), Err))
}

/// Runs the commit's code under the tests of `tests_from`, and names the files that differ.
/// `None` where those are the commit's own.
fn run_earlier_tests(
    job: &CheckJob<'_>,
    copy: &Copy,
    CommitToCheck { commit, tests_from }: &CommitToCheck,
) -> Result<Option<(Outcome, String)>, Failure> {
    let Some(earlier) = tests_from else { return Ok(None) };
    let versions = Versions::between(job, PersonsFiles::of(earlier, &job.workdir)?, commit)?;
    let Some(tree) = versions.persons_tests else { return Ok(None) };
    let (files, ..) = job.workdir.compare_trees(&tree, &commit.0, 0)?;
    let mut names: Vec<_> = files.iter().take(NAMED_FILES).map(|file| file.path.clone()).collect();
    if files.len() > NAMED_FILES {
        names.push(text::count(files.len() - NAMED_FILES, "more file"));
    }
    copy.switch_to(&tree)?;
    let outcome = job.run_in(&copy.workspace)?;
    copy.switch_to(&commit.0)?;
    Ok(Some((outcome, names.join(", "))))
}
