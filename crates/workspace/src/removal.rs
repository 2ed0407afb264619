//! Removing a run's worktree, and finding what would be lost with it.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use baton_core::ids::CommitId;

use crate::discover::{git_dir, is_working_copy};
use crate::lock::remove_tree;
use crate::merge::names;
use crate::scope::is_personal;
use crate::temp_index::TempIndex;
use crate::{Error, Result, Unfinished, Workspace, git};

/// A reason not to remove a worktree, usually work that exists nowhere else.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RemovalBlocker {
    Unfinished(Unfinished),
    Uncommitted(Vec<String>),
    /// See [`crate::Checkpoint::left_out`].
    LeftOut(Vec<String>),
    /// Copies from `.worktreeinclude`, or of credentials, that have been edited.
    Included(Vec<String>),
    /// A detached HEAD, present or left behind, that no ref reaches.
    Commit(CommitId),
    /// A submodule has commits that are neither pushed nor in the main checkout's copy.
    Submodule(String),
    /// Another worktree, inside this one.
    Worktree(PathBuf),
    /// The worktree was locked with `git worktree lock`.
    Locked,
    /// The folder is not one of the project's worktrees, so git can't tell.
    Unknown,
}

/// How a working copy's files differ from a commit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UncommittedChanges {
    pub changed: Vec<String>,
    pub left_out: Vec<String>,
}

impl Workspace {
    pub fn changes_since(&self, commit: &CommitId) -> Result<UncommittedChanges> {
        let (changed, left_out) = self.files_unlike(&commit.0)?;
        Ok(UncommittedChanges { changed: names(&(&changed - &self.kept_out())), left_out })
    }

    /// Finds the first reason to keep this worktree. Of the ignored files, only edited copies count.
    pub fn removal_blocker(&self) -> Result<Option<RemovalBlocker>> {
        let head = if self.is_linked() { self.head()? } else { None };
        let Some(head) = head else { return Ok(Some(RemovalBlocker::Unknown)) };
        let own = git_dir(&self.top)?;
        if own.join("locked").exists() {
            return Ok(Some(RemovalBlocker::Locked));
        }
        if let Some(unfinished) = self.unfinished()? {
            return Ok(Some(RemovalBlocker::Unfinished(unfinished)));
        }
        let UncommittedChanges { mut changed, left_out } = self.changes_since(&head)?;
        if changed.is_empty() {
            changed = names(&self.staged(&head.0)?);
        }
        let main = self.with_top(&self.project.root);
        let mut edited = names(&self.edited_copies(&main));
        edited.extend(self.edited_kept_out(&main.top));
        let mut git_dirs = submodule_git_dirs(&own);
        Ok(if !changed.is_empty() {
            Some(RemovalBlocker::Uncommitted(changed))
        } else if !left_out.is_empty() {
            Some(RemovalBlocker::LeftOut(left_out))
        } else if !edited.is_empty() {
            Some(RemovalBlocker::Included(edited))
        } else if let Some(commit) = self.commit_in_no_ref(head)? {
            Some(RemovalBlocker::Commit(commit))
        } else if let Some(path) = self.submodule_with_own_commits(&main, &mut git_dirs)? {
            Some(RemovalBlocker::Submodule(path.to_string_lossy().into_owned()))
        } else if let Some(inner_dir) = git_dirs.first() {
            // No longer checked out, so there is no telling which copy it could be compared with.
            Some(RemovalBlocker::Submodule(inner_dir.to_string_lossy().into_owned()))
        } else {
            self.inner_worktree()?.map(RemovalBlocker::Worktree)
        })
    }

    /// Lists the ignored files, those of submodules too, except for copies from `.worktreeinclude`.
    /// Files and folders for which `skip` holds are not looked at. A repository counts as one file.
    pub fn ignored_files(&self, skip: &dyn Fn(&Path) -> bool) -> Result<BTreeSet<PathBuf>> {
        let (mut files, copies) = (BTreeSet::new(), &self.included() | &self.kept_out());
        // Git ends a folder's name with a slash.
        let mut pending: Vec<PathBuf> =
            self.ignored()?.iter().map(|path| path.components().collect()).collect();
        while let Some(path) = pending.pop() {
            if copies.contains(&path) || is_personal(&path) || skip(&path) {
                continue;
            }
            let there = self.top.join(&path);
            if there.is_symlink() || !there.is_dir() || there.join(".git").exists() {
                files.insert(path);
                continue;
            }
            for entry in fs::read_dir(&there).map_err(Error::io("read", &there))? {
                pending.push(path.join(entry.map_err(Error::io("read", &there))?.file_name()));
            }
        }
        if self.top.join(".gitmodules").is_file() {
            for path in TempIndex::copy(self)?.submodules()? {
                let inner = self.with_top(&path);
                if is_working_copy(&inner.top) {
                    let inside = inner.ignored_files(&|file| skip(&path.join(file)))?;
                    files.extend(inside.iter().map(|file| path.join(file)));
                }
            }
        }
        Ok(files)
    }

    /// Removes this worktree with all that is in it, or what an interrupted removal has left.
    /// The branch stays.
    pub fn remove_worktree(&self) -> Result<()> {
        let trash = Self::removal_path(&self.top);
        remove_tree(&trash)?;
        if self.is_linked() {
            let own = git_dir(&self.top)?;
            // A half-removed worktree would pass for one whose files somebody deleted.
            fs::rename(&self.top, &trash).map_err(Error::io("move", &self.top))?;
            remove_tree(&own)?;
        }
        remove_tree(&trash)
    }

    /// Where the worktree at `top` is while it is being removed.
    pub fn removal_path(top: &Path) -> PathBuf {
        top.with_added_extension("removing")
    }

    fn commit_in_no_ref(&self, head: CommitId) -> Result<Option<CommitId>> {
        for commit in [head].into_iter().chain(self.left_detached()) {
            let refs = self.git(&["for-each-ref", "--count=1", "--contains", &commit.0]);
            let refs = refs.args(["refs/heads", "refs/tags", "refs/remotes", "refs/baton"]);
            if refs.bytes()?.is_empty() {
                return Ok(Some(commit));
            }
        }
        Ok(None)
    }

    /// Finds a submodule with commits that exist nowhere else, and removes each git directory that
    /// it checks from `git_dirs`.
    fn submodule_with_own_commits(
        &self,
        main: &Self,
        git_dirs: &mut BTreeSet<PathBuf>,
    ) -> Result<Option<PathBuf>> {
        for path in TempIndex::copy(self)?.submodules()? {
            let (inner, in_main) = (self.with_top(&path), main.with_top(&path));
            let Ok(inner_dir) = git_dir(&inner.top) else { continue };
            git_dirs.remove(&inner_dir);
            let unpushed = inner.git(&["rev-list", "--all", "--not", "--remotes"]).bytes()?;
            let unpushed = git::text(&unpushed);
            if !unpushed.is_empty() {
                let tips = inner.git(&["rev-list", "--no-walk", "--all"]).bytes()?;
                let tips = git::text(&tips);
                let tips = tips.lines().filter(|tip| unpushed.contains(tip));
                // This fails where the main checkout lacks the submodule or a commit.
                let lost = in_main.git(&["rev-list", "-1"]).args(tips).args(["--not", "--all"]);
                if !lost.bytes_if_ok()?.is_some_and(|lost| lost.is_empty()) {
                    return Ok(Some(path));
                }
            }
            if let Some(deeper) = inner.submodule_with_own_commits(&in_main, git_dirs)? {
                return Ok(Some(path.join(deeper)));
            }
        }
        Ok(None)
    }

    fn inner_worktree(&self) -> Result<Option<PathBuf>> {
        let mut tops = self.list_worktrees()?.into_iter().map(|worktree| worktree.top);
        Ok(tops.find(|top| *top != self.top && top.starts_with(&self.top) && top.exists()))
    }
}

/// The git directories of the submodules that were ever checked out. A name may have slashes.
fn submodule_git_dirs(git_dir: &Path) -> BTreeSet<PathBuf> {
    let (mut git_dirs, mut folders) = (BTreeSet::new(), vec![git_dir.join("modules")]);
    while let Some(folder) = folders.pop() {
        if !folder.join("HEAD").is_file() {
            let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
            folders.extend(entries.map(|entry| entry.path()));
        } else if folder.join("index").exists() {
            folders.push(folder.join("modules"));
            git_dirs.insert(folder);
        }
    }
    git_dirs
}

/// The bytes that a folder's files take on disk, ignored ones included.
pub fn disk_bytes(folder: &Path) -> u64 {
    let walk = ignore::WalkBuilder::new(folder).standard_filters(false).build();
    let mut seen = BTreeSet::new();
    let files = walk.flatten().filter_map(|entry| entry.metadata().ok());
    let once = files.filter(|file| file.nlink() == 1 || seen.insert(file.ino()));
    once.map(|file| file.blocks() * 512).sum()
}
