//! Working out a landing's merge, without touching a file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use baton_core::ids::CommitId;

use super::types::{Change, DELETED, Landing, Obstacle};
use crate::merge::names;
use crate::merged_tree::Merged;
use crate::{Result, Workspace, git};

pub(crate) struct MergeSide {
    /// The commit to merge in place of `onto`.
    pub side: CommitId,
    /// See [`Landing::held`].
    pub held: Option<CommitId>,
}

impl Workspace {
    /// Works out the result of merging `work` into `onto`. `bases` are the commits that the work
    /// started from and `onto` lacks, the newest first.
    pub fn plan_landing(
        &self,
        onto: &CommitId,
        work: &CommitId,
        bases: &[CommitId],
    ) -> Result<Result<Landing, Obstacle>> {
        let MergeSide { side, held } =
            self.merge_side(onto, work, bases, "A step towards a landing")?;
        self.landing_of(onto, work, &side, held)
    }

    /// `side` stands in for `onto` in the merge.
    pub(super) fn landing_of(
        &self,
        onto: &CommitId,
        work: &CommitId,
        side: &CommitId,
        held: Option<CommitId>,
    ) -> Result<Result<Landing, Obstacle>> {
        let Merged { tree, conflicts } = self.merged(side, work)?;
        if !conflicts.is_empty() {
            return Ok(Err(Obstacle::Conflicts(names(&conflicts))));
        }
        let (changes, leftovers) = (self.changes_to(&onto.0, &tree)?, BTreeSet::new());
        Ok(Ok(Landing { onto: onto.clone(), work: work.clone(), held, tree, changes, leftovers }))
    }

    /// A commit on no ref with the files that the landing would commit. No hook or signer runs.
    pub fn merged_commit(&self, landing: &Landing) -> Result<CommitId> {
        if landing.files().is_empty() {
            return Ok(landing.onto.clone());
        }
        self.commit(&landing.tree, &[&landing.onto, &landing.work], "The result of a landing")
    }

    /// The landing that leads to the same files from another commit.
    pub fn landing_from(&self, onto: &CommitId, landing: &Landing) -> Result<Landing> {
        let mut changes = self.changes_to(&onto.0, &landing.tree)?;
        let is_leftover = |change: &&Change| landing.leftovers.contains(&change.path);
        changes.extend(landing.changes.iter().filter(is_leftover).cloned());
        Ok(Landing { onto: onto.clone(), changes, ..landing.clone() })
    }

    /// Adds these files to the landing as they are on disk in this working copy, where it has them.
    pub fn add_to_landing(&self, landing: &mut Landing, paths: &[String]) -> Result<()> {
        let mut paths: BTreeSet<_> = paths.iter().map(PathBuf::from).collect();
        paths.retain(|path| self.has_file(path));
        if !paths.is_empty() {
            landing.tree = self.tree_with_files(&landing.tree, &paths)?;
            landing.changes = self.changes_to(&landing.onto.0, &landing.tree)?;
        }
        Ok(())
    }

    /// As [`Self::kept_out_in_history`], for the files that the landing writes.
    pub fn kept_out_in_landing(
        &self,
        landing: &Landing,
        kept: &[String],
        from: &Path,
    ) -> Result<Vec<String>> {
        let written = landing.changes.iter().filter(|change| change.mode != DELETED);
        let files = written.map(|change| (&*change.path, change.object.clone()));
        self.kept_out_among(files, [&landing.onto, &landing.work], kept, from)
    }

    /// A squash, or the person's own commit of what they handed over, gives `onto` the content of
    /// one of the work's commits without its history. Git would see both sides make that change,
    /// and call any further one a conflict. So such commits are merged into `onto` first, one by
    /// one and on no ref, and the last is then the base of a merge in either direction.
    pub(crate) fn merge_side(
        &self,
        onto: &CommitId,
        work: &CommitId,
        bases: &[CommitId],
        message: &str,
    ) -> Result<MergeSide> {
        let landed = self.landed(onto, work)?;
        let steps =
            if landed.is_empty() { bases.iter().rev().cloned().collect() } else { landed.clone() };
        let (mut side, mut held) = (onto.clone(), None);
        for step in steps {
            let Some(tree) = self.tree_with(&side, &step, !landed.is_empty())? else { continue };
            side = self.commit(&tree, &[&side, &step], message)?;
            if tree == self.tree_of(onto)? {
                held = Some(step);
            }
        }
        Ok(MergeSide { side, held })
    }

    /// The files of `onto` with `step` merged in, unless that is a true conflict. It is none where
    /// the branch once had the content of `step`, and has since taken it further.
    fn tree_with(
        &self,
        onto: &CommitId,
        step: &CommitId,
        was_landed: bool,
    ) -> Result<Option<String>> {
        let Merged { tree, conflicts } = self.merged(onto, step)?;
        if conflicts.is_empty() {
            return Ok(Some(tree));
        }
        let changed = self.paths_between(&onto.0, &tree)?;
        let trees =
            self.git(&["rev-list", "--format=%T", &format!("{step}..{onto}"), "--"]).bytes()?;
        let own = self.tree_of(step)?;
        let had_it = was_landed || git::text(&trees).lines().any(|tree| tree == own);
        (had_it && changed.is_subset(&conflicts)).then(|| self.tree_of(onto)).transpose()
    }

    pub(super) fn changes_to(&self, from: &str, to: &str) -> Result<Vec<Change>> {
        let raw = self.diff_tree(&["--raw", "-z", "--no-renames"], from, to).bytes()?;
        let fields: Vec<_> = git::fields(&raw).collect();
        let change = |[head, path]: &[&[u8]; 2]| {
            let head = git::text(head);
            let [_, mode, _, object, _] = head.split(' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            Some(Change { path: git::path(path).into(), mode: mode.into(), object: object.into() })
        };
        Ok(fields.as_chunks().0.iter().filter_map(change).collect())
    }
}
