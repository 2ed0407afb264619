//! Where a run's pull request stands: what was pushed, and what has been heard from it.

use std::collections::BTreeSet;

use super::{
    End, Ending, Event, FeedbackId, PullRequestLink, PullRequestOptions, PullRequestTarget,
    PushedWork, Round, Spec, Update, Usage,
};
use crate::forge::PullRequestState;
use crate::ids::CommitId;

/// The time since the person last asked for a pull request to be followed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Following {
    /// The position of that request.
    pub since: u64,
    /// What the run had used by then.
    pub usage: Usage,
    pub rounds: u32,
}

/// What keeps a pull request from being brought up to date.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PullRequestProblem {
    pub cause: String,
    /// Nothing tries again until the run has done more, or the person asks.
    pub is_final: bool,
}

#[derive(Clone, Debug, Default)]
pub struct PullRequest {
    /// `Some` if the pull request is opened, and brought up to date, whenever the run completes.
    pub automatic: Option<PullRequestOptions>,
    pub following: Option<Following>,
    /// The run has completed, and that has yet to reach the pull request.
    pub is_due: bool,
    pub target: Option<PullRequestTarget>,
    /// Pushes that were begun since the last one that is known to have arrived.
    pub pushing: Vec<PushedWork>,
    /// The pushes that have arrived, oldest first.
    pub pushed: Vec<PushedWork>,
    /// The last merge of others' commits into the run, unless a push has followed it.
    pub merged_in: Option<PushedWork>,
    pub link: Option<PullRequestLink>,
    /// Digests of the lines that Baton has put in the description.
    pub described: BTreeSet<String>,
    pub heard: BTreeSet<FeedbackId>,
    /// How many rounds there have been in all.
    pub rounds: u32,
    /// The last round, until its comment is on the pull request.
    pub unanswered: Option<Round>,
    /// How long `pushed` was when that round began.
    pub pushes_before_round: usize,
    pub problem: Option<PullRequestProblem>,
    /// The run's commits whose pull requests were merged.
    pub merged_work: Vec<CommitId>,
}

impl PullRequest {
    pub(super) fn new(spec: &Spec) -> Self {
        let follows = spec.pull_request.as_ref().is_some_and(|options| options.follow);
        let following = follows.then(Following::default);
        Self { automatic: spec.pull_request.clone(), following, ..Self::default() }
    }

    /// Whether a process has to look after it now.
    pub fn needs_follower(&self) -> bool {
        self.is_due || (self.following.is_some() && self.link.is_some())
    }

    /// Whether a command that waits for the run should wait for its pull request too.
    pub fn is_on_its_way(&self) -> bool {
        self.is_due && self.problem.as_ref().is_none_or(|problem| problem.is_final)
    }

    pub fn is_open(&self) -> bool {
        self.link.as_ref().is_some_and(|link| link.state == PullRequestState::Open)
    }

    pub fn is_merged(&self) -> bool {
        self.link.as_ref().is_some_and(|link| link.state == PullRequestState::Merged)
    }

    pub(super) fn apply(&mut self, event: &Event, position: u64, usage: Usage) {
        match event {
            Event::Ended(End { state: Ending::Completed, .. }) => {
                self.is_due = self.automatic.is_some();
            }
            Event::Ended(End { state: Ending::Aborted, .. }) => self.stop(),
            Event::Ended(_)
            | Event::Paused { .. }
            | Event::Resumed { .. }
            | Event::TakeoverStarted(_) => {
                self.is_due = false;
            }
            Event::PullRequestFollowed { options, is_due } => {
                self.automatic = Some(options.clone());
                self.following = Some(Following { since: position, usage, rounds: 0 });
                self.is_due |= is_due;
            }
            Event::PullRequestUnfollowed => self.stop(),
            Event::PullRequestPlanned(target) => {
                if self.target.as_ref().is_some_and(|old| old.branch != target.branch) {
                    (self.merged_in, self.link, self.unanswered) = (None, None, None);
                    self.pushing.clear();
                    self.pushed.clear();
                }
                self.target = Some(target.clone());
            }
            Event::PullRequestPushing(push) => self.pushing.push(push.clone()),
            Event::PullRequestPushed(push) => {
                self.pushing.clear();
                self.pushed.push(push.clone());
                self.merged_in = None;
            }
            Event::Updated(merged) => self.updated(&merged.update),
            Event::Landed { work, .. }
                if self.is_merged() && self.pushed.iter().any(|push| push.work == *work) =>
            {
                self.merged_work.push(work.clone());
            }
            Event::PullRequestSeen(link) => {
                // The limits of `lk run --pr --follow` count from when there is a pull request.
                if let Some(following) = self.following.as_mut().filter(|_| self.link.is_none()) {
                    following.usage = usage;
                }
                if link.state != PullRequestState::Open {
                    self.stop();
                }
                self.link = Some(link.clone());
            }
            Event::PullRequestDescribed { lines } => self.described.extend(lines.iter().cloned()),
            Event::FeedbackSkipped { feedback } => self.heard.extend(feedback.iter().cloned()),
            Event::RoundStarted(round) => self.begin(round),
            Event::PullRequestUpdated => (self.is_due, self.unanswered) = (false, None),
            Event::PullRequestProblem { cause, gives_up } => {
                self.problem =
                    cause.clone().map(|cause| PullRequestProblem { cause, is_final: *gives_up });
                self.is_due &= !gives_up;
            }
            _ => {}
        }
    }

    fn updated(&mut self, Update { commit, others, round, .. }: &Update) {
        if let Some(others) = others {
            self.merged_in = Some(PushedWork { commit: others.to.clone(), work: commit.clone() });
        } else {
            self.heard.insert(FeedbackId::Commit(commit.clone()));
        }
        if let Some(round) = round {
            self.begin(round);
            // A clean merge into a run with no check ends no turn.
            self.is_due = true;
        }
    }

    fn begin(&mut self, round: &Round) {
        self.heard.extend(round.feedback.iter().cloned());
        self.rounds += 1;
        self.pushes_before_round = self.pushed.len();
        self.following.iter_mut().for_each(|following| following.rounds += 1);
        self.unanswered = Some(round.clone());
    }

    fn stop(&mut self) {
        (self.automatic, self.following, self.is_due) = (None, None, false);
    }
}
