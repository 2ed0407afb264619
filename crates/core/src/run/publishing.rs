//! What a run has left for its follower to do on the forge.

use super::{Run, SafeOutputKind, State};

impl Run {
    /// Whether its pull request or its issue needs a follower now.
    pub fn needs_forge(&self) -> bool {
        self.pull_request.needs_follower() || self.due_safe_outputs().next().is_some()
    }

    /// Whether it is at work, and will need a follower when it completes.
    pub fn will_need_forge(&self) -> bool {
        let has_outputs = self.safe_outputs.on_issue().next().is_some();
        self.is_active() && (self.pull_request.automatic.is_some() || has_outputs)
    }

    /// The effects on its issue that are due, since the run has completed.
    pub fn due_safe_outputs(&self) -> impl Iterator<Item = SafeOutputKind> {
        self.safe_outputs.on_issue().filter(|_| self.state() == State::Completed)
    }

    /// The due effect that nothing holds up. The pull request comes first, so that the comment has
    /// its address.
    pub fn next_safe_output(&self) -> Option<SafeOutputKind> {
        let is_at_rest = !self.pull_request.is_due && self.status.change.is_none();
        self.due_safe_outputs().find(|kind| is_at_rest && !self.safe_outputs.is_held(*kind))
    }

    /// Whether a command that waits for the run should wait for its follower too.
    pub fn is_publishing(&self) -> bool {
        let outputs = &self.safe_outputs;
        self.pull_request.is_on_its_way() && !outputs.is_held(SafeOutputKind::CreatePullRequest)
            || self.next_safe_output().is_some() && outputs.problem.is_none()
    }
}
