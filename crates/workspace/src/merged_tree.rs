//! The result of merging two commits, worked out without touching a working copy.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use baton_core::ids::CommitId;

use crate::git_crypt_merge::MergeDrivers;
use crate::temp_folder::temp_folder;
use crate::{Error, GitVersion, Result, Workspace, git};

pub(crate) struct Merged {
    /// The files with conflicts have git's markers in it.
    pub tree: String,
    pub conflicts: BTreeSet<PathBuf>,
}

impl Merged {
    fn new(tree: String, is_clean: bool, mut conflicts: BTreeSet<PathBuf>) -> Self {
        // Some conflicts, as of a folder that was split, are in no file.
        if !is_clean && conflicts.is_empty() {
            conflicts.insert("a renamed folder".into());
        }
        Self { tree, conflicts }
    }
}

impl Workspace {
    pub(crate) fn merged(&self, ours: &CommitId, theirs: &CommitId) -> Result<Merged> {
        let drivers = self.git_crypt_merge_drivers(ours, theirs)?;
        if self.git_version()? < GitVersion::WITH_MERGE_TREE {
            return self.merged_in_scratch_folder(ours, theirs, &drivers);
        }
        let merge = self
            .git(&["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"])
            .args([&ours.0, &theirs.0])
            .durable();
        let (is_clean, output) = drivers.apply_to(merge).success_and_output()?;
        let mut fields = git::fields(&output);
        let tree = fields.next().map(git::text).unwrap_or_default();
        Ok(Merged::new(tree, is_clean, fields.map(|path| git::path(path).to_owned()).collect()))
    }

    /// Has `git merge` do it, by the same strategy, in a worktree that is registered nowhere. Git
    /// takes a missing file for an unchanged one, so that worktree starts almost empty.
    fn merged_in_scratch_folder(
        &self,
        ours: &CommitId,
        theirs: &CommitId,
        drivers: &MergeDrivers,
    ) -> Result<Merged> {
        let scratch = temp_folder("baton-merge-")
            .map_err(Error::io("create a folder in", &std::env::temp_dir()))?;
        let [own, top] = ["own", "files"].map(|name| scratch.path().join(name));
        let common = self.common_dir()?.as_os_str().as_encoded_bytes();
        fs::create_dir(&own)
            .and_then(|()| fs::create_dir(&top))
            .and_then(|()| fs::write(own.join("HEAD"), format!("{ours}\n")))
            .and_then(|()| fs::write(own.join("commondir"), [common, b"\n"].concat()))
            .map_err(Error::io("write in", scratch.path()))?;

        let keys = self.git(&["config", "--list", "--name-only", "-z"]).bytes()?;
        let keys: Vec<String> = git::fields(&keys).map(git::text).collect();
        let unfiltered = settings_without_filters(&keys);
        let git = |args: &[&str]| {
            (self.with_top(&top).git(args).env("GIT_DIR", &own).env("GIT_WORK_TREE", &top))
                .settings(&["core.sparseCheckout=false", "core.splitIndex=false"])
                .settings(&["rerere.enabled=false", "gc.auto=0", "maintenance.auto=false"])
                .settings(&unfiltered.iter().map(String::as_str).collect::<Vec<_>>())
                .durable()
        };
        git(&["read-tree", "HEAD"]).run()?;
        // A merge driver may be a script of the project, and read any other of its files.
        let has_driver =
            keys.iter().any(|key| key.starts_with("merge.") && key.ends_with(".driver"));
        let mut needed = git(&["ls-files", "-z"]).paths()?;
        needed.retain(|path| has_driver || path.ends_with(".gitattributes"));
        let checkout = git(&["checkout-index", "--force", "--index", "-z", "--stdin"]);
        checkout.input(git::terminated(needed)).run()?;

        let merge = git(&["merge", "--quiet", "--strategy=ort", "--no-ff", "--no-commit"]).args([
            "--no-verify-signatures",
            "--no-autostash",
            "--end-of-options",
            &theirs.0,
        ]);
        let merge = self.with_identity(drivers.apply_to(merge))?.run();
        if merge.is_ok() {
            return Ok(Merged::new(git(&["write-tree"]).line()?, true, BTreeSet::new()));
        }
        // Git writes these two when it has merged and found conflicts.
        let with_markers = fs::read_to_string(own.join("AUTO_MERGE")).unwrap_or_default();
        if with_markers.is_empty() || !own.join("MERGE_HEAD").exists() {
            merge?;
        }
        let unmerged = git(&["ls-files", "-z", "--unmerged"]).bytes()?;
        let conflicts = git::fields(&unmerged)
            .filter_map(|line| line.splitn(2, |&byte| byte == b'\t').nth(1))
            .map(git::path);
        let tree = with_markers.trim_end().to_owned();
        Ok(Merged::new(tree, false, conflicts.map(Path::to_owned).collect()))
    }
}

/// Turns off each filter among the config's keys. One might download, or need a key.
fn settings_without_filters(keys: &[String]) -> Vec<String> {
    let filters = keys.iter().filter(|key| key.starts_with("filter."));
    filters.map(|key| format!("{key}=")).collect()
}
