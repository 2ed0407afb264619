//! Where a run's work is: its worktree, its branch and its project's checkout.

use std::path::PathBuf;
use std::sync::Arc;

use baton_core::failure::{Context, Failure};
use baton_core::ids::{CommitId, RunId};
use baton_core::record::Digest;
use baton_core::run::{Run, Spec, Worktree};
use baton_core::text;
use baton_keeper::parent_links;
use baton_workspace::{Direct, Workspace};

use crate::RunReader;

pub(crate) fn checkout(spec: &Spec) -> Workspace {
    Workspace::at(spec.project.clone(), spec.project.root.clone(), Arc::new(Direct))
}

/// The run's workdir, whether or not it exists.
pub(crate) fn workdir(spec: &Spec) -> Workspace {
    Workspace::at(spec.project.clone(), spec.workdir.clone(), Arc::new(Direct))
}

/// The run's worktree, or `None` once it has been removed.
pub(crate) fn worktree(spec: &Spec) -> Option<Workspace> {
    spec.workdir.join(".git").exists().then(|| workdir(spec))
}

/// The tip of the run's branch, or `None` if the branch was deleted.
pub(crate) fn tip(worktree: &Worktree, here: &Workspace) -> Result<Option<CommitId>, Failure> {
    Ok(here.resolve(&format!("refs/heads/{}", worktree.branch))?)
}

/// The branch's tip, or the last checkpoint commit, which outlives a deleted branch for a while.
pub(crate) fn last_commit(
    run: &Run,
    worktree: &Worktree,
    here: &Workspace,
) -> Result<CommitId, Failure> {
    run.require_started()?;
    match (tip(worktree, here)?, &run.work.last_commit) {
        (Some(tip), _) => Ok(tip),
        (None, Some(last)) if here.has_commit(last)? => Ok(last.clone()),
        (None, _) => Err(Failure::new(format!("the branch {} is gone", worktree.branch))
            .hint("fetch it from a clone that has it")),
    }
}

impl RunReader {
    /// Chooses an unused folder. Run numbers repeat across homes, and after a reset.
    pub(crate) fn unused_worktree(
        &self,
        here: &Workspace,
        id: RunId,
        mark: &str,
    ) -> Result<PathBuf, Failure> {
        let project = here.project();
        let name = project.root.file_name().unwrap_or_default().to_string_lossy();
        let (nesting, beside) =
            (parent_links::nesting(&self.home, here.top()), here.top().parent());
        let is_usual = nesting.as_os_str().is_empty()
            && beside == project.git_dir.as_ref().and_then(|git_dir| git_dir.ancestors().nth(2));
        // The links in one folder stand for the surroundings of one checkout.
        let hash = match beside.filter(|_| !is_usual) {
            Some(beside) => Digest::of(format!("{} {}", project.key.0, beside.display())),
            None => Digest::of(&project.key.0),
        };
        let parent = self.home.worktrees.join(format!("{}-{hash:.8}", text::clip(&name, 40)));
        let parent = parent.join(nesting);
        self.home.create_worktrees()?;
        let parent = std::fs::create_dir_all(&parent)
            .and_then(|()| parent.canonicalize())
            .context(format_args!("could not create {}", parent.display()))?;
        let is_taken = parent.join(id.to_string()).exists();
        Ok(parent.join(if is_taken { format!("{id}-{mark}") } else { id.to_string() }))
    }
}
