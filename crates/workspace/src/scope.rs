//! Which paths of a working copy count as its content.

use std::path::{Component, Path, PathBuf};

use crate::discover::is_working_copy;
use crate::{Error, Result};

/// Files with one person's settings, which are no part of the content, in any folder and whatever
/// the engine. Stored content ids were computed without them, so a change here makes Evidence stale.
const PERSONAL_FILES: &[&str] = &[".claude/settings.local.json"];

pub fn is_personal(path: &Path) -> bool {
    // This runs for every file, and comparing bytes is much quicker than comparing components.
    let bytes = path.as_os_str().as_encoded_bytes();
    PERSONAL_FILES.iter().any(|file| bytes.ends_with(file.as_bytes()) && path.ends_with(file))
}

/// Paths relative to a working copy's top. With none, it is the whole working copy.
#[derive(Clone, Default)]
pub struct Scope(Vec<PathBuf>);

impl Scope {
    pub fn parse(paths: &[String]) -> Result<Self> {
        let normal = |path: &String| {
            let parts = Path::new(path).components().filter(|part| *part != Component::CurDir);
            parts
                .map(|part| match part {
                    Component::Normal(name) => Ok(name),
                    _ => Err(Error::Scope(path.clone())),
                })
                .collect()
        };
        paths.iter().map(normal).collect::<Result<_>>().map(Self::of)
    }

    fn of(paths: Vec<PathBuf>) -> Self {
        let whole = paths.iter().any(|path| path.as_os_str().is_empty());
        if whole { Self::default() } else { Self(paths) }
    }

    pub fn is_whole(&self) -> bool {
        self.0.is_empty()
    }

    /// Fails if the scope has files. Call it when a snapshot found none, since they must then be
    /// ignored.
    pub fn refuse_if_ignored(&self, top: &Path) -> Result<()> {
        let has_files = |path: &&PathBuf| {
            let walk = ignore::WalkBuilder::new(top.join(path)).standard_filters(false).build();
            walk.flatten().any(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()))
        };
        match self.0.iter().find(has_files) {
            Some(path) => Err(Error::IgnoredScope(path.to_string_lossy().into_owned())),
            None => Ok(()),
        }
    }

    /// Whether `path` is in the scope, or is a folder on the way to it.
    pub fn overlaps(&self, path: &Path) -> bool {
        self.is_whole() || self.0.iter().any(|own| path.starts_with(own) || own.starts_with(path))
    }

    /// The scope as seen from a folder that it touches.
    pub fn within(&self, folder: &Path) -> Self {
        if self.0.iter().any(|own| folder.starts_with(own)) {
            return Self::default();
        }
        Self(
            self.0.iter().filter_map(|own| own.strip_prefix(folder).ok()).map(Into::into).collect(),
        )
    }

    /// The paths for git, which sees a nested repository or a submodule and nothing inside it.
    pub fn pathspecs(&self, top: &Path, submodules: &[PathBuf]) -> Vec<&Path> {
        let nested = |path: &&Path| {
            submodules.iter().any(|submodule| submodule == path)
                || !path.as_os_str().is_empty() && is_working_copy(&top.join(path))
        };
        self.0.iter().map(|own| own.ancestors().filter(nested).last().unwrap_or(own)).collect()
    }
}
