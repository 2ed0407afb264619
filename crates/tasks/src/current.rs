//! Reading as much of the working copy as the verdicts need.

use baton_core::content::ContentId;
use baton_core::failure::Failure;
use baton_core::run::Proof;
use baton_core::task::{
    CurrentContent, Evidence, EvidenceStatus, MissingWork, Statement, Task, TaskState,
};
use baton_workspace::Workspace;

/// Each look-up of changed files runs git, so a Pack makes only the newest few.
pub const DIFFS_IN_A_PACK: usize = 4;
pub const DIFFS_ON_REQUEST: usize = 64;

/// Snapshots each scope that this Evidence depends on. A scope that cannot be read is
/// left out, and what cites it is then not verified.
pub fn contents<'a>(
    workspace: &Workspace,
    task: &'a Task,
    evidence: impl Iterator<Item = &'a Evidence>,
) -> CurrentContent {
    contents_reusing(None, workspace, task, evidence)
}

/// Reads the content that decides whether the Task can be completed, and fails if it cannot.
pub fn for_completion(workspace: &Workspace, task: &Task) -> Result<CurrentContent, Failure> {
    let whole = task.completing_runs().next().map(|_| workspace.snapshot(&[])).transpose()?;
    Ok(contents_reusing(whole, workspace, task, task.completing_runs()))
}

/// Reads the whole content of a repository while `work` reads the ledger.
pub fn snapshot_during<T>(
    workspace: &Workspace,
    work: impl FnOnce() -> T,
) -> (Option<ContentId>, T) {
    std::thread::scope(|scope| {
        let whole = workspace.project().is_git().then(|| scope.spawn(|| workspace.snapshot(&[])));
        let done = work();
        (whole.and_then(|whole| whole.join().ok()?.ok()), done)
    })
}

/// Works as [`contents`] does, but reuses the snapshot `whole` of all files if there is one.
pub fn contents_reusing<'a>(
    whole: Option<ContentId>,
    workspace: &Workspace,
    task: &'a Task,
    evidence: impl Iterator<Item = &'a Evidence>,
) -> CurrentContent {
    let snapshot = |scope: &[String]| {
        let known = whole.clone().filter(|_| scope.is_empty());
        Some((scope.to_vec(), known.or_else(|| workspace.snapshot(scope).ok())?))
    };
    // All files come last, so that they don't use up the time that a small scope needs.
    let contents = task.scopes(evidence).into_iter().rev().filter_map(snapshot).collect();
    CurrentContent { contents, ..CurrentContent::default() }
}

/// Whether a working copy's files are what a proof is of. `whole` is their snapshot, if one was taken.
/// Files that can't be read are not.
pub fn is_proved(workspace: &Workspace, proof: &Proof, whole: Option<ContentId>) -> bool {
    let Some(content) = whole.or_else(|| workspace.snapshot(&[]).ok()) else { return false };
    // A commit lacks some files of the worktree that it was made in, such as huge ones.
    let is_commit = |commit| workspace.as_of(commit).snapshot(&[]).is_ok_and(|it| it == content);
    proof.is_of(&content) || proof.commit.as_ref().is_some_and(is_commit)
}

/// Finds a sign that the Task's work is missing from this clone.
pub fn missing_work(
    workspace: &Workspace,
    task: &Task,
    current: &CurrentContent,
) -> Option<MissingWork> {
    if task.broken.is_some() {
        return None;
    }
    if let Some((commit, _)) = &task.commit {
        let lacks = matches!(workspace.has_commit(commit), Ok(false));
        return lacks.then(|| MissingWork::Commit(commit.clone()));
    }
    let latest = task.evidence.all().last().filter(|_| task.state == TaskState::Open)?;
    let now = current.content_for(latest)?;
    let is_known = latest.ran_on(now)
        || current.changed_since(latest).is_some()
        || !matches!(workspace.changes(&CurrentContent::key(latest).1, now), Ok(None));
    (!is_known).then_some(MissingWork::Content(latest.number))
}

/// Names the files that made the newest of these statements stale.
pub fn add_changed_files(
    workspace: &Workspace,
    task: &Task,
    statements: &[&Statement],
    current: &mut CurrentContent,
    most: usize,
) {
    let mut tried = Vec::new();
    for statement in statements.iter().rev() {
        let EvidenceStatus::Stale(number) = task.status(statement, current) else { continue };
        let Some(evidence) = task.evidence.get(number) else { continue };
        let key = CurrentContent::key(evidence);
        if tried.contains(&key) {
            continue;
        }
        if tried.len() == most {
            return;
        }
        tried.push(key.clone());
        let changes = current.content_for(evidence).map(|now| workspace.changes(&key.1, now));
        if let Some(Ok(Some(changes))) = changes {
            current.changed.insert(key, changes.into_iter().map(|change| change.path).collect());
        }
    }
}
