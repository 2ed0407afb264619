//! What a run has changed.

use baton_core::failure::Failure;
use baton_core::ids::CommitId;
use baton_core::run::Run;

use crate::history::HolderPeriod;
use crate::{RunReader, worktrees};

impl RunReader {
    /// From the commit that the run started on to its files as they are now, or to its last commit if
    /// the worktree is gone.
    pub fn diff(&self, run: &Run, stat: bool) -> Result<Vec<u8>, Failure> {
        self.diff_since(run, None, stat)
    }

    /// What changed while one holder had the work. The last stretch reaches as far as [`Self::diff`].
    pub fn diff_of(&self, run: &Run, stretch: &HolderPeriod) -> Result<Vec<u8>, Failure> {
        match (&stretch.from, &stretch.to) {
            (Some(from), Some(to)) => {
                Ok(worktrees::checkout(&run.spec).diff_commits(from, &to.0, false)?)
            }
            (from, _) => self.diff_since(run, from.as_ref(), false),
        }
    }

    fn diff_since(
        &self,
        run: &Run,
        from: Option<&CommitId>,
        stat: bool,
    ) -> Result<Vec<u8>, Failure> {
        let (spec, id) = (&run.spec, run.spec.id);
        let Some(worktree) = &spec.worktree else {
            return Err(Failure::new(format!("{id} works in a plain folder, so it has no diff"))
                .hint(format!("`lk logs {id}` lists what the agent did")));
        };
        let from = from.or(run.work.base.as_ref()).unwrap_or(&worktree.base);
        if let Some(files) = worktrees::worktree(spec) {
            return Ok(files.diff_working(from, stat)?);
        }
        let checkout = worktrees::checkout(spec);
        let last = worktrees::last_commit(run, worktree, &checkout)?;
        Ok(checkout.diff_commits(from, &last.0, stat)?)
    }
}
