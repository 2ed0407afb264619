//! Whose commits the work is made of.

use baton_core::failure::Failure;
use baton_core::ids::CommitId;
use baton_core::run::{Event, Holder};
use baton_workspace::{CommitLine, Workspace};

use super::work::Work;
use super::writing::CHECKPOINT;
use crate::Runs;
use crate::bases::Bases;

impl Runs {
    /// Those of `commits` that were there before the work began, as on another branch.
    pub(super) fn brought_along(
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
            let Some(base) = run.base.as_ref().filter(|base| bases.all.contains(base)) else {
                continue;
            };
            if !checkpoints.contains(base) || !self.read(run.id)?.spec.continues_task {
                before.extend(here.commits(onto, base)?);
            }
        }
        before.retain(|commit| !bases.handed_over.contains(&commit.id));
        Ok(commits.iter().filter(|commit| before.contains(commit)).cloned().collect())
    }

    /// Those of `commits` that the person had made before, handed over, made in a take-over, or
    /// made by hand on the run's branch after its last checkpoint commit.
    pub(super) fn by_the_person(
        &self,
        work: &Work,
        bases: &Bases,
        commits: &[CommitLine],
        brought_along: &[CommitLine],
        here: &Workspace,
    ) -> Result<Vec<CommitLine>, Failure> {
        let mut stretches = Vec::new();
        for run in &work.runs {
            let mut last = None;
            self.replay(run.id, |logged, _| match logged.event {
                Event::Created(spec) => last = spec.worktree.as_ref().map(|it| it.base.clone()),
                Event::Committed { by, saved } => {
                    let from = last.replace(saved.commit.clone()).filter(|_| *by == Holder::Person);
                    stretches.extend(from.map(|from| (from, saved.commit.clone())));
                }
                _ => {}
            })?;
        }
        let last = work.run.as_ref().and_then(|run| run.work.last_commit.clone());
        stretches.extend(last.map(|last| (last, work.commit.clone())));
        let mut theirs = brought_along.to_vec();
        // A run may start from another's branch.
        theirs.retain(|commit| !commit.subject.starts_with(CHECKPOINT));
        for (from, to) in stretches {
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
