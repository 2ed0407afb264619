//! Looking at the working copy, as far as the verdicts need it.

use baton_core::content::ContentId;
use baton_core::failure::Failure;
use baton_core::task::{Absent, Evidence, EvidenceStatus, Present, Statement, Task, TaskState};
use baton_workspace::Workspace;

/// Each look-up of changed files runs git, so a Pack makes only the newest few.
pub const DIFFS_IN_A_PACK: usize = 4;
pub const DIFFS_ON_REQUEST: usize = 64;

/// The present content of each scope that bears on this Evidence. A scope that cannot be read is
/// left out, and what rests on it is then not verified.
pub fn contents<'a>(
    workspace: &Workspace,
    task: &'a Task,
    evidence: impl Iterator<Item = &'a Evidence>,
) -> Present {
    contents_given(None, workspace, task, evidence)
}

/// What decides whether the Task can be completed. Here, files that cannot be read are a failure.
pub fn for_completion(workspace: &Workspace, task: &Task) -> Result<Present, Failure> {
    let whole = task.completing_runs().next().map(|_| workspace.snapshot(&[])).transpose()?;
    Ok(contents_given(whole, workspace, task, task.completing_runs()))
}

/// Reads the whole content of a repository while `work` reads the ledger.
pub fn whole_during<T>(workspace: &Workspace, work: impl FnOnce() -> T) -> (Option<ContentId>, T) {
    std::thread::scope(|scope| {
        let whole = workspace.project().is_git().then(|| scope.spawn(|| workspace.snapshot(&[])));
        let done = work();
        (whole.and_then(|whole| whole.join().ok()?.ok()), done)
    })
}

/// As [`contents`], where the `whole` content may be known already.
pub fn contents_given<'a>(
    whole: Option<ContentId>,
    workspace: &Workspace,
    task: &'a Task,
    evidence: impl Iterator<Item = &'a Evidence>,
) -> Present {
    let snapshot = |scope: &[String]| {
        let known = whole.clone().filter(|_| scope.is_empty());
        Some((scope.to_vec(), known.or_else(|| workspace.snapshot(scope).ok())?))
    };
    let contents = task.scopes(evidence).into_iter().filter_map(snapshot).collect();
    Present { contents, ..Present::default() }
}

/// Whether a Task's work is known to be missing here.
pub fn absent(workspace: &Workspace, task: &Task, present: &Present) -> Option<Absent> {
    if task.broken.is_some() {
        return None;
    }
    if let Some((commit, _)) = &task.commit {
        let lacks = matches!(workspace.has_commit(commit), Ok(false));
        return lacks.then(|| Absent::Commit(commit.clone()));
    }
    let latest = task.evidence.all().last().filter(|_| task.state == TaskState::Open)?;
    let now = present.content_for(latest)?;
    let is_known = latest.ran_on(now)
        || present.changed_since(latest).is_some()
        || !matches!(workspace.changes(&Present::key(latest).1, now), Ok(None));
    (!is_known).then_some(Absent::Content(latest.number))
}

/// Names the files that made the newest of these statements stale.
pub fn name_changes(
    workspace: &Workspace,
    task: &Task,
    statements: &[&Statement],
    present: &mut Present,
    most: usize,
) {
    let mut tried = Vec::new();
    for statement in statements.iter().rev() {
        let EvidenceStatus::Stale(number) = task.status(statement, present) else { continue };
        let Some(evidence) = task.evidence.get(number) else { continue };
        let key = Present::key(evidence);
        if tried.contains(&key) {
            continue;
        }
        if tried.len() == most {
            return;
        }
        tried.push(key.clone());
        let changes = present.content_for(evidence).map(|now| workspace.changes(&key.1, now));
        if let Some(Ok(Some(changes))) = changes {
            present.changed.insert(key, changes.into_iter().map(|change| change.path).collect());
        }
    }
}
