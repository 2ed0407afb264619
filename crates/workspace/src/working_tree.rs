//! The files of a working copy as a checkpoint commit would have them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::index_hashes::Blobs;
use crate::temp_index::TempIndex;
use crate::{Result, Workspace, git};

/// A larger untracked file stays out of checkpoint commits, unless Git LFS takes it.
pub const MAX_UNTRACKED_BYTES: u64 = 50 << 20;

/// The files as a tree with all its objects stored.
pub struct WrittenTree {
    pub tree: String,
    pub left_out: Vec<String>,
}

impl Workspace {
    /// Stores the files as they are now, untracked ones included. Each changed one is read, so
    /// that a filter such as that of Git LFS stores its part too.
    pub(crate) fn write_tree(&self) -> Result<WrittenTree> {
        let (index, left_out) = self.index_of_files(|index, paths| index.add(paths.to_vec()))?;
        Ok(WrittenTree { tree: index.git(&["write-tree"]).durable().line()?, left_out })
    }

    /// The tree of the files as they are now, to compare with. No ref holds it.
    pub fn working_tree(&self) -> Result<String> {
        let (index, _) = self.index_of_files(|index, paths| index.enter(paths, Blobs::Stored))?;
        index.git(&["write-tree"]).durable().line()
    }

    /// The paths at which the files differ from `tree`, and those that no commit would have. It
    /// stores nothing: an object for each file would take far longer than the comparison.
    pub(crate) fn files_unlike(&self, tree: &str) -> Result<(BTreeSet<PathBuf>, Vec<String>)> {
        let (index, left_out) =
            self.index_of_files(|index, paths| index.enter(paths, Blobs::Unstored))?;
        let options = ["--cached", "--ita-invisible-in-index", "--ignore-submodules=none"];
        let compare = index.git(&["diff-index", "--name-only", "-z"]).args(options);
        Ok((compare.args(["--end-of-options", tree, "--"]).paths()?, left_out))
    }

    /// An index in which `enter` has put the changed files, and the paths that are left out of it.
    fn index_of_files(
        &self,
        enter: impl FnOnce(&TempIndex, &[&PathBuf]) -> Result<()>,
    ) -> Result<(TempIndex<'_>, Vec<String>)> {
        self.common_dir()?;
        let index = TempIndex::copy(self)?;
        let diff = index.diff(&[])?;
        let huge = self.too_large(&diff.untracked)?;
        let mut paths: Vec<_> =
            diff.untracked.iter().filter(|&path| !huge.contains(path)).collect();
        let mut left_out: Vec<_> =
            huge.iter().chain(&diff.nested).chain(&diff.uninitialized_with_files).collect();
        left_out.extend(&diff.credential_copies);
        for path in &diff.submodules {
            let submodule = self.with_top(path);
            if submodule.head()?.is_some() {
                paths.push(path);
            }
            if submodule.is_dirty()? {
                left_out.push(path);
            }
        }
        index.remove(&diff.deleted)?;
        let paths: BTreeSet<PathBuf> = diff.modified.iter().chain(paths).cloned().collect();
        let secret = self.unsafe_for_git_crypt(&paths)?;
        enter(&index, &paths.difference(&secret).collect::<Vec<_>>())?;
        left_out.extend(&secret);
        left_out.sort();
        Ok((index, left_out.iter().map(|path| path.to_string_lossy().into_owned()).collect()))
    }

    fn too_large(&self, untracked: &[PathBuf]) -> Result<BTreeSet<PathBuf>> {
        let size = |path| self.top.join(path).symlink_metadata().map_or(0, |found| found.len());
        let huge =
            git::terminated(untracked.iter().filter(|&path| size(path) > MAX_UNTRACKED_BYTES));
        if huge.is_empty() {
            return Ok(BTreeSet::new());
        }
        let filters = self.git(&["check-attr", "-z", "--stdin", "filter"]).input(huge).bytes()?;
        let filters: Vec<_> = filters.split(|&byte| byte == 0).collect();
        let plain = filters.as_chunks().0.iter().filter(|[_, _, filter]| filter != b"lfs");
        Ok(plain.map(|[path, _, _]| git::path(path).to_owned()).collect())
    }
}
