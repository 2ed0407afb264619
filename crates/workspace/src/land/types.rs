//! A planned landing, the request to commit it, and the reasons to refuse it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use baton_core::ids::CommitId;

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
    pub(super) tree: String,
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

/// Why work was not landed. Nothing has changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Conflicts(Vec<String>),
    /// Uncommitted, untracked or ignored files that would be overwritten.
    WouldOverwrite(Vec<String>),
    /// Staged changes that would become part of the commit.
    Staged(Vec<String>),
    /// A hook, the signer or git itself would not make the commit.
    Refused {
        said: String,
        /// A commit with what was written to the landed files meanwhile, as by a formatter.
        edits: Option<CommitId>,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct LandRequest<'a> {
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
        self.changes.iter().map(|change| change.path.clone()).collect()
    }
}
