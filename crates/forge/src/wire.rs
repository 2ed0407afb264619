//! The JSON that GitHub and Gitea have in common.

use baton_core::forge::{IssueNumber, PullRequestState, RepoName};
use baton_core::ids::CommitId;
use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::types;

#[derive(Clone, Deserialize)]
pub(crate) struct Account {
    pub id: i64,
    pub login: String,
    /// Only on GitHub.
    #[serde(rename = "type")]
    pub kind: Option<AccountKind>,
    /// Only on Gitea.
    pub visibility: Option<Visibility>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub(crate) enum AccountKind {
    User,
    Bot,
    #[serde(other)]
    Other,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Visibility {
    Public,
    Limited,
    #[serde(other)]
    Private,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Access {
    Write,
    Admin,
    Owner,
    #[serde(other)]
    Less,
}

#[derive(Deserialize)]
pub(crate) struct Permission {
    pub permission: Access,
}

#[derive(Clone, Deserialize)]
pub(crate) struct Repository {
    pub name: String,
    pub owner: Account,
    #[serde(default)]
    default_branch: String,
    parent: Option<Box<Repository>>,
    permissions: Option<OwnPermissions>,
}

#[derive(Clone, Deserialize)]
struct OwnPermissions {
    push: bool,
}

impl Repository {
    pub fn repo_name(&self) -> RepoName {
        RepoName { owner: self.owner.login.clone(), name: self.name.clone() }
    }
}

impl From<Repository> for types::Repository {
    fn from(repository: Repository) -> Self {
        Self {
            name: repository.repo_name(),
            default_branch: repository.default_branch,
            parent: repository.parent.map(|parent| parent.repo_name()),
            can_push: repository.permissions.is_some_and(|permissions| permissions.push),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    Open,
    Closed,
}

#[derive(Deserialize)]
pub(crate) struct Issue {
    pub number: IssueNumber,
    pub html_url: String,
    pub title: String,
    pub body: Option<String>,
    pub user: Option<Account>,
    pub state: State,
    pub pull_request: Option<IgnoredAny>,
    pub labels: Option<Vec<IssueLabel>>,
}

/// GitHub's description of its API allows both forms.
#[derive(Deserialize)]
#[serde(untagged)]
pub(crate) enum IssueLabel {
    Name(String),
    Whole { name: String },
}

impl IssueLabel {
    pub fn into_name(self) -> String {
        let (Self::Name(name) | Self::Whole { name }) = self;
        name
    }
}

/// An issue or a pull request, with what its events need.
#[derive(Deserialize)]
pub(crate) struct ListedIssue {
    pub id: u64,
    #[serde(flatten)]
    pub issue: Issue,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub labels: Option<Vec<Named>>,
    pub assignees: Option<Vec<Option<Account>>>,
    /// How many it has.
    pub comments: u64,
}

#[derive(Clone, Deserialize)]
pub(crate) struct Named {
    pub name: String,
}

#[derive(Deserialize)]
pub(crate) struct Comment {
    pub id: u64,
    pub user: Option<Account>,
    pub body: Option<String>,
    pub html_url: Option<String>,
    /// A pending review has none.
    #[serde(alias = "submitted_at")]
    pub created_at: Option<Timestamp>,
}

#[derive(Clone, Deserialize)]
pub(crate) struct PullRequest {
    number: IssueNumber,
    html_url: String,
    state: State,
    title: String,
    body: Option<String>,
    draft: Option<bool>,
    base: Branch,
    pub head: Branch,
    mergeable: Option<bool>,
    merged_at: Option<String>,
    merge_commit_sha: Option<CommitId>,
    pub updated_at: Option<Timestamp>,
    pub closed_at: Option<Timestamp>,
    pub requested_reviewers: Option<Vec<Option<Account>>>,
}

#[derive(Clone, Deserialize)]
pub(crate) struct Branch {
    #[serde(rename = "ref")]
    pub name: String,
    pub label: Option<String>,
    pub sha: CommitId,
    /// `None` once a fork is deleted.
    pub repo: Option<Repository>,
}

impl Branch {
    pub fn is_in(&self, repo: &RepoName) -> bool {
        self.repo.as_ref().is_some_and(|own| own.repo_name().is_same(repo))
    }
}

impl From<PullRequest> for types::PullRequest {
    fn from(pull: PullRequest) -> Self {
        let state = match pull.state {
            _ if pull.merged_at.is_some() => PullRequestState::Merged,
            State::Open => PullRequestState::Open,
            State::Closed => PullRequestState::Closed,
        };
        Self {
            number: pull.number,
            url: pull.html_url,
            state,
            title: pull.title,
            body: pull.body.unwrap_or_default(),
            is_draft: pull.draft.unwrap_or_default(),
            base: pull.base.name,
            head: pull.head.sha,
            is_mergeable: pull.mergeable,
            // Before the merge, GitHub has a trial merge there.
            merge_commit: pull.merge_commit_sha.filter(|_| state == PullRequestState::Merged),
        }
    }
}

#[derive(Deserialize)]
pub(crate) struct CombinedStatus {
    pub statuses: Option<Vec<Status>>,
}

#[derive(Deserialize)]
pub(crate) struct Status {
    pub id: u64,
    pub context: String,
    #[serde(alias = "status")]
    pub state: StatusState,
    pub description: Option<String>,
    pub target_url: Option<String>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum StatusState {
    #[serde(alias = "error")]
    Failure,
    #[serde(other)]
    Other,
}

#[derive(Serialize)]
pub(crate) struct Texts<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<&'a str>,
}
