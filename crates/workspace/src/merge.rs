//! Merging into a run's worktree, where an agent resolves what git can't.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use baton_core::ids::CommitId;
use baton_process::Limit;

use crate::discover::git_dir;
use crate::git::{self, DURABLE};
use crate::temp_folder::temp_folder;
use crate::temp_index::TempIndex;
use crate::{Error, Result, Workspace, lock};

const MERGE_TIMEOUT: Duration = Duration::from_secs(5 * 60);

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
        // A merge that is stopped half way leaves files missing, so it is not cancelled.
        let merge = self
            .with_limit(Limit::timeout(MERGE_TIMEOUT))
            .git(&["merge", "--quiet", "--ff", "--commit", "--no-squash", "--no-edit", "--no-log"])
            .args(["--no-gpg-sign", "--no-verify-signatures", "--no-autostash", "--message"])
            .args([&message.replace('\0', ""), "--end-of-options", &other.0])
            .settings(&["rerere.enabled=false", "maintenance.auto=false"])
            .settings(DURABLE);
        let merged = self.with_identity(merge)?.run();
        if let Err(stopped @ Error::GitStopped { .. }) = merged {
            return Err(stopped);
        }
        let conflicted = self.conflicted()?;
        if conflicted.is_empty() {
            merged?;
        }
        self.update_submodules()?;
        Ok(match self.head()? {
            _ if !conflicted.is_empty() => Merge::Conflicts(names(&conflicted)),
            Some(head) if Some(&head) != before.as_ref() => Merge::Done(head),
            _ => Merge::UpToDate,
        })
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
            self.git(&update).settings(DURABLE).run()?;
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
        ["index", "HEAD", "ORIG_HEAD"]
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
