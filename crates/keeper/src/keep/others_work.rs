//! Finds what others did in a stopped run's workdir and Task. It changes neither, and no failure
//! here keeps the run from going on.

use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use baton_core::failure::Failure;
use baton_core::run::notes::PersonsChanges;
use baton_core::run::{FileChanges, OthersWork, Phase, Run};
use baton_process::Limit;
use baton_tasks::run_bridge::{self, FactStatus, TaskChanges};

use super::log::log;
use super::settings::Settings;
use super::task_access::TaskAccess;

/// How long a git filter or a server that hangs can hold up a resume.
const TIMEOUT: Duration = Duration::from_secs(20);

pub fn find(settings: &Arc<Settings>, run: &Run, limit: &Limit) -> OthersWork {
    if run.status.phase == Phase::Live || !run.has_begun() {
        return OthersWork::default();
    }
    let files = files(settings, run, &limit.at_most(TIMEOUT)).map_err(log);
    let files = files.unwrap_or(FileChanges::Unknown);
    let (TaskChanges { sessions, changes }, stale) =
        task(settings, run, &files, &limit.at_most(TIMEOUT)).unwrap_or_default();
    OthersWork { files, stale, sessions, task: changes }
}

fn files(settings: &Settings, run: &Run, limit: &Limit) -> Result<FileChanges, Failure> {
    let Some((worktree, seen)) = run.spec.worktree.as_ref().zip(run.work.seen_by_agent.as_ref())
    else {
        return Ok(FileChanges::Unknown);
    };
    let exists = run.spec.workdir.join(".git").exists();
    let workspace = if exists { settings.workspace(limit)? } else { settings.checkout(limit)? };
    // A worktree that is gone comes back from its branch, or else from the last checkpoint commit.
    let head = match exists {
        true => workspace.head()?,
        false => workspace.resolve(&format!("refs/heads/{}", worktree.branch))?,
    };
    let Some(head) = head.or(run.work.last_commit.clone()) else { return Ok(FileChanges::None) };
    let now = if exists { workspace.working_tree()? } else { head.0.clone() };
    // With the lists around it, the note then fits what the engine takes from one hook.
    let room = settings.engine(run.engine).capabilities().context_limit * 2 / 5;
    let (files, patch, is_cut) = workspace.compare_trees(&seen.0, &now, room)?;
    let commits = workspace.commits(seen, &head)?;
    if files.is_empty() && commits.is_empty() {
        return Ok(FileChanges::None);
    }
    Ok(FileChanges::Known(PersonsChanges {
        files,
        commits: commits.iter().map(|it| format!("{} {}", it.id.short(), it.subject)).collect(),
        patch,
        whole: is_cut.then(|| format!("git diff {} {now:.12}", seen.short())),
        switched_from: None,
    }))
}

/// The Task's changes, and the facts that were not stale on the files as the agent left them.
fn task(
    settings: &Arc<Settings>,
    run: &Run,
    files: &FileChanges,
    limit: &Limit,
) -> Option<(TaskChanges, Vec<String>)> {
    let access = TaskAccess::new(run, settings);
    let has_changed = matches!(files, FileChanges::Known(_)) && run.spec.workdir.exists();
    let seen = run.work.seen_by_agent.clone().filter(|_| has_changed);
    let ((sender, result), run, own_limit) = (mpsc::channel(), run.clone(), limit.clone());
    thread::spawn(move || {
        let _ = sender.send(access.with_store(&own_limit, |store, here| {
            let changes = run_bridge::task_changes(store, &run)?;
            let Some(seen) = seen else { return Ok((changes, Vec::new())) };
            let before = run_bridge::facts(store, &here.as_of(&seen), run.spec.task)?;
            let now = run_bridge::facts(store, here, run.spec.task)?;
            let is_new = |fact: &&FactStatus| fact.stale && !before.contains(fact);
            Ok((changes, now.iter().filter(is_new).map(FactStatus::advice).collect()))
        }));
    });
    limit.receive(&result).map_err(log).ok()??.map_err(log).ok()
}
