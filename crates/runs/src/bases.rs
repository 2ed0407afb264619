//! What a run's work builds on. A branch may have that content without its history.

use baton_core::failure::Failure;
use baton_core::ids::{CommitId, RunId};
use baton_core::run::Summary;
use baton_workspace::Workspace;

use crate::Runs;
use crate::origin::HANDED_OVER;

/// The newest first.
#[derive(Default)]
pub(crate) struct Bases {
    /// The commits that the runs started from, or were last updated to.
    pub all: Vec<CommitId>,
    /// Those of them that hold the person's uncommitted work.
    pub handed_over: Vec<CommitId>,
}

impl Runs {
    /// Those of `runs` that are part of `work`, and that `onto` lacks.
    pub(crate) fn bases(
        &self,
        runs: &[Summary],
        work: &CommitId,
        onto: &CommitId,
        here: &Workspace,
    ) -> Result<Bases, Failure> {
        let mut bases = Bases::default();
        for run in runs {
            for base in run.base.clone().into_iter().chain(self.first_base(run.id)?) {
                let is_new = !bases.all.contains(&base)
                    && here.has_commit(&base)?
                    && here.reaches(work, &base)?
                    && !here.reaches(onto, &base)?;
                if !is_new {
                    continue;
                }
                if here.subject(&base)? == HANDED_OVER {
                    bases.handed_over.push(base.clone());
                }
                bases.all.push(base);
            }
        }
        Ok(bases)
    }

    /// The commit that a run started from. An update gives the run another base.
    fn first_base(&self, id: RunId) -> Result<Option<CommitId>, Failure> {
        Ok(self.read(id)?.spec.worktree.map(|worktree| worktree.base))
    }
}
