//! The file system, as the policy sees it.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use baton_policy::{Disk, FileKind};

use crate::files;

#[derive(Default)]
pub(crate) struct RealDisk {
    /// A worktree that does not exist, and the checkout whose files it is taken to have.
    imagined: Option<(PathBuf, PathBuf)>,
}

impl RealDisk {
    pub fn with_worktree(worktree: &Path, checkout: &Path) -> Self {
        Self { imagined: Some((worktree.to_owned(), checkout.to_owned())) }
    }

    fn locate(&self, path: &Path) -> PathBuf {
        let moved = (self.imagined.as_ref()).and_then(|(worktree, checkout)| {
            Some(checkout.join(path.strip_prefix(worktree).ok()?))
        });
        moved.unwrap_or_else(|| path.to_owned())
    }
}

impl Disk for RealDisk {
    fn entry(&self, path: &Path) -> FileKind {
        match &self.imagined {
            Some((worktree, _)) if worktree.starts_with(path) => return FileKind::Folder,
            Some((worktree, _)) if path == worktree.join(".git") => return FileKind::File,
            _ => {}
        }
        let path = self.locate(path);
        match fs::symlink_metadata(&path) {
            Ok(meta) if meta.is_symlink() => {
                fs::read_link(path).map_or(FileKind::Missing, FileKind::Link)
            }
            Ok(meta) if meta.is_dir() => FileKind::Folder,
            Ok(_) => FileKind::File,
            Err(_) => FileKind::Missing,
        }
    }

    fn list(&self, folder: &Path, limit: usize) -> Vec<OsString> {
        let entries = fs::read_dir(self.locate(folder)).into_iter().flatten().flatten();
        entries.take(limit).map(|entry| entry.file_name()).collect()
    }

    fn read(&self, file: &Path) -> Option<String> {
        files::read(&self.locate(file)).ok().flatten()
    }
}
