//! Where a run works, and what it was started as.

use std::path::{Path, PathBuf};

use baton_core::launch::Environment;

/// Every folder here has its symbolic links resolved.
#[derive(Clone, Debug, Default)]
pub struct Site {
    pub workdir: PathBuf,
    /// The main checkout, or the plain folder.
    pub root: PathBuf,
    pub home: PathBuf,
    /// The folder of all runs' worktrees.
    pub worktrees: PathBuf,
    pub temporary: Vec<PathBuf>,
    /// The floor, as it is spelled. Links are followed anew for each call.
    pub protected: Vec<PathBuf>,
    /// What holds the password of a team's ledger, so that no call may even read it.
    pub secret: Vec<PathBuf>,
    pub env: Environment,
    pub workflow: Option<String>,
    pub tags: Vec<String>,
}

impl Site {
    /// Whether a path is in the workdir or a temporary folder.
    pub(crate) fn owns(&self, path: &Path) -> bool {
        // A home or a checkout that happens to lie under /tmp is still the person's.
        let personal = |temporary: &Path| {
            [&self.home, &self.root, &self.worktrees]
                .iter()
                .any(|kept| path.starts_with(kept) && kept.starts_with(temporary))
        };
        path.starts_with(&self.workdir)
            || self.temporary.iter().any(|folder| path.starts_with(folder) && !personal(folder))
    }
}
