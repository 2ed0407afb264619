//! What a run has changed.

use baton_core::failure::Failure;
use baton_core::ids::CommitId;
use baton_core::run::Spec;

use crate::story::Stretch;
use crate::{Runs, places};

impl Runs {
    /// From the commit that the run started on to its files as they are now, or to its last commit if
    /// the worktree is gone.
    pub fn diff(&self, spec: &Spec, stat: bool) -> Result<Vec<u8>, Failure> {
        self.diff_since(spec, None, stat)
    }

    /// What changed while one holder had the work. The last stretch reaches as far as [`Self::diff`].
    pub fn diff_of(&self, spec: &Spec, stretch: &Stretch) -> Result<Vec<u8>, Failure> {
        match (&stretch.from, &stretch.to) {
            (Some(from), Some(to)) => Ok(places::checkout(spec).diff_commits(from, &to.0, false)?),
            (from, _) => self.diff_since(spec, from.as_ref(), false),
        }
    }

    fn diff_since(
        &self,
        spec: &Spec,
        from: Option<&CommitId>,
        stat: bool,
    ) -> Result<Vec<u8>, Failure> {
        let id = spec.id;
        let Some(worktree) = &spec.worktree else {
            return Err(Failure::new(format!("{id} works in a plain folder, so it has no diff"))
                .hint(format!("`lk logs {id}` lists what the agent did")));
        };
        let from = from.unwrap_or(&worktree.base);
        if let Some(files) = places::worktree(spec) {
            return Ok(files.diff_working(from, stat)?);
        }
        let checkout = places::checkout(spec);
        let last = places::last_commit(&self.read(id)?, worktree, &checkout)?;
        Ok(checkout.diff_commits(from, &last.0, stat)?)
    }
}
