//! Creating a run's worktree, however far an earlier attempt got.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use baton_core::ids::CommitId;

use crate::discover::{canonical, git_dir, line_as_path};
use crate::git::{self, DURABLE};
use crate::lock::{self, ignore_missing};
use crate::state::branch_ref;
use crate::{Error, Result, Workspace};

impl Workspace {
    /// Creates a worktree at `path` on `branch`, which starts at `base` unless it exists already.
    /// A finished worktree that is there stays as it is.
    pub fn add_worktree(&self, path: &Path, branch: &str, base: &CommitId) -> Result<Self> {
        let common = self.common_dir()?;
        // Git fails when it comes across a worktree that another git is still registering.
        let lock_file = File::open(common).map_err(Error::io("open", common))?;
        let limit = self.limit();
        while let Err(error) = lock_file.try_lock() {
            if let TryLockError::Error(error) = error {
                return Err(Error::io("lock", common)(error));
            }
            limit.check().map_err(Error::stopped("lock", common))?;
            thread::sleep(Duration::from_millis(10));
        }

        fs::create_dir_all(path).map_err(Error::io("create", path))?;
        let worktree = self.with_top(&canonical(path)?);
        // Git's lock on the worktree marks it as half made, and so as holding nobody's work.
        let mark = format!("Baton is creating the worktree of {branch}");
        let emptied = worktree.top.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        for registration in registrations(common) {
            let read = |name| fs::read(registration.join(name)).unwrap_or_default();
            let half_made = read("locked").trim_ascii_end() == mark.as_bytes();
            let link = read("gitdir");
            let here = line_as_path(&link) == worktree.top.join(".git");
            if half_made && here {
                ignore_missing(fs::remove_dir_all(&worktree.top), &worktree.top)?;
            }
            if (here && (half_made || emptied)) || (half_made && link.is_empty()) {
                ignore_missing(fs::remove_dir_all(&registration), &registration)?;
            }
        }
        if worktree.is_linked() {
            return Ok(worktree);
        }

        let name = branch_ref(branch);
        lock::remove_stale(&common.join(&name))?;
        if !self.has_branch(branch)? {
            self.git(&["update-ref", "--", &name, &base.0, ""]).settings(DURABLE).run()?;
        }
        self.git(&["worktree", "add", "--quiet", "--lock", "--reason", &mark, "--"])
            .settings(&["worktree.useRelativePaths=false"])
            .args([worktree.top.as_os_str(), branch.as_ref()])
            .run()?;
        let marked = git_dir(&worktree.top)?.join("locked");
        ignore_missing(fs::remove_file(&marked), &marked)?;
        // If the mark came back after a power cut, the work done since would be thrown away.
        let registration = marked.parent().unwrap_or(common);
        File::open(registration)
            .and_then(|folder| folder.sync_all())
            .map_err(Error::io("sync", registration))?;
        Ok(worktree)
    }

    /// Whether this is one of the project's linked worktrees.
    pub(crate) fn is_linked(&self) -> bool {
        let registry = self.project.git_dir.as_ref().map(|common| common.join("worktrees"));
        git_dir(&self.top).is_ok_and(|own| own.parent() == registry.as_deref())
    }

    /// Whether any worktree of the project is on `branch`.
    pub(crate) fn is_checked_out(&self, branch: &str) -> Result<bool> {
        let list = self.git(&["worktree", "list", "--porcelain", "-z"]).bytes()?;
        let line = format!("branch {}", branch_ref(branch));
        Ok(git::fields(&list).any(|field| field == line.as_bytes()))
    }
}

/// The folders in which git keeps each linked worktree's HEAD and index.
fn registrations(common: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}
