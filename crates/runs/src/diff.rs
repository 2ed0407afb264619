//! What a run has changed.

use std::sync::Arc;

use baton_core::failure::Failure;
use baton_core::run::Spec;
use baton_workspace::{Direct, Workspace};

use crate::Runs;

impl Runs {
    /// From the commit that the run started on to its files as they are now, or to its last commit if
    /// the worktree is gone.
    pub fn diff(&self, spec: &Spec, stat: bool) -> Result<Vec<u8>, Failure> {
        let Some(worktree) = &spec.worktree else {
            return Err(Failure::new(format!(
                "{} works in a plain folder, so it has no diff",
                spec.id
            ))
            .hint(format!("`lk logs {}` lists what the agent did", spec.id)));
        };
        let at = |top: &std::path::Path| {
            Workspace::at(spec.project.clone(), top.into(), Arc::new(Direct))
        };
        Ok(if spec.workdir.join(".git").exists() {
            at(&spec.workdir).diff_working(&worktree.base, stat)?
        } else {
            let branch = format!("refs/heads/{}", worktree.branch);
            let checkout = at(&spec.project.root);
            let last = checkout.resolve(&branch)?.or(self.read(spec.id)?.last_commit);
            checkout.diff_commits(&worktree.base, &last.map_or(branch, |last| last.0), stat)?
        })
    }
}
