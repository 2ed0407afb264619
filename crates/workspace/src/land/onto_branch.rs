//! Landing on the branch that is checked out, while the person may be using git there too.
//!
//! The commit is made on no ref. The branch then moves to it in one step, which fails unless the
//! branch is still where the landing was planned.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use baton_core::ids::CommitId;
use baton_process::Limit;

use super::checkout_update::{CheckoutUpdate, set_entries, write_whole};
use super::index_lock::IndexLock;
use super::types::{
    Change, LandRequest, Landing, LandingCommit, Obstacle, Recovery, UndoCause, paths_of,
};
use crate::merge::names;
use crate::state::branch_ref;
use crate::{Head, Result, Workspace};

/// A file in an update's folder with the commit that the branch is about to move to.
const COMMIT: &str = "commit";
/// The refs under this hold the edits that a failed landing took out of the checkout.
const EDITS_REFS: &str = "refs/baton/kept/landing";

type Attempt<T> = Result<Result<T, UndoCause>>;

impl Workspace {
    /// Commits the landing in this working copy, whose HEAD it was planned on, as the person's
    /// own `git commit` would. Their other uncommitted files stay as they are.
    pub fn land(
        &self,
        landing: &Landing,
        request: &LandRequest,
    ) -> Result<Result<LandingCommit, Obstacle>> {
        drop(IndexLock::take(self)?);
        if let Some(cause) = self.moved_away(landing, request.branch)? {
            return Ok(Err(Obstacle::undone(cause)));
        }
        if let Some(obstacle) = self.obstacle(landing, request.handed_over)? {
            return Ok(Err(obstacle));
        }
        let list = ["ls-files", "-z", "--modified", "--others", "--exclude-standard"];
        let uncommitted = &self.git(&list).paths()? - &landing.paths();
        // Finishing or undoing the landing must not be stopped halfway.
        let unlimited = self.with_limit(Limit::default());
        let update =
            CheckoutUpdate::new(&unlimited, &landing.onto.0, &landing.tree, &landing.changes)?;
        let attempt = update.apply().and_then(|()| {
            match self.commit_update(&update, landing, request, &uncommitted)? {
                Ok(commit) => unlimited.move_branch(&update, landing, request, commit),
                Err(cause) => Ok(Err(cause)),
            }
        });
        let cause = match attempt {
            Ok(Ok(commit)) => return self.after_commit(commit, landing, request),
            Ok(Err(cause)) => Ok(cause),
            Err(error) if unlimited.reached_commit(&update)?.is_some() => return Err(error),
            Err(error) => Err(error),
        };
        let taken = unlimited.taken(&update)?;
        let edits = cause.is_ok().then(|| unlimited.keep_edits(landing, &taken).ok()).flatten();
        update.undo(&taken)?;
        Ok(Err(Obstacle::Undone { cause: cause?, edits: edits.flatten(), taken: names(&taken) }))
    }

    /// Finishes or undoes each landing that was killed here. None may be under way.
    pub fn recover_landings(&self) -> Result<Vec<Recovery>> {
        IndexLock::remove_abandoned(self)?;
        CheckoutUpdate::interrupted(self)?.iter().map(|update| self.recover(update)).collect()
    }

    fn recover(&self, update: &CheckoutUpdate) -> Result<Recovery> {
        if let Some(commit) = self.reached_commit(update)? {
            let lock = IndexLock::take(self)?;
            // An entry that has changed since is either landed, or the person's.
            let mut paths = &update.paths() | &self.paths_between(&update.trees.onto, &commit.0)?;
            paths = &paths - &self.staged(&update.trees.staged)?;
            let mut changes = self.changes_to(&update.trees.staged, "HEAD")?;
            changes.retain(|change| paths.contains(&change.path));
            let next = lock.prepare(&changes, &update.folder)?;
            lock.replace(&next)?;
            update.finish()?;
            return Ok(Recovery::Finished(commit));
        }
        let files = self.tree_with_files(&update.trees.merged, &update.paths())?;
        let mut edited = self.paths_between(&update.trees.merged, &files)?;
        edited.retain(|path| self.has_file(path));
        update.undo(&(&edited | &self.taken(update)?))?;
        Ok(Recovery::Undone)
    }

    /// The update's commit, if HEAD has it.
    fn reached_commit(&self, update: &CheckoutUpdate) -> Result<Option<CommitId>> {
        let commit = fs::read_to_string(update.folder.join(COMMIT)).ok().map(CommitId);
        let Some((commit, head)) = commit.zip(self.head()?) else { return Ok(None) };
        Ok((self.has_commit(&commit)? && self.reaches(&head, &commit)?).then_some(commit))
    }

    /// Runs the hooks, and commits the landing's index on no ref. What a hook stages goes in,
    /// unless it is the person's `uncommitted` work.
    fn commit_update(
        &self,
        update: &CheckoutUpdate,
        landing: &Landing,
        request: &LandRequest,
        uncommitted: &BTreeSet<PathBuf>,
    ) -> Attempt<CommitId> {
        let index = update.index();
        let message = match self.run_commit_hooks(landing, request, &index)? {
            Ok(message) => message,
            Err(said) => return Ok(Err(UndoCause::Refused(said))),
        };
        let write_tree = || update.git(&["write-tree"]).durable().line();
        let mut swept_in = self.changes_to(&write_tree()?, &landing.tree)?;
        swept_in.retain(|change| {
            uncommitted.contains(&change.path) || landing.leftovers.contains(&change.path)
        });
        set_entries(update.git(&[]), &swept_in)?;
        let tree = write_tree()?;
        if tree == self.tree_of(&landing.onto)? {
            return Ok(Err(UndoCause::Refused("a hook has unstaged all of the work".into())));
        }
        let merged = (!request.squash).then_some(&landing.work);
        let parents: Vec<_> = [&landing.onto].into_iter().chain(merged).collect();
        Ok(self.commit_as_user(&tree, &parents, message)?.map_err(UndoCause::Refused))
    }

    /// Moves the branch to `commit` and brings the person's index along, unless they have done
    /// something meanwhile that this would overwrite or contradict.
    fn move_branch(
        &self,
        update: &CheckoutUpdate,
        landing: &Landing,
        request: &LandRequest,
        commit: CommitId,
    ) -> Attempt<CommitId> {
        let lock = IndexLock::take(self)?;
        if let Some(cause) = self.moved_away(landing, request.branch)? {
            return Ok(Err(cause));
        }
        let onto = &landing.onto.0;
        let mut changes = self.changes_to(onto, &commit.0)?;
        let committed = paths_of(&changes);
        let is_leftover = |change: &&Change| landing.leftovers.contains(&change.path);
        changes.extend(landing.changes.iter().filter(is_leftover).cloned());

        let restaged = &self.staged(&update.trees.staged)? & &paths_of(&changes);
        let overwritten = &(&restaged & &self.staged(&commit.0)?) & &self.staged(onto)?;
        let files = self.tree_with_files(&commit.0, &(&committed & &landing.paths()))?;
        let reverted =
            &self.paths_between(&commit.0, &files)? - &self.paths_between(onto, &files)?;
        let disturbed = &overwritten | &reverted;
        if !disturbed.is_empty() {
            return Ok(Err(UndoCause::FilesChanged(names(&disturbed))));
        }

        let next = lock.prepare(&changes, &update.folder)?;
        write_whole(&update.folder.join(COMMIT), commit.0.as_bytes())?;
        let name = branch_ref(request.branch);
        if let Err(said) = self.update_ref_as_user(&name, &commit, &landing.onto)?
            && self.resolve(&name)?.as_ref() != Some(&commit)
        {
            let moved = self.moved_away(landing, request.branch)?;
            return Ok(Err(moved.unwrap_or(UndoCause::Refused(said))));
        }
        lock.replace(&next)?;
        update.finish().map(|()| Ok(commit))
    }

    /// Says how the checkout is no longer where the landing was planned.
    fn moved_away(&self, landing: &Landing, branch: &str) -> Result<Option<UndoCause>> {
        Ok(match self.head_and_branch()? {
            Some(Head { commit, branch: Some(now) }) if now == branch && commit != landing.onto => {
                Some(UndoCause::BranchMoved(commit))
            }
            Some(Head { branch: Some(now), .. }) if now == branch => {
                self.unfinished()?.map(UndoCause::Unfinished)
            }
            _ => Some(UndoCause::Switched(self.branch()?)),
        })
    }

    /// Runs the hooks that have no say, and finds what they have left of the commit.
    fn after_commit(
        &self,
        made: CommitId,
        landing: &Landing,
        request: &LandRequest,
    ) -> Result<Result<LandingCommit, Obstacle>> {
        let _ = self.hook("post-commit", &[]);
        let _ = self.hook("post-merge", &[if request.squash { "1" } else { "0" }.as_ref()]);
        let this = self.with_limit(Limit::default());
        let commit = match this.resolve(&branch_ref(request.branch))? {
            Some(tip) if this.reaches(&tip, &made)? => made,
            // Amended, and still with every file that was landed.
            Some(tip)
                if this.work_landed_by(&tip)?.as_ref() == Some(&landing.work)
                    && this.resolve(&format!("{tip}^"))?.as_ref() == Some(&landing.onto)
                    && this
                        .paths_between(&landing.onto.0, &made.0)?
                        .is_subset(&this.paths_between(&landing.onto.0, &tip.0)?) =>
            {
                tip
            }
            _ => return Ok(Err(Obstacle::Dropped(made))),
        };
        Ok(Ok(LandingCommit {
            files: names(&this.paths_between(&landing.onto.0, &commit.0)?),
            changed_by_hooks: names(&this.paths_between(&landing.tree, &commit.0)?),
            commit,
        }))
    }

    /// The update's paths that the person has staged, committed or checked out as they now are.
    fn taken(&self, update: &CheckoutUpdate) -> Result<BTreeSet<PathBuf>> {
        let restaged = &self.staged(&update.trees.staged)? & &update.paths();
        if restaged.is_empty() {
            return Ok(restaged);
        }
        Ok(&restaged - &self.staged(&self.tree_with_files(&update.trees.merged, &restaged)?)?)
    }

    /// Commits any edits made to the landing's files meanwhile, since undoing it overwrites them.
    fn keep_edits(&self, landing: &Landing, taken: &BTreeSet<PathBuf>) -> Result<Option<CommitId>> {
        let tree = self.tree_with_files(&landing.tree, &(&landing.paths() - taken))?;
        let changed = self.paths_between(&landing.tree, &tree)?;
        let is_edited = !changed.is_disjoint(&self.paths_between(&landing.onto.0, &tree)?);
        let message = "Edits made during a landing that was refused";
        if !is_edited {
            return Ok(None);
        }
        let commit = self.commit(&tree, &[&landing.work], message)?;
        let name = format!("{EDITS_REFS}/{}", commit.short());
        // Without the ref the commit must still be named, since it lasts until git prunes it.
        let _ = self.git(&["update-ref", &name, &commit.0]).run();
        Ok(Some(commit))
    }
}
