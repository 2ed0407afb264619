//! This process's folder and environment.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use baton_core::failure::{Context, Failure};
use baton_core::launch::Environment;
use baton_workspace::{Direct, Workspace};

pub fn cwd() -> Result<PathBuf, Failure> {
    std::env::current_dir().context("could not find the current folder")
}

pub fn discover(folder: &Path) -> Result<Workspace, Failure> {
    Ok(Workspace::discover(folder, Arc::new(Direct))?)
}

pub fn environment() -> Environment {
    Environment(std::env::vars_os().collect())
}
