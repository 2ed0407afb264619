//! Checkpoint commits: saving a worktree's files whatever state it was left in.
//!
//! Each step leaves a state from which the same request reaches the same commit, so a crash
//! between two of them doubles nothing.

use baton_core::ids::CommitId;
use serde::{Deserialize, Serialize};

use crate::discover::git_dir;
use crate::git::Git;
use crate::parallel::both;
use crate::state::branch_ref;
use crate::working_tree::WrittenTree;
use crate::{Result, Workspace, lock};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckpointRequest {
    /// The run's branch, which is the only branch that the checkpoint may move.
    pub branch: String,
    pub message: String,
    /// A full ref under `refs/baton/`, for files that can't go on the branch.
    pub keep_ref: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The commit that has the files as they are now. It is an existing one if nothing changed.
    pub commit: CommitId,
    pub created: bool,
    /// The commit is under `keep_ref` only, and the worktree was not touched: something is
    /// unfinished there, or it has left the run's branch and [can't return](Workspace::can_return).
    pub aside: bool,
    /// The other branch that the worktree was found on, or the commit if HEAD was detached.
    pub switched_from: Option<String>,
    /// The paths that are not in the commit: huge untracked files, copies of credentials, nested
    /// repositories, and submodules with uncommitted work.
    pub left_out: Vec<String>,
}

impl Workspace {
    /// Commits all files, tracked and untracked, less ignored, and leaves the worktree on the
    /// run's branch. No process of the run may be at work in it.
    pub fn checkpoint(&self, request: &CheckpointRequest) -> Result<Checkpoint> {
        let CheckpointRequest { branch, message, keep_ref } = request;
        let (WrittenTree { tree, left_out }, (head, found_on, unfinished)) =
            both(|| self.write_tree(), || Ok((self.head()?, self.branch()?, self.unfinished()?)))?;
        let switched = found_on.as_ref() != Some(branch);
        // A checkpoint that was cut short has moved the branch already, and not yet HEAD.
        let is_there = || -> Result<bool> {
            let tip = self.resolve(&branch_ref(branch))?;
            let same =
                tip.map(|tip| self.tree_of(&tip)).transpose()?.is_some_and(|has| has == tree);
            Ok(same && !self.is_checked_out(branch)?)
        };
        let aside =
            unfinished.is_some() || switched && !self.can_commit_to(branch)? && !is_there()?;

        let target = if aside { keep_ref.clone() } else { branch_ref(branch) };
        let tip = if aside || switched { self.resolve(&target)? } else { head.clone() };
        let parents = self.independent(tip.as_ref(), head.as_ref())?;
        let (commit, created) = match parents[..] {
            [only] if self.tree_of(only)? == tree => (only.clone(), false),
            _ => (self.commit(&tree, &parents, message)?, true),
        };

        if !aside && self.is_linked() {
            let own = git_dir(&self.top)?;
            ["index", "HEAD"].iter().try_for_each(|name| lock::remove_stale(&own.join(name)))?;
        }
        if tip.as_ref() != Some(&commit) {
            lock::remove_stale(&self.common_dir()?.join(&target))?;
            let old = tip.as_ref().map_or("", |tip| &tip.0);
            let update = ["update-ref", "-m", "checkpoint commit", "--", &target, &commit.0, old];
            self.git(&update).durable().run()?;
        }
        if aside {
            return Ok(Checkpoint { commit, created, aside, switched_from: None, left_out });
        }

        self.reset_index(&commit.0)?;
        let mut switched_from = None;
        if switched {
            self.git(&["symbolic-ref", "-m", "checkpoint commit", "HEAD", &target]).run()?;
            switched_from = found_on.or_else(|| head.map(|head| head.short().to_owned()));
        }
        Ok(Checkpoint { commit, created, aside, switched_from, left_out })
    }

    /// Commits the files as they are on top of HEAD, or returns HEAD if it has them already. No ref,
    /// index or file changes, so the caller has to put the commit on a ref.
    pub fn commit_working_files(&self, message: &str) -> Result<Checkpoint> {
        let WrittenTree { tree, left_out } = self.write_tree()?;
        let (commit, created) = match self.head()? {
            Some(head) if self.tree_of(&head)? == tree => (head, false),
            head => (self.commit(&tree, &Vec::from_iter(&head), message)?, true),
        };
        Ok(Checkpoint { commit, created, aside: false, switched_from: None, left_out })
    }

    /// Commits `tree` on a branch whose tip is `tip`. No index or file changes.
    pub fn commit_tree_on(
        &self,
        branch: &str,
        tip: &CommitId,
        tree: &str,
        message: &str,
    ) -> Result<CommitId> {
        let (commit, target) = (self.commit(tree, &[tip], message)?, branch_ref(branch));
        let update = ["update-ref", "-m", "checkpoint commit", "--", &target, &commit.0, &tip.0];
        self.git(&update).durable().run()?;
        Ok(commit)
    }

    pub fn tree_of(&self, commit: &CommitId) -> Result<String> {
        self.git(&["rev-parse", &format!("{commit}^{{tree}}")]).line()
    }

    /// Whether `to` is `from` or one of its ancestors.
    pub fn reaches(&self, from: &CommitId, to: &CommitId) -> Result<bool> {
        Ok(self.git(&["merge-base", "--is-ancestor", &to.0, &from.0]).line_if_found()?.is_some())
    }

    pub(crate) fn reset_index(&self, commit: &str) -> Result<()> {
        // Without `-i`, git refuses if a file that it was told not to compare has been edited.
        self.git(&["read-tree", "-i", "--reset", commit]).run()?;
        self.git(&["update-index", "-q", "--ignore-submodules", "--refresh"]).run()
    }

    /// Whether the files can be committed to `branch` while HEAD is elsewhere. If HEAD lacks the
    /// branch's commits, that would undo them.
    pub fn can_commit_to(&self, branch: &str) -> Result<bool> {
        let ends = self.head()?.zip(self.resolve(&branch_ref(branch))?);
        let holds_it = ends.map_or(Ok(true), |(head, tip)| self.reaches(&head, &tip))?;
        Ok(holds_it && !self.is_checked_out(branch)?)
    }

    /// Returns the two commits, less one that is an ancestor of the other.
    fn independent<'c>(
        &self,
        tip: Option<&'c CommitId>,
        head: Option<&'c CommitId>,
    ) -> Result<Vec<&'c CommitId>> {
        Ok(match (tip, head) {
            (Some(tip), Some(head)) if tip == head || self.reaches(tip, head)? => vec![tip],
            (Some(tip), Some(head)) if self.reaches(head, tip)? => vec![head],
            _ => tip.into_iter().chain(head).collect(),
        })
    }

    pub(crate) fn commit(
        &self,
        tree: &str,
        parents: &[&CommitId],
        message: &str,
    ) -> Result<CommitId> {
        let git = self
            .git(&["commit-tree", "--no-gpg-sign", tree])
            .args(parents.iter().flat_map(|parent| ["-p", &parent.0]))
            .durable()
            .input(format!("{}\n", message.replace('\0', "").trim_end()).into_bytes());
        self.with_identity(git)?.line().map(CommitId)
    }

    /// Lets `git` commit as Baton where the person has set no identity.
    pub(crate) fn with_identity(&self, mut git: Git) -> Result<Git> {
        let is_set = |role: &str| {
            // Left to itself, git would make an identity up from the login and the host.
            let identity = self.git(&["var", &format!("{role}_IDENT")]);
            Ok(identity.settings(&["user.useConfigOnly=true"]).bytes_if_ok()?.is_some())
        };
        let (author, committer) = both(|| is_set("GIT_AUTHOR"), || is_set("GIT_COMMITTER"))?;
        for (role, is_set) in [("GIT_AUTHOR", author), ("GIT_COMMITTER", committer)] {
            if !is_set {
                git = git.env(&format!("{role}_NAME"), "Baton");
                git = git.env(&format!("{role}_EMAIL"), "baton@localhost");
            }
        }
        Ok(git)
    }
}
