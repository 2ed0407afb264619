//! A plain folder has no worktrees, so it takes one run at a time.

use std::fs::File;

use baton_core::failure::{Context, Failure};
use baton_core::ids::RunId;
use baton_core::project::Project;
use baton_core::run::Summary;
use baton_ledger::{Ledger, RunFilter};

use crate::Runs;

/// Keeps other commands from putting a run into a plain folder, until this one's run is listed.
#[derive(Default)]
pub(crate) struct Turn {
    _lock: Option<File>,
}

/// A run other than `own` that works in this plain folder, or in one inside or around it.
pub fn folder_rival(
    ledger: &Ledger,
    project: &Project,
    own: Option<RunId>,
) -> Result<Option<Summary>, Failure> {
    if project.is_git() {
        return Ok(None);
    }
    let mut rows = ledger.runs(RunFilter::NotEnded, None)?;
    // An ended run counts while its pane is open.
    rows.extend(ledger.runs(RunFilter::Kept, None)?);
    Ok(rows.into_iter().map(|row| row.summary).find(|run| {
        let overlaps =
            run.workdir.starts_with(&project.root) || project.root.starts_with(&run.workdir);
        run.branch.is_none() && overlaps && Some(run.id) != own
    }))
}

impl Runs {
    /// Refuses if there is a [`folder_rival`].
    pub(crate) fn claim_folder(
        &self,
        project: &Project,
        own: Option<RunId>,
    ) -> Result<Turn, Failure> {
        if project.is_git() {
            return Ok(Turn::default());
        }
        let path = self.home.state.join("folders.lock");
        let lock = File::create(&path)
            .and_then(|file| file.lock().map(|()| file))
            .context(format_args!("could not lock {}", path.display()))?;
        let Some(rival) = folder_rival(&self.ledger, project, own)? else {
            return Ok(Turn { _lock: Some(lock) });
        };
        let (id, folder) = (rival.id, rival.workdir.display());
        let (how, end) = if rival.state.has_ended() {
            ("still has its pane open".into(), "close that pane".into())
        } else {
            (
                format!("is {}", rival.state),
                format!("end it with `lk wait {id}` or `lk abort {id}`"),
            )
        };
        Err(Failure::new(format!(
            "a plain folder takes one run at a time, and {id} {how} in {folder}"
        ))
        .hint(format!("{end}; in a git repository, each run gets a worktree")))
    }
}
