//! A working copy's content as one id, and the files in which two contents differ.
//!
//! In git the id is a tree's. Only trees are stored, never the files, and a repository inside the
//! working copy appears as a link to its own snapshot instead of to a commit.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use baton_core::content::{ContentId, FileChange};
use baton_core::ids::CommitId;

use crate::diff::Difference;
use crate::discover::is_working_copy;
use crate::hash_cache::{HashCache, KnownHashes};
use crate::index_hashes::Blobs;
use crate::scope::{Scope, is_personal};
use crate::temp_index::{GITLINK, TempIndex, entry};
use crate::{Result, Workspace, plain};

impl Workspace {
    /// The id of the files under `scope`, whose paths are relative to the top; none means all.
    /// Links are not followed, so the caller resolves them.
    /// The same files give the same id in any worktree or clone, committed or not.
    pub fn snapshot(&self, scope: &[String]) -> Result<ContentId> {
        let scope = Scope::parse(scope)?;
        if self.project.is_git() {
            self.tree(&scope).map(ContentId)
        } else {
            plain::snapshot(self, &scope, self.manifests.as_deref())
        }
    }

    /// An id that changes when the files do, and that takes no reading of a large one. It also
    /// changes when such a file is only touched, so it is no content for Evidence.
    pub fn fingerprint(&self) -> Result<ContentId> {
        Self { hashes: HashCache::ByStatus, ..self.clone() }.snapshot(&[])
    }

    /// The hashes of the large files under `scope`, for [`Self::with_hashes_from`].
    pub fn known_hashes(&self, scope: &[String]) -> Result<KnownHashes> {
        let HashCache::Folder { folder, .. } = &self.hashes else { return Ok(KnownHashes::new()) };
        let used = Arc::<Mutex<KnownHashes>>::default();
        let hashes = HashCache::Folder { folder: folder.clone(), used: Some(used.clone()) };
        Self { hashes, ..self.clone() }.snapshot(scope)?;
        Ok(std::mem::take(&mut used.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    /// The files that differ, by path. `None` if either snapshot can't be read here, as after
    /// `git gc` or in another clone.
    pub fn changes(&self, from: &ContentId, to: &ContentId) -> Result<Option<Vec<FileChange>>> {
        if from == to {
            return Ok(Some(Vec::new()));
        }
        let mut changes = if self.project.is_git() {
            self.tree_changes(&from.0, &to.0)?
        } else {
            self.manifests.as_deref().and_then(|folder| plain::changes(folder, from, to))
        };
        changes.iter_mut().for_each(|changes| changes.sort_by(|a, b| a.path.cmp(&b.path)));
        Ok(changes)
    }

    fn tree(&self, scope: &Scope) -> Result<String> {
        let mut index = match &self.pinned {
            Some(commit) => self.index_of_commit(commit, scope)?,
            None => TempIndex::copy(self)?,
        };
        let submodules = if scope.is_whole() { Vec::new() } else { index.submodules()? };
        let pathspecs = scope.pathspecs(&self.top, &submodules);
        if self.pinned.is_none() {
            self.add_files(&index, scope, &pathspecs)?;
        }
        if !scope.is_whole() {
            let entries =
                index.git(&["ls-files", "-z", "--stage", "--"]).args(pathspecs).bytes()?;
            if entries.is_empty() && self.pinned.is_none() {
                scope.refuse_if_ignored(&self.top)?;
            }
            index = TempIndex::empty(self)?;
            index.git(&["update-index", "-z", "--index-info"]).input(entries).run()?;
        }
        index.git(&["write-tree", "--missing-ok"]).line()
    }

    fn add_files(&self, index: &TempIndex, scope: &Scope, pathspecs: &[&Path]) -> Result<()> {
        let diff = index.diff(pathspecs)?;
        index.remove(diff.deleted.iter().chain(&diff.personal))?;
        let modified = diff.modified.iter().filter(|path| !is_personal(path));
        index.enter(&modified.chain(&diff.untracked).collect::<Vec<_>>(), Blobs::Unstored)?;

        let mut links = Vec::new();
        for path in diff.submodules.iter().chain(&diff.nested) {
            links.push(self.link(path, self.with_top(path).tree(&scope.within(path))?)?);
        }
        for path in &diff.uninitialized_with_files {
            let content = plain::snapshot(&self.with_top(path), &scope.within(path), None)?;
            links.push(self.link(path, content.0)?);
        }
        index.set(&links)
    }

    fn index_of_commit(&self, commit: &CommitId, scope: &Scope) -> Result<TempIndex<'_>> {
        let index = TempIndex::empty(self)?;
        index.git(&["read-tree", &commit.0]).run()?;
        let paths = index.git(&["ls-files", "-z"]).paths()?;
        index.remove(paths.iter().filter(|path| is_personal(path)))?;
        let mut links = Vec::new();
        for (path, commit) in self.links_in(commit)? {
            let inner = self.with_top(&path);
            if scope.overlaps(&path) && inner.can_supply(&commit)? {
                links.push(self.link(&path, inner.as_of(&commit).tree(&scope.within(&path))?)?);
            }
        }
        index.set(&links)?;
        Ok(index)
    }

    /// Makes the index entry for a folder that has a snapshot of its own. An id of another kind
    /// than this repository's is hashed to fit, so that a change shows but its files go unnamed.
    fn link(&self, path: &Path, id: String) -> Result<OsString> {
        let fitted = self.git(&["hash-object", "--stdin"]).input(id.clone().into()).line()?;
        Ok(entry(GITLINK, if id.len() == fitted.len() { &id } else { &fitted }, path))
    }

    fn tree_changes(&self, from: &str, to: &str) -> Result<Option<Vec<FileChange>>> {
        let differences = match self.differences(from, to, "--no-renames") {
            Ok(differences) => differences,
            // A missing tree is one of many fatal errors; this fails too on all the others.
            Err(crate::Error::Git { .. }) => return self.head().map(|_| None),
            Err(error) => return Err(error),
        };
        let mut changes = Vec::new();
        for difference in differences {
            match self.changes_inside(&difference)? {
                Some(inside) => changes.extend(inside),
                None => changes.push(difference.change),
            }
        }
        Ok(Some(changes))
    }

    /// The changed files of a repository inside this one, if it can still name them.
    fn changes_inside(&self, difference: &Difference) -> Result<Option<Vec<FileChange>>> {
        let Difference { change: FileChange { path, .. }, link: Some((from, to)) } = difference
        else {
            return Ok(None);
        };
        let inner = self.with_top(Path::new(path));
        if !is_working_copy(&inner.top) {
            return Ok(None);
        }
        let mut changes = inner.tree_changes(from, to)?.filter(|changes| !changes.is_empty());
        for change in changes.iter_mut().flatten() {
            change.path = format!("{path}/{}", change.path);
        }
        Ok(changes)
    }
}
