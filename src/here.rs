//! This process's folder and environment.

use std::path::PathBuf;

use baton_core::failure::{Context, Failure};
use baton_core::launch::Environment;

pub fn cwd() -> Result<PathBuf, Failure> {
    std::env::current_dir().context("could not find the current folder")
}

pub fn environment() -> Environment {
    Environment(std::env::vars_os().collect())
}
