//! What a reader of runs needs beyond their summaries: who held the work when, what was said and
//! done, and what can be done next. Nothing here knows how it is shown.

mod actions;
mod entries;
mod lanes;
mod projects;
mod tasks;

use std::hash::{DefaultHasher, Hash, Hasher};

use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::{Run, Summary};
use baton_keeper::control;
use baton_ledger::{RunError, RunFilter, RunLog};

pub use actions::Action;
pub use entries::{Entries, Entry, Happening, closing_words};
pub use lanes::{Lane, Lanes, Span, Stretch};
pub use projects::Known;
pub use tasks::TaskStory;

use crate::Runs;

/// A run from its first event to its last.
pub struct Story {
    pub run: Run,
    pub summary: Summary,
    pub lanes: Lanes,
    pub entries: Entries,
}

/// Differs from an earlier one when a run or the inbox has changed in between.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pulse {
    pub digest: u64,
    pub inbox: usize,
}

impl Runs {
    /// Reads the verified stream, once.
    pub fn story(&self, id: RunId) -> Result<Story, Failure> {
        let (mut lanes, mut entries) = (Lanes::default(), Entries::default());
        let mut log = RunLog::new(&self.ledger, id)?;
        log.catch_up(&self.ledger, |logged| {
            lanes.follow(&logged);
            entries.follow(&logged);
        })?;
        let run = log.run().ok_or(RunError::Unknown(id))?.clone();
        let mut summary = run.summary();
        // Only a view counts the working time since the last event.
        if let Some(view) = self.not_ended()?.iter().find(|view| view.summary.id == id) {
            summary.usage = view.summary.usage;
        }
        Ok(Story { run, summary, lanes, entries })
    }

    /// Reads only indexed listings, so it can be asked several times a second.
    pub fn pulse(&self) -> Result<Pulse, Failure> {
        let mut hasher = DefaultHasher::new();
        for (filter, limit) in
            [(RunFilter::All, Some(1)), (RunFilter::NotEnded, None), (RunFilter::Kept, None)]
        {
            for row in self.ledger.runs(filter, limit)? {
                let kept = control::keeper_pid(&self.home.run(row.summary.id));
                (row.summary.id, row.updated, kept).hash(&mut hasher);
            }
        }
        let inbox = self.ledger.inbox()?;
        inbox.iter().for_each(|item| item.seq.hash(&mut hasher));
        Ok(Pulse { digest: hasher.finish(), inbox: inbox.len() })
    }
}
