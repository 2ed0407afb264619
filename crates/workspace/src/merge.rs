//! Merging into a run's worktree, where an agent resolves what git can't.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use baton_core::ids::CommitId;
use baton_process::Limit;

use crate::discover::git_dir;
use crate::state::branch_ref;
use crate::temp_folder::temp_folder;
use crate::temp_index::TempIndex;
use crate::{Error, Result, Workspace, git, lock};

const MERGE_TIMEOUT: Duration = Duration::from_secs(5 * 60);

/// A file in the worktree's git directory, there while git is merging. It names the two commits.
const MERGING: &str = "baton-merging";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Merge {
    /// HEAD contained the other commit already.
    UpToDate,
    Done(CommitId),
    /// Git's merge is still in progress, with conflicts in these files.
    Conflicts(Vec<String>),
}

impl Workspace {
    /// Merges `other` into this clean worktree, in which no process of the run may be at work.
    /// `bases` are as for [`Self::plan_landing`].
    /// A merge with conflicts that is in progress already is reported, and stays as it is.
    pub fn merge(&self, other: &CommitId, bases: &[CommitId], message: &str) -> Result<Merge> {
        self.common_dir()?;
        if self.merging()?.is_some() {
            let conflicted = self.conflicted()?;
            if !conflicted.is_empty() {
                return Ok(Merge::Conflicts(names(&conflicted)));
            }
            self.update_submodules()?;
            self.conclude_merge()?;
        }
        self.clear_locks()?;
        let before = self.head()?;
        let other = match &before {
            Some(head) => &self.commit_to_merge(other, head, bases, message)?,
            None => other,
        };
        // An earlier merge's resolutions would pass for conflicts of this one.
        self.git(&["update-index", "--clear-resolve-undo"]).run()?;
        before.iter().try_for_each(|head| self.try_filters(head, other))?;
        let drivers = self.git_crypt_merge_drivers(before.as_ref().unwrap_or(other), other)?;
        self.release_kept_out(other)?;
        let marker = git_dir(&self.top)?.join(MERGING);
        if let Some(head) = &before {
            fs::write(&marker, format!("{head} {other}")).map_err(Error::io("write", &marker))?;
        }
        // A merge that is stopped half way leaves files missing, so it is not cancelled.
        let merge = self
            .with_limit(Limit::timeout(MERGE_TIMEOUT))
            .git(&["merge", "--quiet", "--ff", "--commit", "--no-squash", "--no-edit", "--no-log"])
            .args(["--no-gpg-sign", "--no-verify-signatures", "--no-autostash", "--message"])
            .args([&message.replace('\0', ""), "--end-of-options", &other.0])
            .settings(&["rerere.enabled=false", "maintenance.auto=false"])
            .durable();
        let merged = self.with_identity(drivers.apply_to(merge))?.run();
        let conflicted = match merged {
            Err(Error::GitStopped { .. }) => BTreeSet::new(),
            _ => self.conflicted()?,
        };
        if merged.is_err() && (conflicted.is_empty() || self.merging()?.is_none()) {
            self.with_limit(Limit::timeout(MERGE_TIMEOUT)).undo_interrupted_merge()?;
            merged?;
        }
        lock::ignore_missing(fs::remove_file(&marker), &marker)?;
        self.update_submodules()?;
        Ok(match self.head()? {
            _ if !conflicted.is_empty() => Merge::Conflicts(names(&conflicted)),
            Some(head) if Some(&head) != before.as_ref() => Merge::Done(head),
            _ => Merge::UpToDate,
        })
    }

    /// Puts the files back if git was killed in the middle of [`Self::merge`]. Those that it had
    /// written or removed by then would otherwise pass for the run's work. They are first saved
    /// under `refs/baton/interrupted/`, since somebody may have edited them.
    pub fn undo_interrupted_merge(&self) -> Result<()> {
        let Ok(marker) = git_dir(&self.top).map(|own| own.join(MERGING)) else { return Ok(()) };
        let Ok(commits) = fs::read_to_string(&marker) else { return Ok(()) };
        self.clear_locks()?;
        if let Some((before, other)) = commits.split_once(' ') {
            let (before, other) = (CommitId(before.into()), CommitId(other.into()));
            if self.head()?.as_ref() == Some(&before) {
                self.restore_merged_files(&before, &other)?;
            }
            self.git(&["merge", "--quit"]).run()?;
        }
        lock::ignore_missing(fs::remove_file(&marker), &marker)
    }

    fn restore_merged_files(&self, before: &CommitId, other: &CommitId) -> Result<()> {
        let found = self.commit_working_files("The files after a merge was interrupted")?;
        if found.created {
            let name = format!("refs/baton/interrupted/{}", found.commit);
            self.git(&["update-ref", &name, &found.commit.0]).durable().run()?;
        }
        let merged = self.paths_between(&before.0, &self.merged(before, other)?.tree)?;
        let touched = &merged & &self.paths_between(&before.0, &found.commit.0)?;
        let own = self.files_of(&before.0)?;
        let (old, new): (Vec<_>, Vec<_>) = touched.iter().partition(|path| own.contains_key(*path));
        for path in new.into_iter().filter(|path| self.has_file(path)) {
            lock::ignore_missing(fs::remove_file(self.top.join(path)), path)?;
        }
        self.reset_index(&before.0)?;
        let checkout = self.git(&["checkout-index", "--force", "--index", "-z", "--stdin"]);
        checkout.input(git::terminated(old)).run()
    }

    /// Commits the merge in progress with the files as they are, unless some that had conflicts
    /// still hold markers: those are returned. Without a merge in progress it does nothing.
    pub fn conclude_merge(&self) -> Result<Vec<String>> {
        let (Some(other), Some(head)) = (self.merging()?, self.head()?) else {
            return Ok(Vec::new());
        };
        let mut marked = Vec::new();
        for path in self.conflicted()? {
            if self.has_markers(&path, [&head, &other])? {
                marked.push(path);
            }
        }
        if !marked.is_empty() {
            return Ok(names(&marked));
        }
        self.clear_locks()?;
        if !self.reaches(&head, &other)? {
            let prepared = fs::read(git_dir(&self.top)?.join("MERGE_MSG")).unwrap_or_default();
            let prepared = self.git(&["stripspace", "--strip-comments"]).input(prepared).bytes()?;
            let commit =
                self.commit(&self.write_tree()?.tree, &[&head, &other], &git::text(&prepared))?;
            let update = ["update-ref", "-m", "merge", "HEAD", &commit.0, &head.0];
            self.git(&update).durable().run()?;
        }
        self.reset_index("HEAD")?;
        self.git(&["merge", "--quit"]).run()?;
        Ok(Vec::new())
    }

    /// Chooses what to merge: `other`, or its [`Self::merge_side`] if that gives another result.
    fn commit_to_merge(
        &self,
        other: &CommitId,
        head: &CommitId,
        bases: &[CommitId],
        message: &str,
    ) -> Result<CommitId> {
        if self.reaches(head, other)? {
            return Ok(other.clone());
        }
        let side = self
            .merge_side(
                other,
                head,
                bases,
                &format!("{message}\n").replacen('\n', ", a first step\n", 1),
            )?
            .side;
        let differs =
            side != *other && self.merged(head, &side)?.tree != self.merged(head, other)?.tree;
        Ok(if differs { side } else { other.clone() })
    }

    /// Checks the incoming files out to a scratch folder, so that a filter which hangs or has to
    /// download does so before the worktree is touched.
    fn try_filters(&self, head: &CommitId, other: &CommitId) -> Result<()> {
        let base = self.merge_base(head, other)?.unwrap_or_else(|| head.clone());
        let only_files = ["--name-only", "-z", "--diff-filter=d"];
        let incoming = git::terminated(self.diff_tree(&only_files, &base.0, &other.0).paths()?);
        let index = TempIndex::empty(self)?;
        index.git(&["read-tree", &other.0]).run()?;
        let scratch = temp_folder("baton-merge-")
            .map_err(Error::io("create a folder in", &std::env::temp_dir()))?;
        let prefix = format!("--prefix={}/", scratch.path().display());
        index.git(&["checkout-index", "-z", "--stdin", &prefix]).input(incoming).run()
    }

    fn merging(&self) -> Result<Option<CommitId>> {
        self.resolve("MERGE_HEAD")
    }

    fn update_submodules(&self) -> Result<()> {
        let main = self.with_top(&self.project.root);
        self.move_submodules(&main)?;
        self.init_submodules(&main).map(drop)
    }

    fn clear_locks(&self) -> Result<()> {
        if !self.is_linked() {
            return Ok(());
        }
        let own = git_dir(&self.top)?;
        if let Some(branch) = self.branch()? {
            lock::remove_stale(&self.common_dir()?.join(branch_ref(&branch)))?;
        }
        ["index", "HEAD", "ORIG_HEAD", "AUTO_MERGE"]
            .iter()
            .try_for_each(|name| lock::remove_stale(&own.join(name)))
    }

    /// The files that have conflicts, or had them until somebody ran `git add`.
    fn conflicted(&self) -> Result<BTreeSet<PathBuf>> {
        let entries = self.git(&["ls-files", "-z", "--unmerged", "--resolve-undo"]).bytes()?;
        let paths =
            git::fields(&entries).filter_map(|line| line.splitn(2, |&byte| byte == b'\t').nth(1));
        Ok(paths.map(|path| git::path(path).to_owned()).collect())
    }

    /// Whether the file has conflict markers. A line that one side has too, as in a text about git,
    /// is not one.
    fn has_markers(&self, path: &Path, sides: [&CommitId; 2]) -> Result<bool> {
        let content = fs::read(self.top.join(path)).unwrap_or_default();
        let mut found = markers(&content);
        for side in sides {
            let mut object = OsString::from(format!("{side}:"));
            object.push(path);
            let blob = self.git(&["cat-file", "blob"]).args([object]).bytes_if_ok()?;
            found = &found - &markers(&blob.unwrap_or_default());
        }
        Ok(!found.is_empty())
    }
}

fn markers(content: &[u8]) -> BTreeSet<Vec<u8>> {
    let lines = content.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end);
    let starts = [b"<<<<<<<", b"|||||||", b">>>>>>>"];
    let is_marker = |line: &&[u8]| starts.iter().any(|start| line.starts_with(*start));
    lines.filter(is_marker).map(<[u8]>::to_vec).collect()
}

pub(crate) fn names<'p>(paths: impl IntoIterator<Item = &'p PathBuf>) -> Vec<String> {
    paths.into_iter().map(|path| path.to_string_lossy().into_owned()).collect()
}
