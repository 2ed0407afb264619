//! Something that happened on a forge, under the names that GitHub's webhooks have for it.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::forge::{IssueNumber, RepoName};
use crate::ids::CommitId;
use crate::run::IssueLink;
use crate::text;

/// In characters. So is the next.
const BODY_LIMIT: usize = 16_000;
const NAME_LIMIT: usize = 300;
const LIST_LIMIT: usize = 50;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    #[default]
    Issues,
    IssueComment,
    PullRequest,
    PullRequestReview,
    PullRequestReviewComment,
    Push,
    WorkflowRun,
}

impl EventKind {
    pub const ALL: [Self; 7] = [
        Self::Issues,
        Self::IssueComment,
        Self::PullRequest,
        Self::PullRequestReview,
        Self::PullRequestReviewComment,
        Self::Push,
        Self::WorkflowRun,
    ];

    /// Whether it happens on an issue or a pull request. The others are about a commit.
    pub fn has_issue(self) -> bool {
        !matches!(self, Self::Push | Self::WorkflowRun)
    }
}

/// The actions that polling can see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Opened,
    Closed,
    Reopened,
    Labeled,
    Unlabeled,
    Assigned,
    Unassigned,
    Locked,
    Unlocked,
    Milestoned,
    Demilestoned,
    ReviewRequested,
    ReviewRequestRemoved,
    ReadyForReview,
    ConvertedToDraft,
    Synchronize,
    Created,
    Submitted,
    Completed,
}

impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// As JSON, this is what a workflow's prompt can name. All text in it is somebody else's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ForgeEvent {
    /// The same at each poll, and no other event of its forge has it.
    pub id: String,
    pub event: EventKind,
    /// `None` for a push.
    pub action: Option<Action>,
    /// By the forge's clock.
    pub occurred_at: Timestamp,
    /// As `owner/name`.
    pub repo: String,
    /// Who did it.
    pub actor: String,
    /// Who wrote `body`.
    pub author: String,
    pub title: String,
    pub body: String,
    pub url: String,
    pub resource: Resource,
    /// The label that was put on or taken off. `assignee` and `reviewer` are alike.
    pub label: Option<String>,
    pub assignee: Option<String>,
    pub reviewer: Option<String>,
    /// The labels just after the event. `assignees` and `reviewers` are alike.
    pub labels: Vec<String>,
    pub assignees: Vec<String>,
    pub reviewers: Vec<String>,
    /// The branch that was pushed or tested, or that a pull request comes from.
    pub branch: Option<String>,
    /// The branch that a pull request is to be merged into.
    pub base: Option<String>,
    pub commit: Option<CommitId>,
    /// Whether `branch` is in another repository than `repo`.
    pub from_fork: bool,
    pub merged: bool,
    pub draft: bool,
    /// A review's verdict, or how a CI run ended.
    pub conclusion: Option<String>,
    /// The commit that its run starts from, which has been fetched.
    pub start_commit: Option<CommitId>,
    /// Why a person has to approve its run, in words for the inbox.
    pub needs_approval: Option<String>,
}

/// What an event is about.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Resource {
    /// That of the issue or pull request, as `url` and `author` are.
    pub number: Option<IssueNumber>,
    pub url: Option<String>,
    pub author: Option<String>,
    pub is_pull_request: bool,
    /// For a comment, `number` under loopkeep's name for it.
    pub issue_number: Option<IssueNumber>,
    pub comment_id: Option<u64>,
    pub review_id: Option<u64>,
    /// Where in the diff a comment is.
    pub path: Option<String>,
    pub line: Option<u64>,
    /// The name of a CI run's workflow.
    pub workflow: Option<String>,
    pub run_id: Option<u64>,
}

impl ForgeEvent {
    /// The issue or pull request that it happened on.
    pub fn issue(&self) -> Option<IssueLink> {
        Some(IssueLink {
            repo: RepoName::parse(&self.repo)?,
            number: self.resource.number?,
            title: self.title.clone(),
            url: self.resource.url.clone()?,
        })
    }

    /// Cuts its texts and lists to a size that a firing and a prompt can hold.
    pub fn clip(&mut self) {
        self.body = text::clip(&self.body, BODY_LIMIT).into();
        let mut lists = [&mut self.labels, &mut self.assignees, &mut self.reviewers];
        lists.iter_mut().for_each(|list| list.truncate(LIST_LIMIT));
        let Resource { path, workflow, .. } = &mut self.resource;
        let optional = [&mut self.label, path, workflow].into_iter().flatten();
        for name in lists.into_iter().flatten().chain(optional).chain([&mut self.title]) {
            *name = text::clip(name, NAME_LIMIT).into();
        }
    }
}

/// Such as `issues labeled, ann/shop#12`.
impl fmt::Display for ForgeEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.event.fmt(f)?;
        self.action.iter().try_for_each(|action| write!(f, " {action}"))?;
        write!(f, ", {}", text::one_line(&self.repo))?;
        match (self.resource.number, &self.branch) {
            (Some(number), _) => write!(f, "#{number}"),
            (None, Some(branch)) => write!(f, " {}", text::gist(branch, 100)),
            (None, None) => Ok(()),
        }
    }
}
