//! What a forge tells, in the same form for each kind. All text in it is somebody else's.

use baton_core::forge::{IssueNumber, PullRequestState, RepoName};
use baton_core::forge_event::{EventKind, ForgeEvent};
use baton_core::ids::CommitId;
use jiff::Timestamp;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct User {
    pub login: String,
    pub is_bot: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repository {
    /// Its present name, which differs from the one asked for after a rename.
    pub name: RepoName,
    pub default_branch: String,
    /// The repository that it is a fork of.
    pub parent: Option<RepoName>,
    /// Whether the signed-in user may push to it.
    pub can_push: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Issue {
    pub number: IssueNumber,
    pub url: String,
    pub title: String,
    pub body: String,
    pub author: User,
    pub is_open: bool,
    pub is_pull_request: bool,
    pub labels: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comment {
    pub id: u64,
    pub author: User,
    pub body: String,
    pub url: String,
    pub time: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PullRequest {
    pub number: IssueNumber,
    pub url: String,
    pub state: PullRequestState,
    /// Without the prefix by which Gitea marks a draft.
    pub title: String,
    pub body: String,
    pub is_draft: bool,
    /// The branch that it is to be merged into.
    pub base: String,
    /// It can lag a moment behind a push.
    pub head: CommitId,
    /// `None` while the forge does not know. A `false` need not mean a conflict.
    pub is_mergeable: Option<bool>,
    /// The commit that merged it, once it is merged.
    pub merge_commit: Option<CommitId>,
}

#[derive(Clone, Copy, Debug)]
pub struct NewPullRequest<'a> {
    pub base: &'a str,
    /// The repository that has `branch`: the pull request's own, or a fork of it.
    pub head_repo: &'a RepoName,
    pub branch: &'a str,
    pub title: &'a str,
    pub body: &'a str,
    pub is_draft: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Review {
    pub id: u64,
    pub author: User,
    pub state: ReviewState,
    pub body: String,
    pub url: String,
    /// When it was submitted, or on Gitea begun.
    pub time: Timestamp,
    pub comments: Vec<LineComment>,
}

impl Review {
    /// Without its comments on lines.
    pub(crate) fn new(text: Comment, state: ReviewState) -> Self {
        let Comment { id, author, body, url, time } = text;
        Self { id, author, state, body, url, time, comments: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReviewState {
    Approved,
    ChangesRequested,
    Commented,
    Dismissed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineComment {
    /// Its author need not be the review's.
    pub comment: Comment,
    pub path: String,
    /// `None` for a comment on the whole file.
    pub line: Option<u64>,
    /// The line is one that the pull request removes, so its number is in the base's file.
    pub is_on_old_side: bool,
    /// The diff up to that line.
    pub diff_hunk: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FailedCheck {
    pub name: String,
    /// What the check says of itself.
    pub summary: String,
    pub url: Option<String>,
    /// The job of the forge's own CI that has its log.
    pub job: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub data: ForgeEvent,
    pub actor: User,
    /// Somebody whose text or commit it carries, in a form that the actor may not have seen.
    pub unreviewed_author: Option<User>,
}

impl Event {
    /// A push, without its id and time.
    pub(crate) fn of_commit(repo: &RepoName, branch: &str, commit: CommitId, actor: User) -> Self {
        let data = ForgeEvent {
            event: EventKind::Push,
            repo: repo.to_string(),
            actor: actor.login.clone(),
            author: actor.login.clone(),
            branch: Some(branch.to_owned()),
            commit: Some(commit),
            ..ForgeEvent::default()
        };
        Self { data, actor, unreviewed_author: None }
    }
}
