//! The facts about a run that its calls are judged against.

use std::path::{Path, PathBuf};

use baton_core::call::{EngineFolders, ToolCatalog};
use baton_core::launch::Environment;

/// A run's folders, environment and labels. The folders have their symbolic links resolved.
#[derive(Clone, Debug, Default)]
pub struct RunInfo {
    pub workdir: PathBuf,
    /// Where in the workdir the engine started, if not at its top.
    pub subfolder: Option<PathBuf>,
    /// The main checkout, or the plain folder.
    pub root: PathBuf,
    /// The git directory that the workdir shares with the checkout; `None` in a plain folder.
    pub git_dir: Option<PathBuf>,
    /// The run's own branch.
    pub branch: Option<String>,
    pub home: PathBuf,
    /// The folder of all runs' worktrees.
    pub worktrees: PathBuf,
    pub temporary: Vec<PathBuf>,
    /// The paths that the floor protects. Their links are resolved again for each call.
    pub protected: Vec<PathBuf>,
    /// The paths that contain the team ledger's password, which no call may even read.
    pub secret: Vec<PathBuf>,
    pub env: Environment,
    /// The engines' own tools.
    pub tools: Vec<ToolCatalog>,
    pub engine_folders: EngineFolders,
    pub workflow: Option<String>,
    pub tags: Vec<String>,
}

impl RunInfo {
    /// The run as a subagent sees it, if `cwd` is in a worktree that the engine made for one.
    pub(crate) fn of_subagent_in(&self, cwd: &Path) -> Option<Self> {
        let mut places = self.engine_folders.subagent_worktrees.iter();
        let workdir = places.find_map(|(folder, prefix)| {
            let name = cwd.strip_prefix(folder).ok()?.iter().next()?;
            name.to_str()?.starts_with(prefix).then(|| folder.join(name))
        })?;
        Some(Self { workdir, subfolder: None, branch: None, ..self.clone() })
    }

    /// Whether a path is in the workdir or a temporary folder.
    pub(crate) fn is_work_area(&self, path: &Path) -> bool {
        // A home or a checkout that is under /tmp does not count as temporary.
        let personal = |temporary: &Path| {
            [&self.home, &self.root, &self.worktrees]
                .iter()
                .any(|own| path.starts_with(own) && own.starts_with(temporary))
        };
        path.starts_with(&self.workdir)
            || self.temporary.iter().any(|folder| path.starts_with(folder) && !personal(folder))
    }
}
