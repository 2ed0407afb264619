//! Creating a run's worktree, however far an earlier attempt got.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::thread;
use std::time::Duration;

use baton_core::ids::CommitId;

use crate::discover::{canonical, git_dir, line_as_path, registrations};
use crate::lock::{self, ignore_missing};
use crate::parallel::both;
use crate::state::branch_ref;
use crate::{Error, Result, Workspace};

/// How git's lock on a worktree marks it as half made, and so as holding nobody's work.
const HALF_MADE: &str = "Baton is creating the worktree of ";

impl Workspace {
    /// Creates a worktree at `path` on `branch`, which starts at `base` unless it exists already.
    /// A finished worktree that is there stays as it is.
    pub fn add_worktree(&self, path: &Path, branch: &str, base: &CommitId) -> Result<Self> {
        self.create_worktree(path, Some(branch), base)
    }

    /// Creates a worktree of `commit` on no branch.
    pub fn add_detached_worktree(&self, path: &Path, commit: &CommitId) -> Result<Self> {
        self.create_worktree(path, None, commit)
    }

    fn create_worktree(&self, path: &Path, branch: Option<&str>, base: &CommitId) -> Result<Self> {
        let common = self.common_dir()?;
        let registry_lock = self.lock_registry()?;
        fs::create_dir_all(path).map_err(Error::io("create", path))?;
        let worktree = self.with_top(&canonical(path)?);
        let mark = format!("{HALF_MADE}{}", branch.unwrap_or(&base.0));
        worktree.remove_half_made_as(&mark)?;
        if worktree.is_linked() {
            drop(registry_lock);
            worktree.link_git_crypt_keys()?;
            worktree.decrypt_if_unlocked()?;
            return Ok(worktree);
        }
        if let Some(branch) = branch {
            let name = branch_ref(branch);
            lock::remove_stale(&common.join(&name))?;
            // A durable write needs the version, and each git may have a sandbox to start.
            let (exists, _) = both(|| self.has_branch(branch), || self.git_version())?;
            if !exists {
                self.git(&["update-ref", "--", &name, &base.0, ""]).durable().run()?;
            }
        }
        self.git(&["worktree", "add", "--quiet", "--no-checkout", "--lock", "--reason", &mark])
            .settings(&["worktree.useRelativePaths=false"])
            .args(branch.is_none().then_some("--detach"))
            .args(["--".as_ref(), worktree.top.as_os_str(), branch.unwrap_or(&base.0).as_ref()])
            .run()?;
        // Filters may make the checkout slow, and other runs must not wait for that.
        drop(registry_lock);
        let checkout = worktree.git(&["reset", "--quiet", "--hard", "--no-recurse-submodules"]);
        if let Err(error) = worktree.link_git_crypt_keys().and_then(|()| checkout.run()) {
            return worktree.remove_half_made().and(Err(error));
        }
        let marked = git_dir(&worktree.top)?.join("locked");
        ignore_missing(fs::remove_file(&marked), &marked)?;
        // If the mark came back after a power cut, the work done since would be thrown away.
        let registration = marked.parent().unwrap_or(common);
        File::open(registration)
            .and_then(|folder| folder.sync_all())
            .map_err(Error::io("sync", registration))?;
        Ok(worktree)
    }

    /// Git fails when it comes across a worktree that another git is still registering.
    pub(crate) fn lock_registry(&self) -> Result<File> {
        let common = self.common_dir()?;
        let file = File::open(common).map_err(Error::io("open", common))?;
        while let Err(error) = file.try_lock() {
            if let TryLockError::Error(error) = error {
                return Err(Error::io("lock", common)(error));
            }
            self.limit().check().map_err(Error::stopped("lock", common))?;
            thread::sleep(Duration::from_millis(10));
        }
        Ok(file)
    }

    /// Removes this worktree if its creation was interrupted. The files that it lacks would
    /// otherwise pass for deleted ones.
    pub fn remove_half_made(&self) -> Result<()> {
        let mark =
            git_dir(&self.top).ok().and_then(|own| fs::read_to_string(own.join("locked")).ok());
        let mark = mark.filter(|mark| mark.starts_with(HALF_MADE));
        mark.map_or(Ok(()), |mark| self.remove_half_made_as(mark.trim_end()))
    }

    /// Also forgets this worktree if somebody has deleted its files.
    fn remove_half_made_as(&self, mark: &str) -> Result<()> {
        let emptied = self.top.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        for registration in registrations(self.common_dir()?) {
            let read = |name| fs::read(registration.join(name)).unwrap_or_default();
            let half_made = read("locked").trim_ascii_end() == mark.as_bytes();
            let link = read("gitdir");
            let here = line_as_path(&link) == self.top.join(".git");
            if half_made && here {
                ignore_missing(fs::remove_dir_all(&self.top), &self.top)?;
            }
            if (here && (half_made || emptied)) || (half_made && link.is_empty()) {
                ignore_missing(fs::remove_dir_all(&registration), &registration)?;
            }
        }
        Ok(())
    }

    /// Deletes a worktree that holds nobody's work, in whatever state it is.
    pub fn discard_worktree(&self) -> Result<()> {
        for registration in registrations(self.common_dir()?) {
            let link = fs::read(registration.join("gitdir")).unwrap_or_default();
            let is_named_so = link.is_empty() && registration.file_name() == self.top.file_name();
            if is_named_so || line_as_path(&link) == self.top.join(".git") {
                ignore_missing(fs::remove_dir_all(&registration), &registration)?;
            }
        }
        lock::remove_tree(&self.top)
    }

    /// Whether this is one of the project's linked worktrees.
    pub(crate) fn is_linked(&self) -> bool {
        let registry = self.project.git_dir.as_ref().map(|common| common.join("worktrees"));
        git_dir(&self.top).is_ok_and(|own| own.parent() == registry.as_deref())
    }

    /// Whether the working copy at `top` is the project's checkout or one of its worktrees.
    pub fn shares_refs_with(&self, top: &Path) -> bool {
        git_dir(top).ok() == self.project.git_dir || self.with_top(top).is_linked()
    }

    /// Whether any worktree of the project is on `branch`.
    pub(crate) fn is_checked_out(&self, branch: &str) -> Result<bool> {
        Ok(self.checked_out_branches()?.contains_key(&branch_ref(branch)))
    }
}
