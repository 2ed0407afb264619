//! What a run's work builds on. A branch may have that content without its history.

use baton_core::failure::Failure;
use baton_core::ids::CommitId;
use baton_core::run::{CommitKind, Run};
use baton_workspace::Workspace;

/// The commits that some runs build on, the newest first.
#[derive(Default)]
pub(crate) struct Bases {
    /// The commits that the runs started from, or were last updated to.
    pub all: Vec<CommitId>,
    /// Those of them that hold the person's uncommitted work.
    pub handed_over: Vec<CommitId>,
}

impl Bases {
    /// Finds the bases of `runs` that are ancestors of `work` and not of `onto`.
    pub fn find(
        runs: &[Run],
        work: &CommitId,
        onto: &CommitId,
        here: &Workspace,
    ) -> Result<Self, Failure> {
        let mut bases = Self::default();
        for run in runs {
            let first = run.spec.worktree.as_ref().map(|worktree| &worktree.base);
            for base in run.work.base.iter().chain(first) {
                if !bases.all.contains(base)
                    && here.has_commit(base)?
                    && here.reaches(work, base)?
                    && !here.reaches(onto, base)?
                {
                    bases.all.push(base.clone());
                    if here.commit_kind(base)? == Some(CommitKind::HandOver) {
                        bases.handed_over.push(base.clone());
                    }
                }
            }
        }
        Ok(bases)
    }
}
