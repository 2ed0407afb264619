//! Whose commits the work is made of.

use baton_core::failure::Failure;
use baton_core::ids::CommitId;
use baton_core::run::{Event, Holder};
use baton_workspace::{CommitLine, Workspace};

use super::work::Work;
use crate::Runs;
use crate::bases::Bases;

impl Runs {
    /// Those of `commits` that were there before the work began, as on another branch.
    pub(super) fn earlier_commits(
        &self,
        work: &Work,
        bases: &Bases,
        onto: &CommitId,
        commits: &[CommitLine],
        here: &Workspace,
    ) -> Result<Vec<CommitLine>, Failure> {
        let checkpoints = match work.task.as_ref().filter(|_| !bases.all.is_empty()) {
            Some(task) => self.open_task(task, here)?.checkpoint_commits()?,
            None => Vec::new(),
        };
        let mut before = Vec::new();
        for run in &work.runs {
            let Some(base) = run.work.base.as_ref().filter(|base| bases.all.contains(base)) else {
                continue;
            };
            // The run that it builds on is among `work.runs`, and speaks for its own commits.
            let is_runs = run.spec.builds_on.is_some()
                && run.spec.worktree.as_ref().is_some_and(|worktree| worktree.base == *base);
            if !is_runs && (!checkpoints.contains(base) || !run.spec.continues_task) {
                before.extend(here.commits(onto, base)?);
            }
        }
        before.retain(|commit| !bases.handed_over.contains(&commit.id));
        Ok(commits.iter().filter(|commit| before.contains(commit)).cloned().collect())
    }

    /// Those of `commits` that the person had made before, handed over, made in a take-over, their turn or a pause, or
    /// made by hand on the run's branch after its last checkpoint commit.
    pub(super) fn persons_commits(
        &self,
        work: &Work,
        bases: &Bases,
        commits: &[CommitLine],
        earlier: &[CommitLine],
        here: &Workspace,
    ) -> Result<Vec<CommitLine>, Failure> {
        let mut ranges = Vec::new();
        for run in &work.runs {
            let mut last = run.spec.worktree.as_ref().map(|worktree| worktree.base.clone());
            self.replay(run.spec.id, |logged, _| {
                if let Event::Committed { by, saved, .. } = logged.event {
                    let from = last.replace(saved.commit.clone()).filter(|_| *by == Holder::Person);
                    ranges.extend(from.map(|from| (from, saved.commit.clone())));
                }
            })?;
        }
        let last = work.run.as_ref().and_then(|run| run.work.last_commit.clone());
        ranges.extend(last.map(|last| (last, work.commit.clone())));
        let mut theirs = earlier.to_vec();
        // A run may start from another's branch.
        theirs.retain(|commit| commit.kind.is_none());
        for (from, to) in ranges {
            if here.has_commit(&from)? && here.has_commit(&to)? {
                theirs.extend(here.commits(&from, &to)?);
            }
        }
        let is_theirs = |commit: &&CommitLine| {
            theirs.contains(commit) || bases.handed_over.contains(&commit.id)
        };
        Ok(commits.iter().filter(is_theirs).cloned().collect())
    }
}
