//! Merging a commit's work into the person's branch, or into a new one.
//!
//! The merge is worked out without touching a file. Only here do hooks and signers run.

mod checkout_update;
mod index_lock;
mod leftovers;
mod obstacles;
mod onto_branch;
mod own_work;
mod plan;
mod trailer;
mod types;
mod user_commit;

use baton_core::ids::CommitId;

pub(crate) use self::trailer::{TRAILER, landed_work};
use self::types::Change;
pub use self::types::{LandRequest, Landing, LandingCommit, Obstacle, Recovery, UndoCause};
use crate::state::branch_ref;
use crate::{Result, Workspace};

impl Workspace {
    /// Makes the new branch `name` with the landing as one commit, and touches no file.
    pub fn land_on_new_branch(
        &self,
        landing: &Landing,
        name: &str,
        message: &str,
    ) -> Result<Result<LandingCommit, Obstacle>> {
        let commit = match self.commit_tree_as_user(landing, &[&landing.onto], message)? {
            Ok(commit) => commit,
            Err(said) => return Ok(Err(Obstacle::undone(UndoCause::Refused(said)))),
        };
        let create = ["update-ref", "-m", "land", "--", &branch_ref(name), &commit.0, ""];
        self.git(&create).durable().run()?;
        Ok(Ok(LandingCommit { commit, files: landing.files(), changed_by_hooks: Vec::new() }))
    }

    pub fn is_branch_name(&self, name: &str) -> Result<bool> {
        let valid = self.git(&["check-ref-format", &branch_ref(name)]).line_if_found()?.is_some();
        Ok(valid && !name.starts_with('-') && !matches!(name, "HEAD" | "@"))
    }

    /// Copies the submodule commits that the landing names from a run's worktree, which may be
    /// the only place that has them, and puts each under a ref.
    pub fn fetch_submodule_commits(&self, landing: &Landing, from: &Self) -> Result<()> {
        for Change { path, object, .. } in landing.links() {
            self.with_top(path).fetch_commit(&CommitId(object.clone()), &from.with_top(path))?;
        }
        Ok(())
    }
}
