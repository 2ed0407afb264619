//! The folder of a working copy that a run was started in, and the same folder of its worktree.

use std::fs;
use std::path::{Path, PathBuf};

use baton_core::ids::CommitId;

use crate::discover::is_working_copy;
use crate::{Error, Result, Workspace};

impl Workspace {
    /// The path of `folder` from the top. `None` for the top itself, and for a folder that no
    /// worktree could have: one of git's own, or of another working copy.
    pub fn subfolder(&self, folder: &Path) -> Option<PathBuf> {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        let path = folder.strip_prefix(&self.top).ok()?;
        let is_foreign = |part: &Path| part.ends_with(".git") || is_working_copy(part);
        let mut parts = folder.ancestors().take_while(|part| *part != self.top);
        (!path.to_str()?.is_empty() && !parts.any(is_foreign)).then(|| path.to_owned())
    }

    /// `folder`, if it is ignored or `commit` has it, and otherwise the nearest one above it that
    /// `commit` has. `None` for the top.
    pub fn nearest_folder_in(&self, commit: &CommitId, folder: &Path) -> Result<Option<PathBuf>> {
        for part in folder.ancestors().filter(|part| part.file_name().is_some()) {
            let listed = self.git(&["ls-tree", "-d", &commit.0, "--"]).args([part]).bytes()?;
            if !listed.is_empty()
                || part == folder && self.ignored()?.iter().any(|it| folder.starts_with(it))
            {
                return Ok(Some(part.to_owned()));
            }
        }
        Ok(None)
    }

    /// Makes the folder if it is missing. Returns false if a file or a link is in its place.
    pub fn ensure_folder(&self, path: &Path) -> Result<bool> {
        let is_other = |part: &Path| {
            part.file_name().is_some()
                && self.top.join(part).symlink_metadata().is_ok_and(|found| !found.is_dir())
        };
        if path.ancestors().any(is_other) {
            return Ok(false);
        }
        let folder = self.top.join(path);
        fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
        Ok(true)
    }
}
