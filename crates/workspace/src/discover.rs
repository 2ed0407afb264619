//! Finding the working copy and the project that a folder belongs to.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use baton_core::project::{Project, ProjectKey};

use crate::git::{self, Git};
use crate::{Direct, Error, Result, Runner, Workspace};

impl Workspace {
    /// Calls [`Self::discover`] with a git that runs outside any sandbox.
    pub fn containing(dir: &Path) -> Result<Self> {
        Self::discover(dir, Arc::new(Direct))
    }

    /// The folder that a project's key was made from, where it tells one.
    pub fn folder_of(key: &ProjectKey) -> Option<PathBuf> {
        match key.0.split_once(':')? {
            ("dir", folder) => Some(folder.into()),
            ("git", common) => common.strip_suffix("/.git").map(PathBuf::from),
            _ => None,
        }
    }

    /// The working copy that holds `dir`, or `dir` as a plain folder if it is in no repository.
    /// A repository that git can't or won't read is an error.
    pub fn discover(dir: &Path, runner: Arc<dyn Runner>) -> Result<Self> {
        let dir = canonical(dir)?;
        let Some(top) = dir.ancestors().find(|folder| is_working_copy(folder)) else {
            if let Some(bare) = dir.ancestors().find(|folder| is_git_dir(folder)) {
                return Err(Error::Bare(bare.to_owned()));
            }
            let project = Project { key: key("dir", &dir), root: dir.clone(), git_dir: None };
            return Ok(Self::at(project, dir, runner));
        };

        let question = ["rev-parse", "--is-bare-repository", "--git-common-dir"];
        let answer = Git::new(&runner, runner.limit(), top, &question).bytes()?;
        let Some(common) = answer.strip_prefix(b"false\n") else {
            return Err(Error::Bare(top.to_owned()));
        };
        let common = canonical(&top.join(line_as_path(common)))?;
        let linked = git_dir(top)? != common;
        let main = if linked { main_checkout(&runner, &common)? } else { None };
        let root = main.unwrap_or_else(|| top.to_owned());
        let project = Project { key: key("git", &common), root, git_dir: Some(common) };
        Ok(Self::at(project, top.to_owned(), runner))
    }
}

fn key(kind: &str, path: &Path) -> ProjectKey {
    ProjectKey(format!("{kind}:{}", path.display()))
}

/// Finds the main checkout. A bare repository has none.
fn main_checkout(runner: &Arc<dyn Runner>, common: &Path) -> Result<Option<PathBuf>> {
    if !common.join("index").exists() {
        return Ok(None);
    }
    if common.ends_with(".git") {
        return Ok(common.parent().map(Path::to_owned));
    }
    // A submodule's git directory names its checkout in its config.
    let question = ["rev-parse", "--show-toplevel"];
    let top = Git::new(runner, runner.limit(), common, &question).bytes_if_ok()?;
    Ok(top.and_then(|top| line_as_path(&top).canonicalize().ok()))
}

/// Whether `folder` has a `.git`. An empty folder does not count: sandboxes leave those behind as
/// mount points.
pub fn is_working_copy(folder: &Path) -> bool {
    let dot_git = folder.join(".git");
    dot_git.symlink_metadata().is_ok()
        && !fs::read_dir(&dot_git).is_ok_and(|mut entries| entries.next().is_none())
}

fn is_git_dir(folder: &Path) -> bool {
    ["HEAD", "objects", "refs"].iter().all(|name| folder.join(name).exists())
}

/// The git directory that holds this working copy's own index and HEAD.
pub fn git_dir(top: &Path) -> Result<PathBuf> {
    let dot_git = top.join(".git");
    if dot_git.is_dir() {
        return canonical(&dot_git);
    }
    let link = fs::read(&dot_git).map_err(Error::io("read", &dot_git))?;
    canonical(&top.join(line_as_path(link.strip_prefix(b"gitdir: ").unwrap_or(&link))))
}

pub fn line_as_path(line: &[u8]) -> &Path {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    git::path(line.strip_suffix(b"\r").unwrap_or(line))
}

pub fn canonical(path: &Path) -> Result<PathBuf> {
    path.canonicalize().map_err(Error::io("find", path))
}

/// The folders in which git keeps each linked worktree's HEAD and index.
pub fn registrations(common: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}
