//! The commits that hold a run's work.

use super::{
    Baseline, CommitKind, End, Ending, Event, Holder, Merged, PersonsEdit, Phase, Spec, Update,
};
use crate::ids::CommitId;

#[derive(Clone, Debug, Default)]
pub struct Work {
    /// The commit that the run started from, or was last updated with. `None` in a plain folder.
    pub base: Option<CommitId>,
    pub last_commit: Option<CommitId>,
    /// The last commit whose files the agent has made, or has been told of.
    pub seen_by_agent: Option<CommitId>,
    /// The last checkpoint commit, until it is on a team's remote, and why a push has failed.
    pub unpushed: Option<(CommitId, Option<String>)>,
    /// How things stood when the present take-over began.
    pub takeover: Option<Baseline>,
    /// An update that the agent has not been told of.
    pub untold_update: Option<Merged>,
    /// An update has left conflicts, and the run has not completed since.
    pub merging: bool,
    /// The commit that brought the work into a branch, until the run has done more.
    pub landed: Option<CommitId>,
    /// The run's own commit that was landed then.
    pub landed_work: Option<CommitId>,
    /// The git tree that the person last sent comments on, and `base` as it was then.
    pub reviewed: Option<(String, Option<CommitId>)>,
    /// Where the person's version of the files starts, and their edits since, oldest first.
    pub persons_base: Option<CommitId>,
    persons_edits: Vec<PersonsEdit>,
}

impl Work {
    pub(super) fn new(spec: &Spec) -> Self {
        let base = spec.worktree.as_ref().map(|worktree| worktree.base.clone());
        Self {
            persons_base: spec.check.persons_base.clone().or(base.clone()),
            persons_edits: spec.check.persons_edits.clone(),
            last_commit: base.clone(),
            seen_by_agent: base.clone(),
            base,
            ..Self::default()
        }
    }

    /// The person's edits on the run's branch, those of a take-over that is going on included.
    pub fn persons_edits(&self) -> Vec<PersonsEdit> {
        self.persons_edits.iter().cloned().chain(self.takeover_edit()).collect()
    }

    /// `None` also where the agent's unsaved work can't be told from the person's.
    fn takeover_edit(&self) -> Option<PersonsEdit> {
        let from = self.takeover.as_ref().filter(|baseline| !baseline.unsaved)?.commit.clone()?;
        let to = self.last_commit.clone().filter(|to| *to != from)?;
        Some(PersonsEdit::TakeOver { from, to })
    }

    /// `phase` is the run's before the event.
    pub(super) fn apply(&mut self, event: &Event, phase: Phase) {
        match event {
            Event::Resumed { .. } => self.seen_by_agent.clone_from(&self.last_commit),
            Event::Ended(End { state: Ending::Completed, .. }) => self.merging = false,
            Event::Updated(merged) => {
                let Update { commit, others, .. } = &merged.update;
                let base = others.as_ref().map_or(Some(commit), |others| others.base.as_ref());
                if let Some(to) = base.cloned() {
                    let from = self.base.replace(to.clone()).filter(|from| *from != to);
                    self.persons_edits.extend(from.map(|from| PersonsEdit::Update { from, to }));
                }
                // What a teammate pushes counts as the person's, as a take-over's edits do.
                self.persons_edits.extend(others.as_ref().map(|others| PersonsEdit::TakeOver {
                    from: others.from.clone(),
                    to: others.to.clone(),
                }));
                self.merging = !merged.conflicts.is_empty();
                self.untold_update = Some(merged.clone());
            }
            Event::Committed { saved, .. } => {
                // An update has a note of its own, unless it comes on top of somebody's changes.
                let is_update = CommitKind::of(&saved.subject) == Some(CommitKind::Merge);
                if phase == Phase::Live || (is_update && self.seen_by_agent == self.last_commit) {
                    self.seen_by_agent = Some(saved.commit.clone());
                }
                if self.landed_work.as_ref() != Some(&saved.commit) {
                    self.landed = None;
                }
                self.last_commit = Some(saved.commit.clone());
                self.unpushed = Some((saved.commit.clone(), None));
            }
            Event::Pushed { commit, failure } if self.last_commit.as_ref() == Some(commit) => {
                self.unpushed = failure.clone().map(|failure| (commit.clone(), Some(failure)));
            }
            Event::Landed { commit, work } => {
                (self.landed, self.landed_work) = (Some(commit.clone()), Some(work.clone()));
            }
            Event::ReviewSent { tree } => self.reviewed = Some((tree.clone(), self.base.clone())),
            Event::TakeoverStarted(baseline) => self.takeover = Some(baseline.clone()),
            Event::TakeoverEnded { .. } => {
                self.persons_edits.extend(self.takeover_edit());
                self.takeover = None;
            }
            Event::EngineStarted { driver: Holder::Agent, .. } => self.untold_update = None,
            _ => {}
        }
    }
}
