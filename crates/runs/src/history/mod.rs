//! What a reader of runs needs beyond their summaries: who held the work when, what was said and
//! done, and what can be done next. Nothing here knows how it is shown.

mod actions;
mod checks;
mod entries;
mod entry_kind;
mod lanes;
mod projects;
mod tasks;

use std::hash::{DefaultHasher, Hash, Hasher};

use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::{Run, Summary};
use baton_keeper::control;
use baton_ledger::{RunError, RunFilter};

pub use actions::{Action, WorkAction};
pub use checks::{CheckKind, CheckResult};
pub use entries::{Entries, Entry, closing_words};
pub use entry_kind::{CallEnd, Delivery, EntryKind};
pub use lanes::{HolderPeriod, Lane, Lanes, Span};
pub use projects::KnownProject;
pub use tasks::{TaskDetails, WorkFiles};

use crate::RunReader;

/// A run from its first event to its last.
pub struct RunHistory {
    pub run: Run,
    pub summary: Summary,
    pub lanes: Lanes,
    pub entries: Entries,
    /// Oldest first.
    pub checks: Vec<CheckResult>,
}

/// A value that differs from an earlier one when a run or the inbox has changed in between.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fingerprint {
    pub digest: u64,
    pub inbox: usize,
}

impl RunReader {
    /// Builds a run's history in one pass over its verified stream.
    pub fn history(&self, id: RunId) -> Result<RunHistory, Failure> {
        let (mut lanes, mut entries) = (Lanes::default(), Entries::default());
        let mut checks = Vec::new();
        let mut log = self.masked_log(id)?;
        log.catch_up(&self.ledger, |logged| {
            lanes.follow(&logged);
            entries.follow(&logged);
            checks.extend(CheckResult::of(&logged));
        })?;
        let run = log.run().ok_or(RunError::Unknown(id))?.clone();
        let mut summary = run.summary();
        // Only a view counts the working time since the last event.
        if let Some(view) = self.not_ended()?.iter().find(|view| view.summary.id == id) {
            summary.usage = view.summary.usage;
        }
        Ok(RunHistory { run, summary, lanes, entries, checks })
    }

    /// Computes the fingerprint from indexed listings alone, so it can be called several times a second.
    pub fn fingerprint(&self) -> Result<Fingerprint, Failure> {
        let mut hasher = DefaultHasher::new();
        for (filter, limit) in
            [(RunFilter::All, Some(1)), (RunFilter::NotEnded, None), (RunFilter::NeedsKeeper, None)]
        {
            for row in self.ledger.runs(filter, limit)? {
                let kept = control::keeper_pid(&self.home.run(row.summary.id));
                (row.summary.id, row.updated, kept).hash(&mut hasher);
            }
        }
        let inbox = self.ledger.inbox()?;
        inbox.iter().for_each(|item| item.seq.hash(&mut hasher));
        Ok(Fingerprint { digest: hasher.finish(), inbox: inbox.len() })
    }
}
