//! Whether git tracks or ignores a file of the main checkout.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use baton_core::failure::Failure;
use baton_workspace::{Direct, Workspace};

use super::file;
use super::target::SetupTarget;

/// Git's name for the file that a write to `path` changes, unless that is outside the checkout.
pub fn name(target: &SetupTarget, path: &Path) -> Option<PathBuf> {
    target.project.git_dir.as_ref()?;
    file::target(path).strip_prefix(&target.project.root).ok().map(Path::to_owned)
}

fn checkout(target: &SetupTarget) -> Workspace {
    Workspace::at(target.project.clone(), target.project.root.clone(), Arc::new(Direct))
}

pub fn is_tracked(target: &SetupTarget, path: &Path) -> Result<bool, Failure> {
    name(target, path).map_or(Ok(false), |name| Ok(checkout(target).is_tracked(&name)?))
}

pub fn is_untracked_and_unignored(target: &SetupTarget, path: &Path) -> Result<bool, Failure> {
    name(target, path)
        .map_or(Ok(false), |name| Ok(checkout(target).is_untracked_and_unignored(&name)?))
}
