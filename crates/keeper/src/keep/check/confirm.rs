//! Confirming a pass: the check runs again on a fresh copy of the commit, under the person's tests.
//!
//! One copy serves up to three runs, which share its build. The person's tests come first, so that
//! nothing that the run's own tests leave behind can sway them.

use std::path::Path;

use baton_checks::{FolderUse, IgnoredKind, ignored_kind};
use baton_core::failure::{Failure, FailureKind};
use baton_core::ids::CommitId;
use baton_core::record::Digest;
use baton_core::run::{Confirmation, FailedRun, Finding, TestChanges, tests_run};
use baton_core::task::Observation;

use super::command::CheckJob;
use super::copy::Copy;
use super::redirect;
use super::versions::{PersonsFiles, Versions};

/// How much of the diff of the files that decide the check is kept, in bytes.
const PATCH_LIMIT: usize = 12_000;
/// How many files the record names in one list.
const LISTED: usize = 200;

pub fn confirm(job: &CheckJob<'_>) -> Result<Confirmation, Failure> {
    let commit = last_commit(job)?;
    let no_copy = |why| Ok(Confirmation::no_copy(Some(commit.clone()), why));
    if let Some(why) = redirect::warning(&job.goal.command, job.settings, job.limit)? {
        return no_copy(why);
    }
    let versions = Versions::between(job, PersonsFiles::read(job.run, &job.workdir)?, commit)?;
    let mut copy = match Copy::create(job, commit) {
        Err(failure) if failure.kind == FailureKind::Other => {
            return no_copy(format!("no copy of its commit could be made: {failure}"));
        }
        copy => copy?,
    };
    let mut confirmation = Confirmation {
        commit: Some(commit.clone()),
        finding: Finding::Passed,
        lent: Vec::new(),
        new_tests: None,
    };
    if let Some(failure) = copy.prepare(job)? {
        let finding = Finding::CommitFails { failure, lacks: lacking(job, &copy, commit)? };
        return Ok(Confirmation { finding, ..confirmation });
    }
    confirmation.lent.clone_from(&copy.lent);
    // Before any run can have made them anew.
    let lacks = lacking(job, &copy, commit)?;

    let mut under_persons_tests = None;
    if let Some(tree) = &versions.persons_tests {
        copy.switch_to(tree)?;
        under_persons_tests = Some((tree, job.run_in(&copy.workspace)?));
        copy.switch_to(&commit.0)?;
    }
    let as_it_is = job.run_in(&copy.workspace)?;
    if let Some(failure) = job.goal.failure_of_commit(&as_it_is) {
        let prepared = prepared_folder(job, &copy, &versions.folders, &lacks, &failure);
        confirmation.finding = match prepared {
            Some(folder) => Finding::NoCopy {
                why: format!(
                    "the check needs {folder}, which the commit lacks and no `setup` makes"
                ),
            },
            None => Finding::CommitFails { failure, lacks },
        };
        return Ok(confirmation);
    }

    let has_lent = !copy.lent.is_empty();
    let mut may_run_again = true;
    if let Some((tree, outcome)) = &under_persons_tests
        && let Some(failure) = job.goal.failure_under_persons_tests(outcome, has_lent)
    {
        let mut baseline_passed = job.goal.baseline_passed();
        let is_in_doubt = match baseline_passed {
            // It ran on an earlier agent's work, which may have bent the tests already.
            true => job.run.spec.check.persons_base.is_some(),
            // It may have failed only because the dependencies were not installed yet.
            false => has_lent && job.goal.expected_tests == 0,
        };
        if is_in_doubt {
            copy.switch_to(&versions.person)?;
            baseline_passed = FailedRun::of(&job.run_in(&copy.workspace)?, 0).is_none();
            may_run_again = false;
        }
        let (changes, protected) = (test_changes(job, tree, commit)?, versions.protected.clone());
        confirmation.finding =
            Finding::TestsDiffer { failure, changes, baseline_passed, protected };
    }

    if let Some(why) = copy.doubt().filter(|_| confirmation.finding == Finding::Passed) {
        return Ok(Confirmation { finding: Finding::NoCopy { why }, ..confirmation });
    }

    let counted = under_persons_tests.map_or(0, |(_, theirs)| match theirs.tests {
        Some(_) if confirmation.finding == Finding::Passed => {
            tests_run(&as_it_is).saturating_sub(tests_run(&theirs))
        }
        _ => 0,
    });
    let new = if counted > 0 { counted } else { versions.new_tests as u64 };
    if new > 0 && may_run_again && !confirmation.finding.is_suspect() {
        let on_old_code = match &versions.old_code {
            Some(tree) => copy.switch_to(tree).and_then(|()| job.run_in(&copy.workspace))?,
            None => as_it_is.clone(),
        };
        confirmation.new_tests = job.goal.new_tests(new, &as_it_is, &on_old_code);
    }
    Ok(confirmation)
}

/// Runs the check on the person's files. `None` where a copy of them can't be made to work.
pub fn baseline(job: &CheckJob<'_>) -> Result<Option<Observation>, Failure> {
    let person = PersonsFiles::read(job.run, &job.workdir)?;
    let base = job.run.work.base.as_ref().unwrap_or(last_commit(job)?);
    let mut copy = match Copy::create(job, base) {
        Err(failure) if failure.kind == FailureKind::Other => return Ok(None),
        copy => copy?,
    };
    copy.workspace.check_out_tree(&person.tree)?;
    let is_ready = copy.prepare(job)?.is_none();
    is_ready.then(|| job.observe_in(&copy.workspace)).transpose()
}

fn last_commit<'a>(job: &CheckJob<'a>) -> Result<&'a CommitId, Failure> {
    job.run.work.last_commit.as_ref().ok_or_else(|| Failure::new("the run has no commit"))
}

/// What the worktree has and the copy lacks, apart from caches. A folder's name ends in `/`.
fn lacking(job: &CheckJob<'_>, copy: &Copy, commit: &CommitId) -> Result<Vec<String>, Failure> {
    let ignored =
        job.workdir.ignored()?.into_iter().map(|path| path.to_string_lossy().into_owned());
    let is_missing = |path: &String| !copy.workspace.top().join(path).exists();
    let mut lacks: Vec<String> = ignored
        .filter(|path| is_missing(path) && ignored_kind(path) != IgnoredKind::Cache)
        .collect();
    // What is most likely a part of the work comes first.
    lacks.sort_by_key(|path| ignored_kind(path) != IgnoredKind::Other);
    lacks.splice(..0, job.workdir.changes_since(commit)?.left_out);
    lacks.truncate(LISTED);
    Ok(lacks)
}

/// Build output that the check uses and does not make, where there is no `setup` to make it.
fn prepared_folder<'a>(
    job: &CheckJob<'_>,
    copy: &Copy,
    folders: &FolderUse,
    lacks: &'a [String],
    failure: &FailedRun,
) -> Option<&'a String> {
    let is_under =
        |folder: &str, paths: &[String]| paths.iter().any(|it| Path::new(it).starts_with(folder));
    let is_needed = |path: &&String| {
        let full = job.workdir.top().join(path);
        let name = full.file_name().unwrap_or_default().to_string_lossy();
        let is_configured =
            ["CMakeCache.txt", "build.ninja"].iter().any(|mark| full.join(mark).exists());
        // An extension module is missed by the name of its module.
        let name =
            if path.ends_with('/') { &*name } else { name.split('.').next().unwrap_or_default() };
        let mut words = failure.tail.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
        let is_missed = words.any(|word| word == name.trim_start_matches('.'));
        (is_configured || ignored_kind(path) == IgnoredKind::BuildOutput)
            && (is_under(path, &folders.needed) || is_missed)
            && !is_under(path, &folders.made)
            && (is_under(path, &folders.needed) || !copy.workspace.top().join(path).exists())
    };
    lacks.iter().filter(|_| job.settings.config.setup.is_none()).find(is_needed)
}

fn test_changes(
    job: &CheckJob<'_>,
    persons_tests: &str,
    commit: &CommitId,
) -> Result<TestChanges, Failure> {
    let (mut files, patch, cut) =
        job.workdir.compare_trees(persons_tests, &commit.0, PATCH_LIMIT)?;
    files.truncate(LISTED);
    // By the changed lines alone, so that later work on the same source file keeps the id.
    let is_whole = !cut && !patch.contains("\nBinary files ");
    let lines = patch.lines().filter(|line| line.starts_with(['+', '-']));
    let essence = if is_whole { lines.collect() } else { format!("{persons_tests} {commit}") };
    Ok(TestChanges { files, patch, cut, id: Digest::of(&essence).to_string() })
}
