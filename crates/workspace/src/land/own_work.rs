//! A run's own work on top of a commit that lacks some of what the run started from.

use baton_core::ids::CommitId;

use super::types::{Landing, Obstacle};
use crate::merge::names;
use crate::merged_tree::Merged;
use crate::{Result, Workspace};

impl Workspace {
    /// Works out `onto` with the changes of `work`, and without those of `left_out` and their
    /// history.
    pub fn plan_own_work(
        &self,
        onto: &CommitId,
        work: &CommitId,
        left_out: &[CommitId],
    ) -> Result<Result<Landing, Obstacle>> {
        // To git, this side has merged those commits and then undone them.
        let parents: Vec<_> = [onto].into_iter().chain(left_out).collect();
        let side = self.commit(&self.tree_of(onto)?, &parents, "A step towards a pull request")?;
        self.landing_of(onto, work, &side, None)
    }

    /// Makes a commit on no ref by which a run gets `tip`, the branch of its pull request. That branch
    /// has the content of the run's commit `work` without its history, and lacks `left_out`, which
    /// the run must keep.
    pub fn commit_for_run(
        &self,
        tip: &CommitId,
        work: &CommitId,
        left_out: &[CommitId],
        message: &str,
    ) -> Result<Result<CommitId, Obstacle>> {
        let mut whole = tip.clone();
        for commit in left_out {
            let Merged { tree, conflicts } = self.merged(&whole, commit)?;
            if !conflicts.is_empty() {
                return Ok(Err(Obstacle::Conflicts(names(&conflicts))));
            }
            whole = self.commit(&tree, &[&whole, commit], message)?;
        }
        self.commit(&self.tree_of(&whole)?, &[work, tip], message).map(Ok)
    }

    /// The files in which two commits conflict.
    pub fn conflicts(&self, one: &CommitId, other: &CommitId) -> Result<Vec<String>> {
        Ok(names(&self.merged(one, other)?.conflicts))
    }

    /// Whether a commit has exactly the landing's files.
    pub fn has_files_of(&self, commit: &CommitId, landing: &Landing) -> Result<bool> {
        Ok(self.tree_of(commit)? == landing.tree)
    }
}
