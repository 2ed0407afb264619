//! Where Baton's two programs are.

use std::path::PathBuf;

use baton_core::failure::{Context, Failure};

#[derive(Clone, Debug)]
pub struct Programs {
    pub lk: PathBuf,
    pub memprove: PathBuf,
}

impl Programs {
    /// From inside `lk`. Ask early: once an upgrade has replaced the file, the system no longer
    /// gives its path.
    pub fn locate() -> Result<Self, Failure> {
        let lk = std::env::current_exe().context("could not find where `lk` is installed")?;
        Ok(Self { memprove: lk.with_file_name("memprove"), lk })
    }
}
