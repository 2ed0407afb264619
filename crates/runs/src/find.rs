//! Finding a run by its id or name, and reading it.

use baton_core::failure::Failure;
use baton_core::ids::{RunId, StreamId};
use baton_core::project::Project;
use baton_core::run::{Run, Summary};
use baton_ledger::{Ledger, RunFilter, RunLog};

use crate::RunReader;

pub(crate) const LAST: &str = "last";

/// Replaces a row of the listing with what the run's verified stream says. The row is kept only if
/// the stream fails verification, so that such a run is still found and still counts against limits.
pub fn verified_or_listed(ledger: &Ledger, listed: Summary) -> Summary {
    RunLog::read(ledger, listed.id).map_or(listed, |run| run.summary())
}

impl RunReader {
    /// Finds `run_000012`, `12`, a name, or `last`. Of several with one name, this project's newest wins.
    pub fn find(&self, name: &str) -> Result<Summary, Failure> {
        let rows = if name == LAST {
            self.ledger.runs(RunFilter::Project(&self.here()?.project().key), Some(1))?
        } else if let Ok(id) = name.parse() {
            self.ledger.runs(RunFilter::Id(id), None)?
        } else {
            let mut rows = self.ledger.runs(RunFilter::Named(name), None)?;
            if rows.len() > 1 {
                let here = self.here()?;
                rows.sort_by_key(|row| row.summary.project != here.project().root);
            }
            rows
        };
        let is_named = name != LAST && name.parse::<RunId>().is_err();
        let confirms =
            |run: &Summary| !is_named || verified_or_listed(&self.ledger, run.clone()).name == name;
        let found = rows.into_iter().map(|row| row.summary).find(confirms);
        found.map(|run| self.masked_summary(&run)).transpose()?.ok_or_else(|| {
            if name == LAST {
                Failure::new("this project has no run yet").hint("`lk run -p PROMPT` starts one")
            } else {
                Failure::new(format!("there is no run `{name}`")).hint("`lk runs` lists them")
            }
        })
    }

    /// Rows of the listing, the newest first. They are not verified.
    pub(crate) fn summaries(&self, filter: RunFilter<'_>) -> Result<Vec<Summary>, Failure> {
        Ok(self.ledger.runs(filter, None)?.into_iter().map(|row| row.summary).collect())
    }

    /// The rows of a project's runs on a Task, the newest first. It takes the Task's stream,
    /// because a number names different Tasks in different stores.
    pub(crate) fn listed_on(
        &self,
        task: StreamId,
        project: &Project,
    ) -> Result<Vec<Summary>, Failure> {
        let mut runs = self.summaries(RunFilter::Project(&project.key))?;
        runs.retain(|run| {
            run.task_id.or_else(|| Some(self.read(run.id).ok()?.spec.task)) == Some(task)
        });
        Ok(runs)
    }

    /// The run as its verified stream has it, secrets included. It is not for showing.
    pub fn read(&self, id: RunId) -> Result<Run, Failure> {
        Ok(RunLog::read(&self.ledger, id)?)
    }
}
