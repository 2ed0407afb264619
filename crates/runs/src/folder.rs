//! A plain folder has no worktrees, so it takes one run at a time.

use std::fs::File;

use baton_core::failure::{Context, Failure};
use baton_core::ids::RunId;
use baton_core::project::Project;
use baton_ledger::RunFilter;

use crate::Runs;

/// Keeps other commands from putting a run into a plain folder, until this one's run is listed.
#[derive(Default)]
pub(crate) struct Turn {
    _lock: Option<File>,
}

impl Runs {
    /// Refuses if a run other than `own` works in the folder, or in one inside or around it.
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
        // An ended run counts while its pane is open.
        let mut rows = self.ledger.runs(RunFilter::NotEnded, None)?;
        rows.extend(self.ledger.runs(RunFilter::Kept, None)?);
        let rival = rows.into_iter().map(|row| row.summary).find(|run| {
            let overlaps =
                run.workdir.starts_with(&project.root) || project.root.starts_with(&run.workdir);
            run.branch.is_none() && overlaps && Some(run.id) != own
        });
        let Some(rival) = rival else { return Ok(Turn { _lock: Some(lock) }) };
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
