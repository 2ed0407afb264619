//! A planned landing, the request to commit it, and the reasons to refuse it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use baton_core::ids::CommitId;

use crate::Unfinished;
use crate::merge::names;
use crate::temp_index::GITLINK;

pub(super) const DELETED: &str = "000000";

/// A merge without conflicts that has yet to be committed.
#[derive(Clone, Debug)]
pub struct Landing {
    pub onto: CommitId,
    pub work: CommitId,
    /// A commit of the work whose content `onto` has, though not the commit itself.
    pub held: Option<CommitId>,
    pub tree: String,
    /// The changes to make to the checkout and its index.
    pub(super) changes: Vec<Change>,
    /// The paths whose change only reverts uncommitted work, and so is not in the commit.
    pub(super) leftovers: BTreeSet<PathBuf>,
}

/// One path's entry in the merged tree. A deleted path has the mode [`DELETED`].
#[derive(Clone, Debug)]
pub(super) struct Change {
    pub(super) path: PathBuf,
    pub(super) mode: String,
    pub(super) object: String,
}

pub(super) fn paths_of(changes: &[Change]) -> BTreeSet<PathBuf> {
    changes.iter().map(|change| change.path.clone()).collect()
}

/// The commit that a landing made, and that its branch has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LandingCommit {
    pub commit: CommitId,
    pub files: Vec<String>,
    /// The files in which the commit differs from the planned merge.
    pub changed_by_hooks: Vec<String>,
}

/// What became of a landing that was killed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Recovery {
    Finished(CommitId),
    Undone,
}

/// Why work was not landed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Conflicts(Vec<String>),
    /// Uncommitted, untracked or ignored files that would be overwritten.
    WouldOverwrite(Vec<String>),
    /// Staged changes that would become part of the commit.
    Staged(Vec<String>),
    /// The landing was begun, and its files are put back.
    Undone {
        cause: UndoCause,
        /// A commit with what was written to the landed files meanwhile, as by a formatter.
        edits: Option<CommitId>,
        /// The files that are not put back, since the person has staged or committed them meanwhile.
        taken: Vec<String>,
    },
    /// The commit was made, and something has taken it off the branch again.
    Dropped(CommitId),
}

impl Obstacle {
    pub(super) fn undone(cause: UndoCause) -> Self {
        Self::Undone { cause, edits: None, taken: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UndoCause {
    /// A hook, the signer or git itself would not make the commit, and printed this.
    Refused(String),
    BranchMoved(CommitId),
    /// The checkout is now on this other branch, or on none.
    Switched(Option<String>),
    Unfinished(Unfinished),
    /// These files of the landing were reverted, or staged with other content.
    FilesChanged(Vec<String>),
}

#[derive(Clone, Copy, Debug)]
pub struct LandRequest<'a> {
    /// The branch that is checked out, and the only one that may move.
    pub branch: &'a str,
    pub message: &'a str,
    pub squash: bool,
    /// Commits of the work that were made from this checkout. An uncommitted file that is still as
    /// one of them has it is not in the way: the work has taken it further.
    pub handed_over: &'a [CommitId],
}

impl Landing {
    pub fn files(&self) -> Vec<String> {
        names(&(&self.paths() - &self.leftovers))
    }

    /// Lists the submodules that the landing moves to another commit.
    pub fn submodules(&self) -> Vec<String> {
        names(self.links().map(|change| &change.path))
    }

    pub(super) fn links(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| change.mode == GITLINK)
    }

    pub(super) fn paths(&self) -> BTreeSet<PathBuf> {
        paths_of(&self.changes)
    }
}
