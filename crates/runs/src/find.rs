//! From what the person calls a run to its record.

use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::{Run, Summary};
use baton_ledger::{RunFilter, RunLog};

use crate::Runs;

pub(crate) const LAST: &str = "last";

impl Runs {
    /// `run_000012`, `12`, a name, or `last`. Of several with one name, this project's newest wins.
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
        rows.into_iter().next().map(|row| row.summary).ok_or_else(|| {
            if name == LAST {
                Failure::new("this project has no run yet").hint("`lk run -p PROMPT` starts one")
            } else {
                Failure::new(format!("there is no run `{name}`")).hint("`lk runs` lists them")
            }
        })
    }

    /// From the listing, the newest first.
    pub(crate) fn summaries(&self, filter: RunFilter<'_>) -> Result<Vec<Summary>, Failure> {
        Ok(self.ledger.runs(filter, None)?.into_iter().map(|row| row.summary).collect())
    }

    /// The run as its verified stream has it.
    pub fn read(&self, id: RunId) -> Result<Run, Failure> {
        Ok(RunLog::read(&self.ledger, id)?)
    }
}
