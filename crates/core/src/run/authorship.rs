//! Whose the changes in a run's workdir are, outside a take-over.
//!
//! This only says under whom commits are shown. It never adds to the person's version of the tests,
//! since a process that the agent left behind may have written what looks like the person's edit.

use super::{Event, Holder, PaneOutcome, Saved, Snapshot};
use crate::ids::CommitId;
use crate::launch::TerminalKind;

/// The commits that one holder has added to the run's branch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commits {
    pub by: Holder,
    pub last: Saved,
    /// Oldest first.
    pub earlier: Vec<Saved>,
}

#[derive(Clone, Debug, Default)]
pub struct Authorship {
    /// The workdir as the run left it, until the run may write again. What differs is the person's.
    pub left: Option<Snapshot>,
    /// What `left` was before the check that is running.
    before_check: Option<Snapshot>,
    /// The present change could not put the work on the run's branch.
    is_unsaved: bool,
}

impl Authorship {
    /// `last_commit` and `has_engine` are as they are after the event.
    pub(super) fn apply(
        &mut self,
        event: &Event,
        last_commit: Option<&CommitId>,
        has_engine: bool,
    ) {
        let committed = || last_commit.map(|head| Snapshot { head: head.clone(), tree: None });
        match event {
            Event::ChangeRequested(_) => self.is_unsaved = false,
            Event::CheckpointFailed => (self.is_unsaved, self.left) = (true, None),
            Event::Paused { .. } if !self.is_unsaved => self.left = committed(),
            Event::Ended(end)
                if !self.is_unsaved
                    && (!has_engine || end.conversation == PaneOutcome::Released) =>
            {
                self.left = committed();
            }
            Event::Committed { .. } if self.left.is_some() => self.left = committed(),
            Event::TurnChanged { files: Some(files), .. } => self.left = Some(files.clone()),
            Event::CheckStarted { .. } => self.before_check = self.left.take(),
            Event::CheckFinished(checked) if checked.observed.content_after.is_none() => {
                self.left = self.before_check.take();
            }
            Event::Updated(merged) if !merged.conflicts.is_empty() => self.left = None,
            Event::ToolCalled { .. }
            | Event::SetupStarted { .. }
            | Event::TakeoverStarted(_)
            | Event::EngineStarted { terminal_kind: TerminalKind::Headless, .. } => {
                self.left = None
            }
            _ => {}
        }
    }
}
