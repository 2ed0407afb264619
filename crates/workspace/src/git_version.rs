//! Which git is installed, and whether it is new enough.

use std::path::Path;

use crate::git::Git;
use crate::{Direct, Result, Runner};

/// The oldest git that Baton supports.
pub const OLDEST_GIT: &str = "2.34";

/// As `git version` prints it, such as `2.39.5`.
#[derive(Clone, Debug)]
pub struct GitVersion(pub String);

impl GitVersion {
    pub fn installed() -> Result<Self> {
        let git = Git::as_user(Direct.command("git"), Direct.limit(), Path::new("/"));
        let line = git.args(["--version"]).line()?;
        Ok(Self(line.trim_start_matches("git version ").to_owned()))
    }

    /// False for a version that can't be read.
    pub fn is_too_old(&self) -> bool {
        let numbers = |version: &str| -> Option<Vec<u32>> {
            version.split('.').take(2).map(|number| number.parse().ok()).collect()
        };
        numbers(&self.0).is_some_and(|found| Some(found) < numbers(OLDEST_GIT))
    }
}
