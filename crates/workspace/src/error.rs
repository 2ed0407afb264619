//! What can go wrong in a working copy, and what to do about it.

use std::io;
use std::path::{Path, PathBuf};

use baton_core::failure::{FailureKind, Hinted};
use baton_core::text::shell_word;
use baton_process::Stopped;

use crate::git_version::GitVersion;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not run git")]
    NoGit(#[source] io::Error),
    #[error("`git {verb}` failed in {}: {message}", folder.display())]
    Git { verb: String, folder: PathBuf, message: String },
    #[error("`git {verb}` was stopped in {}: {reason}", folder.display())]
    GitStopped { verb: String, folder: PathBuf, reason: Stopped, networked: bool },
    #[error("could not {action} {}: {reason}", path.display())]
    Stopped { action: &'static str, path: PathBuf, reason: Stopped },
    #[error("could not {action} {}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("{} is not in a git repository", .0.display())]
    NotGit(PathBuf),
    #[error("{} is a bare repository, which has no files to work on", .0.display())]
    Bare(PathBuf),
    #[error("the scope {0:?} is not inside the project")]
    Scope(String),
    #[error(
        "the scope {0:?} has only ignored files, which are no part of the content, so Evidence on \
         it could never go stale"
    )]
    IgnoredScope(String),
    #[error("{} holds more than {limit}, the limit for a folder without git", folder.display())]
    TooLarge { folder: PathBuf, limit: String },
}

impl Error {
    /// Makes the function that `map_err` takes, for an I/O error.
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source }
    }

    /// Makes the function that `map_err` takes, for work other than git's that reached its limit.
    pub(crate) fn stopped(action: &'static str, path: &Path) -> impl FnOnce(Stopped) -> Self {
        move |reason| Self::Stopped { action, path: path.to_owned(), reason }
    }
}

impl Hinted for Error {
    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::NoGit(_) => {
                format!("install git {} or newer, and check that it is on PATH", GitVersion::OLDEST)
            }
            Self::Git { folder, .. } => format!(
                "check the repository with `git -C {} status`",
                shell_word(&folder.to_string_lossy())
            ),
            Self::GitStopped { networked: true, .. } => "check the network and the remote".into(),
            Self::GitStopped { .. } => "a clean or smudge filter may be slow; list them with \
                                        `git config --get-regexp ^filter`"
                .into(),
            Self::Io { .. } | Self::Stopped { .. } => return None,
            Self::NotGit(_) => "run `git init` there and make a first commit".into(),
            Self::Bare(_) => "go to one of the folders in `git worktree list`".into(),
            Self::Scope(_) => "give a path below the project's top folder, without `..`".into(),
            Self::IgnoredScope(_) => {
                "name the sources that those files are made from, or leave out `--scope`".into()
            }
            Self::TooLarge { .. } => {
                "run `git init` there, or list generated files in a `.gitignore`".into()
            }
        })
    }

    fn kind(&self) -> FailureKind {
        match self {
            Self::GitStopped { reason, .. } | Self::Stopped { reason, .. } => reason.kind(),
            _ => FailureKind::Other,
        }
    }
}
