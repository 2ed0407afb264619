//! `git: {events: [commit]}`. The mark is the tip of each watched branch.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use baton_config::workflow::Patterns;
use baton_core::failure::Failure;
use baton_core::ids::CommitId;
use baton_core::run::Run;
use baton_core::text;
use baton_ledger::firings::{Fired, Outcome};
use baton_ledger::{RunFilter, RunLog};
use baton_runs::{GitEvent, TriggerEvent, is_run_branch};
use baton_workspace::{Direct, Workspace};
use jiff::{SignedDuration, Timestamp};

use super::context::PollContext;

/// How many of a project's latest runs a commit is traced to.
const RUNS_SEARCHED: u32 = 200;
/// For how long after its last event a run's worktree is asked too, which costs a process.
const RECENT: SignedDuration = SignedDuration::from_hours(24);

type Tips = BTreeMap<String, CommitId>;

pub fn poll(context: &mut PollContext<'_>, branches: Option<&Patterns>) -> Result<bool, Failure> {
    let project = context.checkout.project();
    let git_dir =
        project.git_dir.as_ref().ok_or_else(|| Failure::new("it is no git repository"))?;
    for refs in ["refs/heads", "reftable"] {
        watch_tree(context, &git_dir.join(refs))?;
    }
    let mut watched = context.checkout.branches(None)?;
    watched.retain(|(branch, _)| {
        !is_run_branch(branch) && branches.is_none_or(|branches| branches.matches(branch))
    });
    let tips: Tips = watched.iter().cloned().collect();
    let Some(before) = context.mark::<Tips>()? else { return context.advance(&tips, Vec::new()) };
    if before == tips {
        return Ok(false);
    }
    // However many branches have moved, the newest commit that may fire stands for them all.
    let mut chosen = None;
    for (branch, tip) in watched.iter().filter(|(_, tip)| !before.values().any(|old| old == tip)) {
        let Some(fired) = new_commit(context, branch, tip, &before)? else { continue };
        if fired.outcome == Outcome::Queued {
            chosen = Some(fired);
            break;
        }
        chosen.get_or_insert(fired);
    }
    context.advance(&tips, Vec::from_iter(chosen))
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

/// `None` if a watched branch held the commit already, as after a reset.
fn new_commit(
    context: &PollContext<'_>,
    branch: &str,
    tip: &CommitId,
    before: &Tips,
) -> Result<Option<Fired>, Failure> {
    let checkout = context.checkout;
    if !checkout.is_unreachable_from(tip, before.values())? {
        return Ok(None);
    }
    let (author, subject) = (checkout.author(tip)?, checkout.subject(tip)?);
    let trigger = TriggerEvent::Git {
        event: GitEvent::Commit,
        branch: branch.into(),
        commit: tip.clone(),
        previous: before.get(branch).cloned(),
        author: text::clip(&author, 500).into(),
        subject: text::clip(&subject, 500).into(),
    };
    let maker = maker(context, checkout.work_landed_by(tip)?.as_ref().unwrap_or(tip))?;
    Ok(Some(context.changed_by(maker.as_ref(), &trigger)))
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
