//! All that never changes about a run while it has this keeper.

use std::path::PathBuf;
use std::sync::Arc;

use baton_config::{Home, RunFiles};
use baton_core::ids::EngineId;
use baton_core::run::Spec;
use baton_engine::{Engine, Programs};
use baton_workspace::{Direct, Workspace};

/// Finds an engine's adapter.
pub type Adapters = fn(EngineId) -> &'static dyn Engine;

pub struct RunContext {
    pub home: Home,
    pub files: RunFiles,
    pub spec: Spec,
    pub programs: Programs,
    pub engines: Adapters,
}

impl RunContext {
    /// The person's checkout with a git outside the sandbox, for what runs no filter or hook.
    pub fn unconfined_checkout(&self) -> Workspace {
        Workspace::at(self.spec.project.clone(), self.spec.project.root.clone(), Arc::new(Direct))
    }

    /// The person's checkouts whose code the run must not take for its own. One that holds the home
    /// folder holds all of the person's tools too, and is left out.
    pub fn checkouts(&self) -> impl Iterator<Item = &PathBuf> {
        let all = self.spec.worktree.iter().flat_map(|it| [&self.spec.project.root, &it.checkout]);
        all.filter(|checkout| !self.home.user.starts_with(checkout))
    }

    /// The folder in which each git command of the run leaves a trace. `None` in a plain folder.
    pub fn git_traces(&self) -> Option<PathBuf> {
        let backup = self.unconfined_checkout().object_backup(&self.spec.unique_name());
        backup.ok().map(|backup| backup.trace_folder())
    }
}
