//! Linking a worktree to its repository again, after its `.git` was deleted or replaced.
//!
//! The link is written last, so a repair that is cut short is simply done again.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use baton_core::ids::CommitId;

use crate::discover::{canonical, git_dir, line_as_path, registrations};
use crate::lock::{ignore_missing, remove_tree};
use crate::state::branch_ref;
use crate::{Error, Result, Workspace, git};

/// What became of a repository that stood in place of the link.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Relinked {
    /// The ref that holds its HEAD.
    pub kept: Option<String>,
    /// Where it is now, if it has more than that.
    pub moved_to: Option<PathBuf>,
}

impl Workspace {
    /// Whether this folder has files, and is not the project's worktree that it should be.
    pub fn has_lost_link(&self) -> bool {
        let is_anothers = || {
            let owner = git_dir(&self.top).ok().and_then(|own| registered_top(&own));
            owner.is_some_and(|owner| canonical(&self.top).is_ok_and(|top| top != owner))
        };
        let has_files = || self.top.read_dir().is_ok_and(|mut entries| entries.next().is_some());
        (!self.is_linked() || is_anothers()) && has_files()
    }

    /// Whether this folder has no `.git` and nothing else of `commit`: the worktree was deleted, and
    /// something has written to its path since.
    pub fn is_remnant_of(&self, commit: &CommitId) -> Result<bool> {
        let list = ["ls-tree", "-z", "--name-only", &commit.0];
        let names = self.with_top(&self.project.root).git(&list).paths()?;
        let exists = |name: &Path| self.top.join(name).symlink_metadata().is_ok();
        Ok(!names.is_empty() && !exists(".git".as_ref()) && !names.iter().any(|it| exists(it)))
    }

    /// Makes this folder the project's worktree again, with its files as they are. Where git has
    /// forgotten it, it is put on `branch`, which starts at `base` unless it exists.
    pub fn relink(&self, branch: &str, base: &CommitId) -> Result<Relinked> {
        let (main, top) = (self.with_top(&self.project.root), canonical(&self.top)?);
        let link = top.join(".git");
        let is_remnant = self.is_remnant_of(base)?;
        let is_own =
            |own: &PathBuf| registered_top(own).as_ref() == Some(&top) && own.join("HEAD").exists();
        let own = match registrations(self.common_dir()?).into_iter().find(is_own) {
            Some(own) => own,
            None => main.register(&top, branch, base)?,
        };
        if is_remnant {
            let checkout = self.git(&["checkout-index", "--all", "--quiet"]);
            // It fails for a file that is in the way, which stays.
            checkout.env("GIT_DIR", &own).env("GIT_WORK_TREE", &top).bytes_if_ok()?;
        }
        let mut relinked = Relinked::default();
        if link.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            relinked = self.put_repository_aside(&main, branch)?;
        }
        // A symbolic link must not be written through.
        ignore_missing(fs::remove_file(&link), &link)?;
        write_line(&link, "gitdir: ", &own)?;
        Ok(relinked)
    }

    /// Registers a worktree for `top`, and returns its git directory. Git only adds one in an empty
    /// folder, so it gets one beside `top`.
    fn register(&self, top: &Path, branch: &str, base: &CommitId) -> Result<PathBuf> {
        let empty = self.with_top(&top.with_added_extension("relink"));
        let _registry_lock = self.lock_registry()?;
        empty.discard_worktree()?;
        if !self.has_branch(branch)? {
            let create = ["update-ref", "--", &branch_ref(branch), &base.0, ""];
            self.git(&create).durable().run()?;
        }
        self.git(&["worktree", "add", "--quiet", "--no-checkout", "--force", "--"])
            .settings(&["worktree.useRelativePaths=false"])
            .args([empty.top.as_os_str(), branch.as_ref()])
            .run()?;
        empty.git(&["read-tree", "HEAD"]).run()?;
        let own = git_dir(&empty.top)?;
        empty.link_git_crypt_keys()?;
        write_line(&own.join("gitdir"), "", &top.join(".git"))?;
        remove_tree(&empty.top)?;
        Ok(own)
    }

    /// Moves the `.git` folder out of the worktree, and deletes it if a ref now holds all it had.
    fn put_repository_aside(&self, main: &Self, branch: &str) -> Result<Relinked> {
        let repository = self.top.join(".git");
        let ask = |args: &[&str]| -> Result<Option<String>> {
            let answer = self.offline(args).env("GIT_DIR", &repository).bytes_if_ok()?;
            Ok(answer.map(|answer| git::text(&answer).trim_end().to_owned()))
        };
        let mut kept = None;
        let mut others = vec!["rev-list", "-1", "--all"];
        if let Some(head) = ask(&["rev-parse", "--verify", "--quiet", "HEAD^{commit}"])? {
            let name = format!("refs/baton/kept/{branch}-{}", CommitId(head).short());
            main.git(&["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc"])
                .durable()
                .settings(&["protocol.file.allow=always", "fetch.recurseSubmodules=false"])
                .args([repository.as_os_str(), format!("+HEAD:{name}").as_ref()])
                .bytes_if_ok()?;
            // Git refuses a shallow history without failing.
            kept = main.resolve(&name)?.map(|_| name);
            others.extend(kept.iter().flat_map(|_| ["--not", "HEAD"]));
        }
        let is_empty = repository.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        let has_more = !is_empty
            && (ask(&others)?.is_none_or(|commit| !commit.is_empty())
                || repository.join("modules").exists());
        let places = (1..).map(|number| self.top.with_added_extension(format!("git-{number}")));
        let aside = places.take(10_000).find(|place| !place.exists()).unwrap_or_default();
        fs::rename(&repository, &aside).map_err(Error::io("move", &repository))?;
        if !has_more {
            remove_tree(&aside)?;
        }
        Ok(Relinked { kept, moved_to: has_more.then_some(aside) })
    }
}

/// The folder that a worktree's git directory names as its own, if that exists.
fn registered_top(own: &Path) -> Option<PathBuf> {
    let link = fs::read(own.join("gitdir")).ok()?;
    own.join(line_as_path(&link)).parent()?.canonicalize().ok()
}

fn write_line(file: &Path, prefix: &str, path: &Path) -> Result<()> {
    let line = [prefix.as_bytes(), path.as_os_str().as_bytes(), b"\n"].concat();
    fs::write(file, line).map_err(Error::io("write", file))
}
