//! Where Baton's two programs are, and those that it starts.

use std::path::PathBuf;

use baton_core::failure::{Context, Failure};
use baton_core::launch::Environment;

/// Baton's two programs, which an engine calls back.
#[derive(Clone, Debug)]
pub struct Programs {
    pub lk: PathBuf,
    pub memprove: PathBuf,
}

impl Programs {
    /// Finds them from inside `lk`. Ask early: once an upgrade has replaced the file, the system
    /// no longer gives its path.
    pub fn locate() -> Result<Self, Failure> {
        let lk = std::env::current_exe().context("could not find where `lk` is installed")?;
        Ok(Self { memprove: lk.with_file_name("memprove"), lk })
    }
}

/// Finds a program on `env`'s `PATH`. A relative entry is skipped: it could be an agent's workdir.
pub fn find_on_path(program: &str, env: &Environment) -> Option<PathBuf> {
    std::env::split_paths(env.0.get(std::ffi::OsStr::new("PATH"))?)
        .filter(|folder| folder.is_absolute())
        .find_map(|folder| which::which(folder.join(program)).ok())
}
