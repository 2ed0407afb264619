//! One thing that an uninstall deletes or keeps.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use baton_core::failure::{Context, Failure};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Only find out what would go.
    List,
    Remove,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Service,
    Daemon,
    Follower,
    Worktree,
    Project,
    Hooks,
    Branch,
    Ref,
    Config,
    State,
    Programs,
    /// Something that is not Baton's, in a place of Baton's.
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "fate", content = "reason", rename_all = "snake_case")]
pub enum Fate {
    Removed,
    /// It would be removed, were this not a dry run.
    Removable,
    /// With why, and how to get at it.
    Kept(String),
    Failed(String),
}

#[derive(Clone, Debug, Serialize)]
pub struct Item {
    pub kind: Kind,
    /// The file or folder. For a branch, a ref or a follower, its project.
    pub path: PathBuf,
    /// Of a branch, a ref or a run.
    pub name: Option<String>,
    #[serde(flatten)]
    pub fate: Fate,
}

impl Item {
    pub fn new(kind: Kind, path: impl Into<PathBuf>, fate: Fate) -> Self {
        Self { kind, path: path.into(), name: None, fate }
    }

    #[must_use]
    pub fn named(self, name: impl ToString) -> Self {
        Self { name: Some(name.to_string()), ..self }
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.fate, Fate::Failed(_))
    }
}

impl From<Failure> for Fate {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure.to_string())
    }
}

impl Action {
    /// Calls `remove`, unless this only lists.
    pub fn apply(self, remove: impl FnOnce() -> Result<(), Failure>) -> Fate {
        match self {
            Self::List => Fate::Removable,
            Self::Remove => remove().map_or_else(Fate::from, |()| Fate::Removed),
        }
    }
}

/// Removes a file or a whole folder, if it is there. Of a link, only the link goes.
pub fn remove_path(path: &Path) -> Result<(), Failure> {
    let remove = |found: fs::Metadata| -> io::Result<()> {
        if found.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
    };
    match path.symlink_metadata().and_then(remove) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result.context(format_args!("could not remove {}", path.display())),
    }
}
