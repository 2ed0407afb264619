//! Reading runs with their secrets masked. All that is shown of a run is read through here.
//!
//! A run's own stream keeps its check and its prompt whole, since a later keeper needs them.

use baton_core::evidence::Secrets;
use baton_core::failure::{Context, Failure};
use baton_core::ids::RunId;
use baton_core::run::{Run, Summary};
use baton_ledger::{InboxRow, RunFilter, RunLog};

use crate::RunReader;

impl RunReader {
    pub(crate) fn masked_log(&self, id: RunId) -> Result<RunLog, Failure> {
        Ok(RunLog::new(&self.ledger, id)?.masking(self.secrets.clone()))
    }

    pub(crate) fn masked_run(&self, id: RunId) -> Result<Run, Failure> {
        Ok(self.masked_log(id)?.into_run(&self.ledger)?)
    }

    pub fn masked_prompt(&self, id: RunId) -> Result<String, Failure> {
        Ok(self.masked_run(id)?.spec.prompt)
    }

    pub(crate) fn masked_summary(&self, summary: &Summary) -> Result<Summary, Failure> {
        let failed = format!("could not mask {}", summary.id);
        let mut masked = self.secrets.masked(summary).context(failed)?;
        masked.refresh_output();
        Ok(masked)
    }

    pub(crate) fn masked_row(&self, row: InboxRow) -> Result<InboxRow, Failure> {
        let secrets = self.secrets_of(row.run)?;
        Ok(row.masked(&secrets))
    }

    /// The reader's own secrets, and those in the run's check.
    pub(crate) fn secrets_of(&self, id: RunId) -> Result<Secrets, Failure> {
        let mut secrets = self.secrets.clone();
        let checks = self.summaries(RunFilter::Id(id))?.into_iter().filter_map(|run| run.check);
        checks.for_each(|check| secrets.learn(&check.command));
        Ok(secrets)
    }
}
