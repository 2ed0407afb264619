//! `git`. The mark is the tip of each watched branch.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use baton_config::workflow::{Coalesce, GitEvent, GitTrigger};
use baton_core::failure::Failure;
use baton_core::ids::CommitId;
use baton_core::run::Run;
use baton_core::text;
use baton_ledger::firings::{Fired, Outcome};
use baton_ledger::{RunFilter, RunLog};
use baton_runs::{RunBranches, TriggerEvent};
use baton_workspace::{AuthoredCommit, Direct, Workspace};
use jiff::{SignedDuration, Timestamp};

use super::context::{PollContext, fired};

/// How many of a branch's new commits are looked at.
const MAX_COMMITS: usize = 100;
/// How many of a project's latest runs a commit is traced to.
const RUNS_SEARCHED: u32 = 200;
/// For how long after its last event a run's worktree is asked too, which costs a process.
const RECENT: SignedDuration = SignedDuration::from_hours(24);

type Tips = BTreeMap<String, CommitId>;

pub fn poll(context: &mut PollContext<'_>, git: &GitTrigger) -> Result<bool, Failure> {
    let project = context.checkout.project();
    let git_dir =
        project.git_dir.as_ref().ok_or_else(|| Failure::new("it is no git repository"))?;
    for refs in ["refs/heads", "reftable"] {
        watch_tree(context, &git_dir.join(refs))?;
    }
    let mut watched = context.checkout.branches(None)?;
    let of_runs = RunBranches::read(context.ledger, project)?;
    watched.retain(|(branch, _)| {
        !of_runs.contains(branch)
            && git.branches.as_ref().is_none_or(|branches| branches.matches(branch))
    });
    let tips: Tips = watched.iter().cloned().collect();
    let Some(before) = context.mark::<Tips>()? else { return context.advance(&tips, Vec::new()) };
    if before == tips {
        return Ok(false);
    }
    let mut found = Vec::new();
    for (branch, tip) in watched.iter().rev() {
        let commits = match git.event {
            GitEvent::Commit if !before.values().any(|old| old == tip) => {
                context.checkout.new_commits(tip, before.values(), MAX_COMMITS)?
            }
            GitEvent::BranchCreated if !before.contains_key(branch) => {
                context.checkout.new_commits(tip, [], 1)?
            }
            _ => continue,
        };
        found.extend(firings(context, git, (branch, before.get(branch)), commits)?);
    }
    // Each new branch is an event of its own, where a commit stands for those before it.
    let found = if git.event == GitEvent::Commit { context.collapse(found) } else { found };
    context.advance(&tips, found)
}

fn watch_tree(context: &mut PollContext<'_>, folder: &Path) -> Result<(), Failure> {
    if folder.is_dir() {
        context.watch(folder)?;
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                watch_tree(context, &entry.path())?;
            }
        }
    }
    Ok(())
}

/// A firing for each of a branch's new commits, which come the newest first and leave the oldest
/// first.
fn firings(
    context: &PollContext<'_>,
    git: &GitTrigger,
    (branch, previous): (&str, Option<&CommitId>),
    commits: Vec<AuthoredCommit>,
) -> Result<Vec<Fired>, Failure> {
    let (mut firings, mut made_by) = (Vec::new(), None);
    for AuthoredCommit { id, author, email, subject } in commits {
        let trigger = TriggerEvent::Git {
            event: git.event,
            branch: branch.into(),
            commit: id.clone(),
            previous: previous.cloned(),
            author: text::clip(&author, 500).into(),
            subject: text::clip(&subject, 500).into(),
        };
        let mut firing = context.with_condition(fired(&trigger, None));
        if git.excludes(&author, &email) {
            let reason = format!("author_not has {}", text::gist(&author, 60));
            firing.outcome = Outcome::Skipped { reason };
        } else if firing.outcome == Outcome::Queued {
            // Tracing costs processes, so it is done only for a commit that can get a run.
            if made_by.is_none() || context.entry.coalesce == Some(Coalesce::All) {
                let work = context.checkout.work_landed_by(&id)?.unwrap_or(id);
                made_by = Some(maker(context, &work)?);
            }
            firing = context.changed_by(made_by.as_ref().and_then(Option::as_ref), &trigger);
        }
        firings.insert(0, firing);
    }
    Ok(firings)
}

/// The run that made a commit: its branch holds it or its worktree was at it, and its base lacks it.
fn maker(context: &PollContext<'_>, commit: &CommitId) -> Result<Option<Run>, Failure> {
    let (project, holders) = (context.checkout.project(), context.checkout.branches(Some(commit))?);
    for row in context.ledger.runs(RunFilter::Project(&project.key), Some(RUNS_SEARCHED))? {
        let run = &row.summary;
        let (Some(branch), Some(base)) = (&run.branch, &run.base) else { continue };
        let is_recent =
            !run.state.has_ended() || Timestamp::now().duration_since(row.updated) < RECENT;
        let worktree = Workspace::at(project.clone(), run.workdir.clone(), Arc::new(Direct));
        let had_it = holders.iter().any(|(holder, _)| holder == branch)
            || is_recent && worktree.was_at(commit).unwrap_or(false);
        if had_it && context.checkout.is_unreachable_from(commit, [base])? {
            return Ok(Some(RunLog::read(context.ledger, run.id)?));
        }
    }
    Ok(None)
}
