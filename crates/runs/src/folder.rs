//! A plain folder has no worktrees, so it takes one run at a time.

use std::fs::File;

use baton_core::failure::{Context, Failure};
use baton_core::ids::RunId;
use baton_core::project::Project;
use baton_core::run::Summary;
use baton_ledger::{Ledger, RunFilter, RunLog};

use crate::Runs;

/// Keeps other commands from putting a run into a plain folder or onto a branch, until this one's
/// run is listed.
#[derive(Default)]
pub(crate) struct FolderLock {
    _lock: Option<File>,
}

/// A run other than `own` that works in this plain folder, or in one inside or around it.
pub fn conflicting_run(
    ledger: &Ledger,
    project: &Project,
    own: Option<RunId>,
) -> Result<Option<Summary>, Failure> {
    if project.is_git() {
        return Ok(None);
    }
    let mut rows = ledger.runs(RunFilter::NotEnded, None)?;
    // An ended run counts while its pane is open.
    rows.extend(ledger.runs(RunFilter::NeedsKeeper, None)?);
    let conflicts = |run: &Summary| {
        let overlaps =
            run.workdir.starts_with(&project.root) || project.root.starts_with(&run.workdir);
        let is_in_place = run.branch.is_none() && !run.lacks_worktree();
        is_in_place && run.queued_for.is_none() && overlaps && Some(run.id) != own
    };
    let mut listed = rows.into_iter().map(|row| row.summary).filter(conflicts);
    Ok(listed.find_map(|listed| match RunLog::read(ledger, listed.id) {
        Ok(run) if run.state().has_ended() && !run.needs_keeper() => None,
        Ok(run) => Some(run.summary()).filter(conflicts),
        Err(_) => Some(listed),
    }))
}

impl Runs {
    pub(crate) fn lock_places(&self) -> Result<FolderLock, Failure> {
        let path = self.home.state.join("folders.lock");
        let lock = File::create(&path)
            .and_then(|file| file.lock().map(|()| file))
            .context(format_args!("could not lock {}", path.display()))?;
        Ok(FolderLock { _lock: Some(lock) })
    }

    /// Locks plain folders against other commands. Fails if there is a [`conflicting_run`].
    pub(crate) fn claim_folder(
        &self,
        project: &Project,
        own: Option<RunId>,
    ) -> Result<FolderLock, Failure> {
        if project.is_git() {
            return Ok(FolderLock::default());
        }
        let lock = self.lock_places()?;
        let Some(other) = conflicting_run(&self.ledger, project, own)? else {
            return Ok(lock);
        };
        let (id, folder) = (other.id, other.workdir.display());
        let (how, end) = if other.state.has_ended() {
            ("still has its pane open".into(), "close that pane".into())
        } else {
            (
                format!("is {}", other.state),
                format!("end it with `lk wait {id}` or `lk abort {id}`"),
            )
        };
        Err(Failure::new(format!(
            "a plain folder takes one run at a time, and {id} {how} in {folder}"
        ))
        .hint(format!("{end}; in a git repository, each run gets a worktree")))
    }
}
