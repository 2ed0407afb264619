//! Making a checkpoint commit, as the agent's or as the person's.

use baton_core::failure::Failure;
use baton_core::run::{
    Change, Commits, Holder, Run, Saved, Snapshot, Worktree, commit_message, persons_commit_message,
};
use baton_platform::process;
use baton_process::Limit;
use baton_workspace::{Checkpoint, CheckpointRequest, Workspace};

use super::authorship::{self, Division};
use super::log::log;
use super::settings::Settings;

/// A checkpoint commit would take a lock from a git that is alive, as one that waits for its editor.
pub fn running_git(workspace: &Workspace) -> Option<Failure> {
    (workspace.index_is_locked() && process::works_in("git", workspace.top()))
        .then(|| Failure::new("a git command is still running").hint("let it finish"))
}

/// The ref for files that can't go on the run's branch.
pub fn keep_ref(worktree: &Worktree) -> String {
    format!("refs/baton/kept/{}", worktree.branch)
}

/// Commits the workdir for a change of hands.
pub fn commit(
    change: &Change,
    worktree: &Worktree,
    settings: &Settings,
    run: &Run,
    limit: &Limit,
) -> Result<(Checkpoint, Vec<Commits>), Failure> {
    let (workspace, holder) = (settings.workspace(limit)?, run.holder());
    let message = commit_message(run, change, &run.secrets(&settings.env));
    // The work is saved also where its authors can't be told apart.
    let divide = |left| authorship::divide(left, &message, run, &workspace).map_err(log).ok()?;
    let division =
        run.authorship.left.as_ref().filter(|_| holder == Holder::Agent).and_then(divide);
    commit_rest(
        division.unwrap_or(Division::all_by(holder)),
        message,
        worktree,
        settings,
        run,
        limit,
    )
}

/// Commits the person's edits before the run goes on. Without any, or in the middle of their work
/// with git, it changes nothing.
pub fn commit_edits(
    left: &Snapshot,
    settings: &Settings,
    run: &Run,
    limit: &Limit,
) -> Result<Vec<Commits>, Failure> {
    let Some(worktree) = &run.spec.worktree else { return Ok(Vec::new()) };
    let workspace = settings.workspace(limit)?;
    if !authorship::is_on_branch(run, &workspace)? || running_git(&workspace).is_some() {
        return Ok(Vec::new());
    }
    let message = commit_message(run, &Change::Save, &run.secrets(&settings.env));
    match authorship::divide(left, &message, run, &workspace)? {
        Some(division) => Ok(commit_rest(division, message, worktree, settings, run, limit)?.1),
        None => Ok(Vec::new()),
    }
}

/// `holders_message` is for a commit by whoever holds the run.
fn commit_rest(
    division: Division,
    holders_message: String,
    worktree: &Worktree,
    settings: &Settings,
    run: &Run,
    limit: &Limit,
) -> Result<(Checkpoint, Vec<Commits>), Failure> {
    let is_holders = division.rest == run.holder();
    let request = CheckpointRequest {
        branch: worktree.branch.clone(),
        message: if is_holders { holders_message } else { persons_commit_message(run.spec.id) },
        keep_ref: keep_ref(worktree),
    };
    let (checkpoint, subject) = settings.saver(&run.spec.workdir, limit)?.checkpoint(request)?;
    let saved = Saved { commit: checkpoint.commit.clone(), subject };
    Ok((checkpoint, division.commits(saved, run, &settings.workspace(limit)?)))
}
