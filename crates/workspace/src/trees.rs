//! Reading and building trees that no commit holds, and putting one into a working copy.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use baton_core::content::FileChange;
use baton_core::ids::CommitId;

use crate::temp_folder::temp_folder;
use crate::temp_index::{TempIndex, entry};
use crate::{Error, Result, Workspace, git, patch};

/// All the files of a tree, by path.
pub type TreeFiles = BTreeMap<PathBuf, TreeEntry>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TreeEntry {
    pub mode: String,
    pub object: String,
}

impl Workspace {
    /// `tree` is anything that git takes for one, such as a commit.
    pub fn files_of(&self, tree: &str) -> Result<TreeFiles> {
        let listed = self.git(&["ls-tree", "-r", "-z", "--end-of-options", tree]).bytes()?;
        let file = |line: &[u8]| {
            let mut parts = line.splitn(4, |byte| matches!(byte, b' ' | b'\t'));
            let [mode, _, object] = [parts.next()?, parts.next()?, parts.next()?].map(git::text);
            Some((git::path(parts.next()?).to_owned(), TreeEntry { mode, object }))
        };
        Ok(git::fields(&listed).filter_map(file).collect())
    }

    /// Stores a tree of these files, and returns its id.
    pub fn store_tree(&self, files: &TreeFiles) -> Result<String> {
        let index = TempIndex::empty(self)?;
        let entries = files.iter().map(|(path, file)| entry(&file.mode, &file.object, path));
        index.set(&entries.collect::<Vec<_>>())?;
        index.git(&["write-tree", "--missing-ok"]).line()
    }

    /// `None` for a submodule, and for a file of more than `limit` bytes.
    pub fn read_entry(&self, file: &TreeEntry, limit: u64) -> Result<Option<Vec<u8>>> {
        use std::io::Read;
        if file.mode == crate::temp_index::GITLINK {
            return Ok(None);
        }
        let mut bytes = Vec::new();
        let show = self.git(&["cat-file", "blob", &file.object]);
        show.stream(|content| content.take(limit + 1).read_to_end(&mut bytes))?;
        Ok((bytes.len() as u64 <= limit).then_some(bytes))
    }

    /// Stores `content` as it is, with the mode of `like`.
    pub fn store_entry(&self, content: Vec<u8>, like: &TreeEntry) -> Result<TreeEntry> {
        let object = self.git(&["hash-object", "-w", "--stdin"]).input(content).line()?;
        Ok(TreeEntry { object, ..like.clone() })
    }

    /// The text files of a tree that contain `text`.
    pub fn files_containing(&self, tree: &str, text: &str) -> Result<Vec<String>> {
        // Not as an argument, since the text may be a secret.
        let search = self
            .git(&["grep", "-I", "-l", "-z", "--no-color", "-F", "-f", "-", tree, "--"])
            .input(text.into());
        let found = search.bytes_if_ok()?.unwrap_or_default();
        let path = |hit: String| Some(hit.split_once(':')?.1.to_owned());
        Ok(git::fields(&found).map(git::text).filter_map(path).collect())
    }

    pub fn merge_base(&self, one: &CommitId, other: &CommitId) -> Result<Option<CommitId>> {
        Ok(self.git(&["merge-base", &one.0, &other.0]).line_if_found()?.map(CommitId))
    }

    /// Makes in `files` the changes that lead from `from` to `to`, and returns their paths. Where
    /// they conflict with what is there, the file becomes as it is in `to`.
    pub fn apply_changes(
        &self,
        files: &mut TreeFiles,
        from: &CommitId,
        to: &CommitId,
    ) -> Result<Vec<PathBuf>> {
        let (before, after) = (self.files_of(&from.0)?, self.files_of(&to.0)?);
        let paths = self.paths_between(&from.0, &to.0)?;
        for path in &paths {
            let merged = match (files.get(path), before.get(path), after.get(path)) {
                (Some(ours), Some(base), Some(theirs)) if ours != base && ours != theirs => Some(
                    self.merge_entries([ours, base, theirs])?.unwrap_or_else(|| theirs.clone()),
                ),
                (.., theirs) => theirs.cloned(),
            };
            set_file(files, path, merged);
        }
        Ok(paths.into_iter().collect())
    }

    /// `None` on a conflict.
    fn merge_entries(&self, sides: [&TreeEntry; 3]) -> Result<Option<TreeEntry>> {
        let folder = temp_folder("baton-merge-")
            .map_err(Error::io("create a folder in", &std::env::temp_dir()))?;
        let paths = ["ours", "base", "theirs"].map(|name| folder.path().join(name));
        for (side, path) in sides.iter().zip(&paths) {
            let Some(content) = self.read_entry(side, 16 << 20)? else { return Ok(None) };
            fs::write(path, content).map_err(Error::io("write", path))?;
        }
        let merged = self.git(&["merge-file", "--stdout", "--quiet"]).args(&paths).bytes_if_ok()?;
        merged.map(|content| self.store_entry(content, sides[2])).transpose()
    }

    /// The files in which two trees differ, at most `limit` bytes of the patch, and whether that was cut.
    pub fn compare_trees(
        &self,
        from: &str,
        to: &str,
        limit: usize,
    ) -> Result<(Vec<FileChange>, String, bool)> {
        let files = self.differences(from, to, "--find-renames")?;
        let (patch, cut) = self
            .diff_tree(&["--patch", "--find-renames"], from, to)
            // Git holds both sides of a file in memory, unless it takes the file for binary.
            .settings(&["core.bigFileThreshold=16m"])
            .stream(|output| patch::bounded(output, limit))?;
        Ok((files.into_iter().map(|difference| difference.change).collect(), patch, cut))
    }

    /// Makes the tracked files those of `tree`, whatever was done to them. HEAD, untracked files
    /// and the times of unchanged files stay as they are.
    pub fn check_out_tree(&self, tree: &str) -> Result<()> {
        self.git(&["read-tree", "--reset", "-u", tree]).run()
    }
}

/// Sets or removes a file. What stands in its way, as a file where it needs a folder, is removed.
pub fn set_file(files: &mut TreeFiles, path: &Path, file: Option<TreeEntry>) {
    let Some(file) = file else {
        files.remove(path);
        return;
    };
    let below = files.range(path.to_owned()..).map(|(other, _)| other);
    let below: Vec<PathBuf> = below.take_while(|other| other.starts_with(path)).cloned().collect();
    for other in below.iter().map(PathBuf::as_path).chain(path.ancestors()) {
        files.remove(other);
    }
    files.insert(path.to_owned(), file);
}
