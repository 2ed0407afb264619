//! Where Baton's two programs are, and those that it starts.

use std::path::PathBuf;

use baton_core::failure::{Context, Failure};
pub use baton_platform::program::find_on_path;

/// Baton's two programs, which an engine calls back.
#[derive(Clone, Debug)]
pub struct Programs {
    pub lk: PathBuf,
    pub memprove: PathBuf,
}

impl Programs {
    /// Finds them from inside `lk`.
    pub fn locate() -> Result<Self, Failure> {
        let lk =
            baton_platform::program::path().context("could not find where `lk` is installed")?;
        Ok(Self { memprove: lk.with_file_name("memprove"), lk })
    }
}
