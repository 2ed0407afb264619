//! A working copy's state: its commit, its branch, and any unfinished git operation.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use baton_core::ids::CommitId;
use serde::{Deserialize, Serialize};

use crate::discover::git_dir;
use crate::scope::is_personal;
use crate::{Error, Result, Workspace, git};

/// A git operation that is waiting for somebody to finish it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unfinished {
    Merge,
    Rebase,
    CherryPick,
    Revert,
    Am,
    Bisect,
    /// Conflicts outside any of the others, as after `git stash pop`.
    Conflicts,
}

impl Unfinished {
    /// The commands that finish or abandon it.
    pub fn advice(&self) -> String {
        match self {
            Self::Bisect => "end it with `git bisect reset`".into(),
            Self::Conflicts => {
                "resolve the conflicts and `git add` the files, or drop them with `git reset --merge`"
                    .into()
            }
            _ => {
                let verb = self.verb();
                format!("finish it with `git {verb} --continue`, or drop it with `git {verb} --abort`")
            }
        }
    }

    fn verb(self) -> &'static str {
        match self {
            Self::Merge | Self::Conflicts => "merge",
            Self::Rebase => "rebase",
            Self::CherryPick => "cherry-pick",
            Self::Revert => "revert",
            Self::Am => "am",
            Self::Bisect => "bisect",
        }
    }
}

/// A noun phrase, as in "the worktree has an unfinished merge".
impl fmt::Display for Unfinished {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Conflicts => f.write_str("unresolved conflicts"),
            Self::Am => f.write_str("an unfinished `git am`"),
            _ => write!(f, "an unfinished {}", self.verb()),
        }
    }
}

/// A plain folder has no commit and no branch, is never dirty, and has nothing unfinished.
impl Workspace {
    /// The commit at HEAD, or `None` before the first commit.
    pub fn head(&self) -> Result<Option<CommitId>> {
        self.resolve("HEAD")
    }

    /// The current branch, or `None` when HEAD is detached.
    pub fn branch(&self) -> Result<Option<String>> {
        let name = self.query(&["symbolic-ref", "--quiet", "HEAD"])?;
        Ok(name.and_then(|name| name.strip_prefix("refs/heads/").map(str::to_owned)))
    }

    /// Whether anything is staged, edited or untracked.
    pub fn is_dirty(&self) -> Result<bool> {
        if !self.project.is_git() {
            return Ok(false);
        }
        let options = ["--untracked-files=all", "--ignore-submodules=none", "--no-renames"];
        let status = self.git(&["status", "--porcelain", "-z"]).args(options).bytes()?;
        let personal = |path| is_personal(git::path(path));
        Ok(git::fields(&status).any(|line| !line.strip_prefix(b"?? ").is_some_and(personal)))
    }

    /// [`Self::is_dirty`] for a mere warning: false if git, or a filter, takes more than 5 s.
    pub fn is_plainly_dirty(&self) -> Result<bool> {
        match self.with_limit(self.limit().at_most(Duration::from_secs(5))).is_dirty() {
            Err(Error::GitStopped { .. }) => Ok(false),
            result => result,
        }
    }

    /// Whether the index has `path`, which is relative to the top.
    pub fn is_tracked(&self, path: &Path) -> Result<bool> {
        self.lists(&["--cached"], path)
    }

    /// Whether `git add --all` would newly add `path`, which is relative to the top.
    pub fn is_untracked_and_unignored(&self, path: &Path) -> Result<bool> {
        self.lists(&["--others", "--exclude-standard"], path)
    }

    fn lists(&self, options: &[&str], path: &Path) -> Result<bool> {
        let list = self.git(&["ls-files", "--error-unmatch"]).args(options);
        Ok(self.project.is_git() && list.args([Path::new("--"), path]).line_if_found()?.is_some())
    }

    /// The tracked paths at or below `folder`, however its letters are cased. Nothing is fetched.
    pub fn tracked_ignoring_case(&self, folder: &str) -> Result<BTreeSet<PathBuf>> {
        self.common_dir()?;
        self.offline(&["ls-files", "-z", "--", &format!(":(icase,literal){folder}")])
            .globs()
            .paths()
    }

    pub fn index_is_locked(&self) -> bool {
        crate::discover::git_dir(&self.top).is_ok_and(|own| own.join("index.lock").exists())
    }

    pub fn has_branch(&self, name: &str) -> Result<bool> {
        Ok(self.query(&["show-ref", "--verify", "--quiet", &branch_ref(name)])?.is_some())
    }

    pub fn has_commit(&self, commit: &CommitId) -> Result<bool> {
        Ok(self.resolve(&commit.0)?.is_some())
    }

    /// The commit that a branch, tag or other revision names.
    pub fn resolve(&self, revision: &str) -> Result<Option<CommitId>> {
        let commit = format!("{revision}^{{commit}}");
        let found =
            self.query(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit])?;
        Ok(found.map(CommitId))
    }

    pub fn unfinished(&self) -> Result<Option<Unfinished>> {
        if !self.project.is_git() {
            return Ok(None);
        }
        let git_dir = git_dir(&self.top)?;
        let has = |name: &str| git_dir.join(name).exists();
        // With reftable these two are no files. A series of picks outlives them between commits.
        let picking = |head: &str, step: &str| -> Result<bool> {
            let todo = std::fs::read(git_dir.join("sequencer/todo")).unwrap_or_default();
            Ok(has(head)
                || todo.starts_with(step.as_bytes())
                || has("reftable") && self.resolve(head)?.is_some())
        };
        Ok(Some(if has("rebase-apply/applying") {
            Unfinished::Am
        } else if has("rebase-apply") || has("rebase-merge") {
            Unfinished::Rebase
        } else if has("MERGE_HEAD") {
            Unfinished::Merge
        } else if picking("CHERRY_PICK_HEAD", "pick")? {
            Unfinished::CherryPick
        } else if picking("REVERT_HEAD", "revert")? {
            Unfinished::Revert
        } else if has("BISECT_LOG") {
            Unfinished::Bisect
        } else if !self.git(&["ls-files", "-z", "--unmerged"]).bytes()?.is_empty() {
            Unfinished::Conflicts
        } else {
            return Ok(None);
        }))
    }

    fn query(&self, args: &[&str]) -> Result<Option<String>> {
        if self.project.is_git() { self.git(args).line_if_found() } else { Ok(None) }
    }
}

pub fn branch_ref(name: &str) -> String {
    format!("refs/heads/{name}")
}
