//! A project: a git repository with all its worktrees, or a plain folder.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

crate::id! {
    /// The key under which a project's Tasks are stored. It is the same from every worktree.
    ProjectKey(String)
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Project {
    pub key: ProjectKey,
    /// The main checkout, or the plain folder. Policy and config are read from here.
    pub root: PathBuf,
    /// The git directory that all worktrees share; `None` for a plain folder.
    pub git_dir: Option<PathBuf>,
}

impl Project {
    pub fn is_git(&self) -> bool {
        self.git_dir.is_some()
    }
}
