//! Repairing the link between the run's worktree and the repository, and saying what was done.

use baton_core::failure::Failure;
use baton_core::run::Run;
use baton_workspace::{Relinked, Workspace};

/// Returns what to tell the person, if the link needed repair.
pub fn repair(workspace: &Workspace, run: &Run) -> Result<Option<String>, Failure> {
    let Some(worktree) = run.spec.worktree.as_ref().filter(|_| workspace.has_lost_link()) else {
        return Ok(None);
    };
    let last = run.work.last_commit.as_ref().unwrap_or(&worktree.base);
    let Relinked { kept, moved_to } = workspace.relink(&worktree.branch, last)?;
    let mut note = format!(
        "The worktree's .git was deleted or replaced. It is linked to your repository again, and \
         its files are kept for {}.",
        worktree.branch
    );
    note.extend(kept.map(|kept| format!(" The commits made in its place are under {kept}.")));
    note.extend(moved_to.map(|folder| {
        format!(" The repository that stood in its place is now {}.", folder.display())
    }));
    Ok(Some(note))
}
