//! Merging a commit's work into the person's branch, or into a new one.
//!
//! The merge is worked out without touching a file. Only here do hooks and signers run.

mod checkout_update;
mod leftovers;
mod obstacles;
mod plan;
mod trailer;
mod types;
mod user_commit;

use std::fs;

use baton_core::ids::CommitId;
use baton_process::Limit;

use self::checkout_update::CheckoutUpdate;
use self::types::Change;
pub use self::types::{LandRequest, Landing, Obstacle};
use crate::discover::git_dir;
use crate::git::DURABLE;
use crate::lock::ignore_missing;
use crate::state::branch_ref;
use crate::{Error, Result, Workspace};

impl Workspace {
    /// Commits the landing in this working copy, whose HEAD it was planned on, as the person's
    /// own `git commit` would. Their other uncommitted files stay as they are.
    pub fn land(
        &self,
        landing: &Landing,
        request: &LandRequest,
    ) -> Result<Result<CommitId, Obstacle>> {
        if let Some(obstacle) = self.obstacle(landing, request.handed_over)? {
            return Ok(Err(obstacle));
        }
        let own = git_dir(&self.top)?;
        let mut checkout_update = CheckoutUpdate::new(self, landing)?;
        let attempt = checkout_update.apply().and_then(|()| {
            if !request.squash {
                // Unless told so, git drops a parent that the other one reaches.
                for (name, text) in [("MERGE_MODE", "no-ff"), ("MERGE_HEAD", &landing.work.0)] {
                    let file = own.join(name);
                    fs::write(&file, text).map_err(Error::io("write", &file))?;
                }
            }
            self.commit_as_user(landing, request)
        });
        // Finishing or undoing the landing must not be stopped halfway.
        let unlimited = self.with_limit(Limit::default());
        if let Some(head) = unlimited.head()?.filter(|head| *head != landing.onto) {
            checkout_update.finish();
            // As with git's own merge, this hook has no say.
            let _ = self.hook("post-merge", &[if request.squash { "1" } else { "0" }.as_ref()]);
            return Ok(Ok(head));
        }
        let edits =
            matches!(attempt, Ok(Err(_))).then(|| unlimited.keep_edits(landing).ok()).flatten();
        checkout_update.undo()?;
        for file in ["MERGE_HEAD", "MERGE_MODE"].map(|name| own.join(name)) {
            ignore_missing(fs::remove_file(&file), &file)?;
        }
        let said = attempt?.err().unwrap_or_default();
        Ok(Err(Obstacle::Refused { said, edits: edits.flatten() }))
    }

    /// Makes the new branch `name` with the landing as one commit, and touches no file.
    pub fn land_on_new_branch(
        &self,
        landing: &Landing,
        name: &str,
        message: &str,
    ) -> Result<Result<CommitId, Obstacle>> {
        let commit = match self.commit_tree_as_user(landing, message)? {
            Ok(commit) => commit,
            Err(said) => return Ok(Err(Obstacle::Refused { said, edits: None })),
        };
        let create = ["update-ref", "-m", "land", "--", &branch_ref(name), &commit.0, ""];
        self.git(&create).settings(DURABLE).run()?;
        Ok(Ok(commit))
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

    /// Commits any edits made to the landing's files meanwhile, since undoing it overwrites them.
    fn keep_edits(&self, landing: &Landing) -> Result<Option<CommitId>> {
        let tree = self.tree_with_files(&landing.tree, landing)?;
        let message = "Edits made during a landing that was refused";
        (tree != landing.tree).then(|| self.commit(&tree, &[&landing.work], message)).transpose()
    }
}
