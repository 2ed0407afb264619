//! Finding the uncommitted work that a landing would overwrite.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use baton_core::ids::CommitId;

use super::types::{Change, DELETED, Landing, Obstacle};
use crate::merge::names;
use crate::temp_index::{GITLINK, TempIndex, find};
use crate::{Result, Workspace, git};

impl Workspace {
    /// `handed_over` is as in a [`super::LandRequest`].
    pub fn obstacle(
        &self,
        landing: &Landing,
        handed_over: &[CommitId],
    ) -> Result<Option<Obstacle>> {
        let paths = landing.paths();
        let mut lost_from_index = self.staged(&landing.onto.0)?;
        let unrelated = &lost_from_index - &paths;
        if !unrelated.is_empty() {
            return Ok(Some(Obstacle::Staged(names(&unrelated))));
        }

        let files = self.tree_with_files(&landing.onto.0, &paths)?;
        let differing = |tree| self.paths_between(tree, &files);
        let mut lost = differing(&landing.onto.0)?;
        // A file that a sparse checkout leaves out is not one that the person deleted.
        let listed = self.git(&["ls-files", "-z", "-t"]).bytes()?;
        for path in git::fields(&listed).filter_map(|line| line.strip_prefix(b"S ")) {
            if find(&self.top, git::path(path)).is_none() {
                lost.remove(git::path(path));
            }
        }
        for holder in handed_over.iter().map(|commit| &commit.0).chain([&landing.tree]) {
            lost = &lost & &differing(holder)?;
            lost_from_index = &lost_from_index & &self.staged(holder)?;
        }
        lost.extend(lost_from_index);
        for Change { path, mode, .. } in &landing.changes {
            if mode == DELETED {
                continue;
            }
            // A file where a folder has to be, and a folder's files where a file has to be.
            let is_file = |path: &&Path| self.has_file(path);
            let mut blocking: Vec<_> =
                path.ancestors().skip(1).filter(is_file).map(Path::to_owned).collect();
            if mode != GITLINK && self.has_folder(path) {
                blocking.extend(files_below(&self.top, path));
            }
            lost.extend(blocking.into_iter().filter(|path| !paths.contains(path)));
        }
        Ok((!lost.is_empty()).then(|| Obstacle::WouldOverwrite(names(&lost))))
    }

    /// Writes a copy of `tree` with `paths` as they are on disk, ignored or not.
    pub(super) fn tree_with_files(&self, tree: &str, paths: &BTreeSet<PathBuf>) -> Result<String> {
        let index = TempIndex::empty(self)?;
        index.git(&["read-tree", tree]).run()?;
        let submodules = index.submodules()?;
        let (mut present, mut absent) = (Vec::new(), Vec::new());
        for path in paths {
            if self.has_file(path) {
                present.push(path);
            } else if !submodules.contains(path) {
                absent.push(path);
            }
        }
        index.remove(absent)?;
        index.add(present)?;
        index.git(&["write-tree"]).durable().line()
    }

    /// Whether a file or a symbolic link is at `path`.
    pub(crate) fn has_file(&self, path: &Path) -> bool {
        find(&self.top, path).is_some_and(|found| !found.is_dir())
    }

    pub(super) fn has_folder(&self, path: &Path) -> bool {
        find(&self.top, path).is_some_and(|found| found.is_dir())
    }
}

fn files_below(top: &Path, folder: &Path) -> Vec<PathBuf> {
    let walk = ignore::WalkBuilder::new(top.join(folder)).standard_filters(false).build();
    let files = walk.flatten().filter(|entry| entry.file_type().is_none_or(|kind| !kind.is_dir()));
    files.filter_map(|entry| Some(entry.path().strip_prefix(top).ok()?.to_owned())).collect()
}
