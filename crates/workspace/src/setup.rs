//! Giving a new worktree what a checkout of its commit lacks: submodules and chosen ignored files.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use baton_core::ids::CommitId;

use crate::discover::git_dir;
use crate::lock::ignore_missing;
use crate::{Error, Result, Workspace, git};

const INCLUDE_FILE: &str = ".worktreeinclude";
/// This file marks a worktree as set up. It is in the worktree's git directory, as is [`COPIED`].
const MARKER: &str = "baton-furnished";
const COPIED: &str = "baton-included";

impl Workspace {
    /// Whether a worktree of `commit` would get anything from [`Self::set_up`] with this checkout.
    pub fn needs_setup(&self, commit: &CommitId) -> Result<bool> {
        let submodules = self.git(&["ls-tree", "--name-only", &commit.0, "--", ".gitmodules"]);
        Ok(self.top.join(INCLUDE_FILE).is_file() || !submodules.bytes()?.is_empty())
    }

    pub fn mark_not_set_up(&self) -> Result<()> {
        let marker = git_dir(&self.top)?.join(MARKER);
        ignore_missing(fs::remove_file(&marker), &marker)
    }

    pub fn is_set_up(&self) -> bool {
        git_dir(&self.top).is_ok_and(|own| own.join(MARKER).exists())
    }

    pub fn mark_set_up(&self) -> Result<()> {
        let marker = git_dir(&self.top)?.join(MARKER);
        fs::write(&marker, "").map_err(Error::io("write", &marker))
    }

    /// Checks out the submodules, and copies the ignored files that `from`'s `.worktreeinclude`
    /// names. Returns warnings about what it had to do without.
    pub fn set_up(&self, from: &Self) -> Result<Vec<String>> {
        self.common_dir()?;
        let mut warnings = self.init_submodules(from)?;
        if from.top != self.top && from.top.join(INCLUDE_FILE).is_file() {
            warnings.extend(self.copy_included(from, &from.to_include()?)?);
        }
        Ok(warnings)
    }

    /// The copied files, which are no part of the work whatever `.gitignore` comes to say.
    pub(crate) fn included(&self) -> BTreeSet<PathBuf> {
        let list = git_dir(&self.top).ok().and_then(|own| fs::read(own.join(COPIED)).ok());
        let list = list.unwrap_or_default();
        let listed = git::fields(&list).map(|path| git::path(path).to_owned());
        listed.chain(self.engine_files()).collect()
    }

    /// The copies that were written after the worktree was set up, and differ from `from`'s.
    pub(crate) fn edited_copies(&self, from: &Self) -> BTreeSet<PathBuf> {
        let written = |file: PathBuf| file.symlink_metadata().and_then(|file| file.modified()).ok();
        let set_up_at = git_dir(&self.top).ok().and_then(|own| written(own.join(MARKER)));
        let mut copies = &self.included() - &self.engine_files();
        copies.retain(|path| {
            let read = |top: &Path| fs::read(top.join(path)).ok();
            written(self.top.join(path)).is_some_and(|time| Some(time) >= set_up_at)
                && read(&self.top) != read(&from.top)
        });
        &copies | &self.edited_engine_files(from)
    }

    /// This checkout's ignored files that its `.worktreeinclude` names.
    pub fn to_include(&self) -> Result<BTreeSet<PathBuf>> {
        if !self.top.join(INCLUDE_FILE).is_file() {
            return Ok(BTreeSet::new());
        }
        let named = self.list_files(&["--others", "--ignored", "--exclude-from", INCLUDE_FILE])?;
        Ok(&named - &self.unignored()?)
    }

    /// Copies these ignored files of `from`, once, as if its `.worktreeinclude` named them.
    pub fn include(&self, from: &Self, paths: &BTreeSet<PathBuf>) -> Result<()> {
        let new = paths - &self.included();
        if new.is_empty() { Ok(()) } else { self.copy_included(from, &new).map(drop) }
    }

    pub fn tracked(&self) -> Result<BTreeSet<PathBuf>> {
        self.list_files(&["--cached"])
    }

    /// The git directory that is this working copy's alone, and is removed with it.
    pub fn own_git_dir(&self) -> Result<PathBuf> {
        git_dir(&self.top)
    }

    fn copy_included(&self, from: &Self, paths: &BTreeSet<PathBuf>) -> Result<Vec<String>> {
        let wanted = paths - &self.list_files(&["--cached"])?;
        let list = git_dir(&self.top)?.join(COPIED);
        fs::write(&list, git::terminated(&wanted | &self.included()))
            .map_err(Error::io("write", &list))?;

        let mut warnings = Vec::new();
        let mut warn = |path: &Path, why: &dyn std::fmt::Display| {
            warnings.push(format!("{} from {INCLUDE_FILE} was not copied: {why}", path.display()));
        };
        for path in &wanted {
            self.limit().check().map_err(Error::stopped("copy", path))?;
            if let Err(error) = copy(&from.top, &self.top, path) {
                warn(path, &error);
            }
        }
        // The agent's own `git add` has to pass them over too.
        let exposed = &wanted & &self.unignored()?;
        if !exposed.is_empty() {
            self.exclude(&exposed)?;
            for path in &exposed & &self.unignored()? {
                ignore_missing(fs::remove_file(self.top.join(&path)), &path)?;
                warn(&path, &"the run's .gitignore asks for it to be committed");
            }
        }
        Ok(warnings)
    }

    pub(crate) fn unignored(&self) -> Result<BTreeSet<PathBuf>> {
        self.list_files(&["--others", "--exclude-standard"])
    }

    /// Runs `git ls-files`, and drops the nested repositories, which it lists as folders.
    fn list_files(&self, options: &[&str]) -> Result<BTreeSet<PathBuf>> {
        let list = self.git(&["ls-files", "-z"]).args(options).bytes()?;
        let files = git::fields(&list).filter(|path| !path.ends_with(b"/"));
        Ok(files.map(|path| git::path(path).to_owned()).collect())
    }

    /// Adds the paths to `info/exclude`. All worktrees share that file, but the main checkout
    /// ignores these paths already.
    pub(crate) fn exclude(&self, paths: &BTreeSet<PathBuf>) -> Result<()> {
        let info = self.common_dir()?.join("info");
        let file = info.join("exclude");
        let present = fs::read(&file).unwrap_or_default();
        let present: BTreeSet<_> = present.split(|&byte| byte == b'\n').collect();
        let mut lines = Vec::new();
        for path in paths {
            let line = exclude_line(path);
            if !present.contains(&line[..]) {
                lines.extend(line.into_iter().chain([b'\n']));
            }
        }
        if lines.is_empty() {
            return Ok(());
        }
        let heading = "\n# Baton: copied into worktrees\n";
        fs::create_dir_all(&info)
            .and_then(|()| File::options().append(true).create(true).open(&file))
            .and_then(|mut file| file.write_all(&[heading.as_bytes(), &lines].concat()))
            .map_err(Error::io("write", &file))
    }
}

/// The pattern that matches `path` from the top, and nothing else.
pub(crate) fn exclude_line(path: &Path) -> Vec<u8> {
    let mut line = vec![b'/'];
    for &byte in path.as_os_str().as_encoded_bytes() {
        match byte {
            b'\n' | b'\r' => line.push(b'?'),
            b'\\' | b'*' | b'?' | b'[' | b' ' => line.extend([b'\\', byte]),
            _ => line.push(byte),
        }
    }
    line
}

/// Copies one file. An existing target is kept, unless an interrupted copy left it.
pub(crate) fn copy(from: &Path, to: &Path, path: &Path) -> io::Result<()> {
    let mut folders = path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
    if folders.any(|folder| to.join(folder).is_symlink()) {
        return Err(io::Error::other("its folder is a link in the run's commit"));
    }
    let (source, target) = (from.join(path), to.join(path));
    let original = source.symlink_metadata()?;
    if let Ok(there) = target.symlink_metadata() {
        let shorter = there.is_file() && original.is_file() && there.len() < original.len();
        if !shorter || !fs::read(&source)?.starts_with(&fs::read(&target)?) {
            return Ok(());
        }
        fs::remove_file(&target)?;
    }
    fs::create_dir_all(target.parent().unwrap_or(to))?;
    if original.is_symlink() {
        symlink(fs::read_link(&source)?, &target)
    } else {
        fs::copy(&source, &target).map(drop)
    }
}
