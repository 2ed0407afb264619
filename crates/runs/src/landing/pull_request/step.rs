//! What is asked of one try to bring a pull request up to date, and how far that has come.

use baton_core::failure::Failure;
use baton_core::ids::CommitId;
use baton_core::run::{PullRequestOptions, Update};
use baton_forge::PullRequest;

use super::describe::Judged;

/// Anything but `Done` has to be dealt with before the next.
pub(super) enum Step {
    Done(Box<Done>),
    /// The run is not at rest, so its work may yet change.
    NotEnded(Option<PullRequest>),
    /// Policy holds the workflow's pull request for the person, or has denied it.
    NotAllowed,
    /// The run lacks what others have pushed.
    MergeOthers(Update),
    /// The work conflicts with this commit of the base, or fails its check on top of it.
    MergeBase {
        base: CommitId,
        cause: String,
        failure: Failure,
    },
    /// What would be pushed is not what the run's check passed on.
    Check {
        commit: CommitId,
        base: CommitId,
    },
}

pub(super) struct Done {
    pub pull_request: PullRequest,
    pub is_new: bool,
    pub pushed: Option<CommitId>,
    /// `None` where the pull request is merged.
    pub judged: Option<Judged>,
}

pub(super) struct Request<'a> {
    pub options: &'a PullRequestOptions,
    /// Nobody has looked at this work, so only what has passed the check is pushed as ready.
    pub is_automatic: bool,
    /// The base as an earlier try found it. A busy base would otherwise outrun the check.
    pub base: Option<CommitId>,
}
