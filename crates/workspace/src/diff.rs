//! What changed between commits, or since one: files, commits and patches.

use std::collections::BTreeSet;
use std::io::{self, BufRead};
use std::path::PathBuf;

use baton_core::content::{ChangeKind, FileChange};
use baton_core::ids::CommitId;
use baton_core::run::CommitKind;
use serde::{Deserialize, Serialize};

use crate::git::{self, Git};
use crate::temp_index::GITLINK;
use crate::{Result, Workspace};

/// A [`Delta`] lists at most this many commits, the latest.
pub const MAX_DELTA_COMMITS: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delta {
    /// Every file that differs, also when the patch is cut.
    pub files: Vec<FileChange>,
    /// The new commits, oldest first.
    pub commits: Vec<CommitLine>,
    pub patch: String,
    /// Whether some of the patch was left out to keep it within its limit.
    pub cut: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CommitLine {
    pub id: CommitId,
    pub subject: String,
    /// `None` unless Baton made the commit.
    #[serde(skip)]
    pub kind: Option<CommitKind>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiffForm {
    Stat,
    /// A patch that only names binary files.
    Readable,
    /// A patch with the content of binary files too, for `git apply`.
    Complete,
}

/// How many files a change touches, and how many lines it adds and removes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ChangeSize {
    pub files: usize,
    pub added: usize,
    pub removed: usize,
}

pub(crate) struct Difference {
    pub change: FileChange,
    /// The old and the new object id, if the path is a submodule or nested repository on both sides.
    pub link: Option<(String, String)>,
}

impl Workspace {
    /// Compares two commits. A patch that is too long is cut so that each file gets an equal share
    /// of the room.
    pub fn delta(&self, from: &CommitId, to: &CommitId, max_patch_bytes: usize) -> Result<Delta> {
        self.common_dir()?;
        let (files, patch, cut) = self.compare_trees(&from.0, &to.0, max_patch_bytes)?;
        Ok(Delta { files, commits: self.commits(from, to)?, patch, cut })
    }

    pub fn size_between(&self, from: &CommitId, to: &CommitId) -> Result<ChangeSize> {
        let listed = self.diff_tree(&["--numstat", "--find-renames"], &from.0, &to.0).bytes()?;
        let mut size = ChangeSize::default();
        for line in git::text(&listed).lines() {
            // A binary file has `-` for both.
            let mut counts = line.split('\t').map(|count| count.parse().unwrap_or(0));
            size.files += 1;
            size.added += counts.next().unwrap_or(0);
            size.removed += counts.next().unwrap_or(0);
        }
        Ok(size)
    }

    pub fn files_between(&self, from: &CommitId, to: &CommitId) -> Result<Vec<FileChange>> {
        let differences = self.differences(&from.0, &to.0, "--find-renames")?;
        Ok(differences.into_iter().map(|difference| difference.change).collect())
    }

    /// Lists the commits that `to` has and `from` lacks, oldest first, and at most the latest
    /// [`MAX_DELTA_COMMITS`].
    pub fn commits(&self, from: &CommitId, to: &CommitId) -> Result<Vec<CommitLine>> {
        self.list_commits(from, to, &[])
    }

    /// [`Self::commits`], without those that a merge brought in.
    pub fn first_parent_commits(&self, from: &CommitId, to: &CommitId) -> Result<Vec<CommitLine>> {
        self.list_commits(from, to, &["--first-parent"])
    }

    fn list_commits(
        &self,
        from: &CommitId,
        to: &CommitId,
        options: &[&str],
    ) -> Result<Vec<CommitLine>> {
        let log = self
            .git(&["rev-list", "--reverse", "--topo-order", "--no-commit-header"])
            .args(options)
            .args([
                "--format=%H %<(500,trunc)%s%n%n%(trailers:only)%x00",
                &format!("--max-count={MAX_DELTA_COMMITS}"),
            ])
            .args(["--end-of-options", &format!("{from}..{to}"), "--"])
            .bytes()?;
        let commit = |entry: String| {
            let (id, message) = entry.trim_start().split_once(' ')?;
            let subject = message.lines().next()?.trim_end().into();
            Some(CommitLine { id: CommitId(id.into()), subject, kind: CommitKind::of(message) })
        };
        Ok(git::fields(&log).map(git::text).filter_map(commit).collect())
    }

    /// Why Baton made a commit. `None` if it did not.
    pub fn commit_kind(&self, commit: &CommitId) -> Result<Option<CommitKind>> {
        let show = self.git(&["rev-list", "--max-count=1", "--no-commit-header", "--format=%B"]);
        Ok(CommitKind::of(&git::text(&show.args(["--end-of-options", &commit.0, "--"]).bytes()?)))
    }

    /// The first paragraph of a commit's message, as one line.
    pub fn subject(&self, commit: &CommitId) -> Result<String> {
        self.common_dir()?;
        self.git(&["rev-list", "--max-count=1", "--no-commit-header", "--format=%s"])
            .args(["--end-of-options", &commit.0, "--"])
            .line()
    }

    /// Hands the diff from a commit to another, or to a tree, to `read` as it comes.
    pub fn read_diff<T>(
        &self,
        from: &CommitId,
        to: &str,
        form: DiffForm,
        read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
    ) -> Result<T> {
        self.common_dir()?;
        let decrypting = match form {
            DiffForm::Readable => self.git_crypt_diff_settings()?,
            _ => Vec::new(),
        };
        let form: &[&str] = match form {
            DiffForm::Stat => &["--stat"],
            DiffForm::Readable if !decrypting.is_empty() => &["--patch", "--textconv"],
            DiffForm::Readable => &["--patch"],
            DiffForm::Complete => &["--binary"],
        };
        self.diff_tree(&[form, &["--find-renames"]].concat(), &from.0, to)
            .settings(&decrypting.iter().map(String::as_str).collect::<Vec<_>>())
            .stream(read)
    }

    pub(crate) fn differences(
        &self,
        from: &str,
        to: &str,
        renames: &str,
    ) -> Result<Vec<Difference>> {
        let output = self.diff_tree(&["--raw", "-z", renames], from, to).bytes()?;
        let mut fields = git::fields(&output).map(git::text);
        Ok(std::iter::from_fn(|| Difference::read(&mut fields)).collect())
    }

    /// Lists what git does not track, ignored or not. A folder stands for all that is in it.
    pub fn untracked(&self) -> Result<BTreeSet<PathBuf>> {
        self.git(&["ls-files", "-z", "--others", "--directory"]).paths()
    }

    /// Lists the ignored paths. A folder that is ignored whole is listed without its files.
    pub fn ignored(&self) -> Result<BTreeSet<PathBuf>> {
        let options = ["--others", "--ignored", "--exclude-standard", "--directory"];
        self.git(&["ls-files", "-z"]).args(options).paths()
    }

    /// Lists the paths at which two trees differ.
    pub(crate) fn paths_between(&self, from: &str, to: &str) -> Result<BTreeSet<PathBuf>> {
        self.diff_tree(&["--name-only", "-z"], from, to).paths()
    }

    /// Lists the paths at which the index differs from `tree`.
    pub(crate) fn staged(&self, tree: &str) -> Result<BTreeSet<PathBuf>> {
        let compare = ["diff-index", "--cached", "--ignore-submodules=none", "--name-only"];
        self.git(&compare).args(["-z", tree, "--"]).paths()
    }

    pub(crate) fn diff_tree(&self, options: &[&str], from: &str, to: &str) -> Git {
        self.git(&["diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"])
            .args(options)
            .args(["--end-of-options", from, to, "--"])
    }
}

impl Difference {
    /// Reads `:MODE MODE OBJECT OBJECT STATUS` and the one or two paths after it.
    fn read(fields: &mut impl Iterator<Item = String>) -> Option<Self> {
        let head = fields.next()?;
        let words: Vec<_> = head.trim_start_matches(':').split(' ').collect();
        let [old_mode, new_mode, old, new, status] = words[..] else { return None };
        let kind = match status.chars().next()? {
            'A' => ChangeKind::Added,
            'D' => ChangeKind::Deleted,
            'R' => ChangeKind::Renamed { from: fields.next()? },
            _ => ChangeKind::Changed,
        };
        let link = ([old_mode, new_mode] == [GITLINK; 2]).then(|| (old.into(), new.into()));
        Some(Self { change: FileChange { path: fields.next()?, kind }, link })
    }
}
