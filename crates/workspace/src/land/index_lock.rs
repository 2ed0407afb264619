//! Git's lock on the person's index, held for the moment in which their branch moves.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use super::checkout_update::{copy_with_time, set_entries};
use super::types::Change;
use crate::discover::git_dir;
use crate::lock::{GRACE, ignore_missing};
use crate::{Error, Result, Workspace};

/// The lock's content, by which a later landing tells it from a git's.
const MARK: &[u8] = b"Held by `lk land`. If that was killed, run it again.\n";

pub struct IndexLock<'a> {
    workspace: &'a Workspace,
    index: PathBuf,
}

impl<'a> IndexLock<'a> {
    /// Waits briefly for another git, such as an editor's.
    pub fn take(workspace: &'a Workspace) -> Result<Self> {
        let index = git_dir(&workspace.top)?.join("index");
        let (lock, start) = (index.with_added_extension("lock"), Instant::now());
        loop {
            match File::create_new(&lock) {
                Ok(mut file) => {
                    let taken = Self { workspace, index };
                    return file.write_all(MARK).map(|()| taken).map_err(Error::io("take", &lock));
                }
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                    return Err(Error::io("take", &lock)(error));
                }
                Err(_) if start.elapsed() < GRACE => thread::sleep(Duration::from_millis(20)),
                Err(_) => {
                    let busy =
                        io::Error::other("another git is running, or died and left this file");
                    return Err(Error::io("take", &lock)(busy));
                }
            }
        }
    }

    /// Removes the lock if a landing left it. No landing may be under way in this working copy.
    pub fn remove_abandoned(workspace: &Workspace) -> Result<()> {
        let lock = git_dir(&workspace.top)?.join("index.lock");
        if fs::read(&lock).is_ok_and(|content| content == MARK) {
            ignore_missing(fs::remove_file(&lock), &lock)?;
        }
        Ok(())
    }

    /// Writes the person's index with `changes` made, to a file in `folder`, for [`Self::replace`].
    pub fn prepare(&self, changes: &[Change], folder: &Path) -> Result<PathBuf> {
        let next = folder.join(format!("next-index-{}", std::process::id()));
        copy_with_time(&self.index, &next).map_err(Error::io("copy", &self.index))?;
        let git = |args| self.workspace.git(args).env("GIT_INDEX_FILE", &next);
        set_entries(git(&[]), changes)?;
        git(&["update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"]).run()?;
        Ok(next)
    }

    pub fn replace(self, next: &Path) -> Result<()> {
        fs::rename(next, &self.index).map_err(Error::io("replace", &self.index))
    }
}

impl Drop for IndexLock<'_> {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.index.with_added_extension("lock"));
    }
}
