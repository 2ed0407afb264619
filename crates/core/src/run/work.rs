//! The commits that hold a run's work.

use super::{Baseline, End, Ending, Event, Holder, Merged};
use crate::ids::CommitId;

#[derive(Clone, Debug, Default)]
pub struct Work {
    /// The commit that the run started from, or was last updated with. `None` in a plain folder.
    pub base: Option<CommitId>,
    pub last_commit: Option<CommitId>,
    /// The last checkpoint commit, until it is on a team's remote, and why a push has failed.
    pub unpushed: Option<(CommitId, Option<String>)>,
    /// How things stood when the present take-over began.
    pub takeover: Option<Baseline>,
    /// An update that the agent has not been told of.
    pub untold_update: Option<Merged>,
    /// An update has left conflicts, and the run has not completed since.
    pub merging: bool,
}

impl Work {
    pub(super) fn new(base: Option<CommitId>) -> Self {
        Self { last_commit: base.clone(), base, ..Self::default() }
    }

    pub(super) fn apply(&mut self, event: &Event) {
        match event {
            Event::Ended(End { state: Ending::Completed, .. }) => self.merging = false,
            Event::Updated(merged) => {
                self.base = Some(merged.update.commit.clone());
                self.merging = !merged.conflicts.is_empty();
                self.untold_update = Some(merged.clone());
            }
            Event::Committed { saved, .. } => {
                self.last_commit = Some(saved.commit.clone());
                self.unpushed = Some((saved.commit.clone(), None));
            }
            Event::Pushed { commit, failure } if self.last_commit.as_ref() == Some(commit) => {
                self.unpushed = failure.clone().map(|failure| (commit.clone(), Some(failure)));
            }
            Event::TakeoverStarted(baseline) => self.takeover = Some(baseline.clone()),
            Event::TakeoverEnded { .. } => self.takeover = None,
            Event::EngineStarted { driver: Holder::Agent, .. } => self.untold_update = None,
            _ => {}
        }
    }
}
