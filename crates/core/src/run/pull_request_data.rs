//! What a run's events say of its issue and its pull request.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::forge::{IssueNumber, PullRequestState, RepoName};
use crate::ids::CommitId;

/// The issue that a run was started from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IssueLink {
    pub repo: RepoName,
    pub number: IssueNumber,
    pub title: String,
    pub url: String,
}

impl IssueLink {
    /// Issues and pull requests share their numbers, and only the address tells them apart.
    pub fn is_pull_request(&self) -> bool {
        matches!(self.url.rsplit('/').nth(1), Some("pull" | "pulls"))
    }
}

/// How a pull request is to be opened. Whatever is `None` is worked out then.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct PullRequestOptions {
    pub base: Option<String>,
    pub branch: Option<String>,
    pub title: Option<String>,
    pub title_prefix: Option<String>,
    pub draft: bool,
    pub follow: bool,
    /// The forge's host when the person asked. No token goes to another, whatever an agent has done
    /// to the git remote since.
    pub host: Option<String>,
}

/// Where the work is pushed, and where its pull request is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PullRequestTarget {
    pub host: String,
    /// The git remote whose host is the forge, and which gets the branch.
    pub push_remote: String,
    pub head_repo: RepoName,
    pub branch: String,
    /// The git remote that has the base, if this clone has one for `repo`.
    pub base_remote: Option<String>,
    pub repo: RepoName,
    pub base: String,
}

/// A commit of the pull request's branch, and the commit of the run that has the same work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PushedWork {
    pub commit: CommitId,
    pub work: CommitId,
}

/// What `lk show --json` has as `pull_request`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PullRequestLink {
    pub number: IssueNumber,
    pub url: String,
    pub state: PullRequestState,
}

/// Something on a pull request that is dealt with once.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FeedbackId {
    Comment(u64),
    Review(u64),
    LineComment(u64),
    Check {
        commit: CommitId,
        name: String,
    },
    /// A commit of the base that was merged into the run, or a push by others that was described.
    Commit(CommitId),
}

/// One waking of the agent by its pull request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Round {
    /// Such as `a review by alice`.
    pub cause: String,
    pub feedback: Vec<FeedbackId>,
}

/// The commits that others have pushed to a pull request's branch, as an update brings them in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OthersCommits {
    pub from: CommitId,
    pub to: CommitId,
    /// The newest commit of the base that they come with, if the run lacks it.
    pub base: Option<CommitId>,
}

impl fmt::Display for PullRequestLink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.url, self.state)
    }
}
