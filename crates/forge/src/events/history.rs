//! The events of one issue or pull request.

use baton_core::forge::{PullRequestState, RepoName};
use baton_core::forge_event::{Action, EventKind, ForgeEvent, Resource};
use baton_core::ids::CommitId;
use jiff::{SignedDuration, Timestamp};

use crate::error::Result;
use crate::forge::Forge;
use crate::routes::CommonRoutes;
use crate::types::{self, Comment, Event, Review, ReviewState, User};
use crate::wire::{self, Account, ListedIssue};

/// The requests for events that differ between the forges. Each may return older ones too.
pub(crate) trait EventRoutes: Forge + CommonRoutes {
    /// Lists issues and pull requests in an order that no update changes, so that none moves to a
    /// page that has been read.
    const ISSUES_QUERY: &str;
    /// How much later than an event its issue's time of update can be.
    const UPDATE_LAG: SignedDuration;

    /// What has been done to an issue or a pull request, the oldest first.
    fn changes(&self, subject: &Subject<'_>, since: Timestamp) -> Result<Vec<Change>>;
    fn pushes(&self, repo: &RepoName, since: Timestamp) -> Result<Vec<Event>>;
    fn ci_runs(&self, repo: &RepoName, since: Timestamp) -> Result<Vec<Event>>;
}

pub(crate) struct Subject<'a> {
    pub repo: &'a RepoName,
    pub issue: &'a ListedIssue,
    pub pull: Option<wire::PullRequest>,
}

pub(crate) struct Change {
    /// For `Submitted`, the review's. Such a change only corrects that review's time.
    pub id: u64,
    pub action: Action,
    pub time: Timestamp,
    pub actor: Option<Account>,
    /// The label, the assignee, the reviewer or the pushed commit.
    pub target: Option<String>,
}

/// A subject's events are each a variation of its opening.
struct History<'a> {
    opened: Event,
    changes: &'a [Change],
}

pub(super) fn events(
    forge: &impl EventRoutes,
    subject: &Subject<'_>,
    kinds: &[EventKind],
    since: Timestamp,
) -> Result<Vec<Event>> {
    let (repo, number) = (subject.repo, subject.issue.issue.number);
    let changes = forge.changes(subject, since)?;
    let history = History { opened: opening(forge, subject)?, changes: &changes };
    let mut events = vec![history.at(history.opened.clone(), 0)];
    for (change, done) in changes.iter().zip(1..).filter(|(it, _)| it.time >= since) {
        if change.action != Action::Submitted {
            let actor = forge.author(change.actor.clone())?;
            events.push(history.at(history.changed(change, actor), done));
        }
    }
    if kinds.contains(&EventKind::IssueComment) && subject.issue.comments > 0 {
        let comments = forge.comments(repo, number)?;
        events.extend(comments.iter().map(|it| history.commented(EventKind::IssueComment, it)));
    }
    let of_reviews = [EventKind::PullRequestReview, EventKind::PullRequestReviewComment];
    if subject.pull.is_some() && of_reviews.iter().any(|kind| kinds.contains(kind)) {
        events.extend(forge.reviews(repo, number)?.into_iter().flat_map(|it| history.reviewed(it)));
    }
    events.retain(|event| event.data.occurred_at >= since);
    Ok(events)
}

fn logins(accounts: Option<&Vec<Option<Account>>>) -> Vec<String> {
    accounts.into_iter().flatten().flatten().map(|account| account.login.clone()).collect()
}

/// With the text, labels and people that it has now.
fn opening(forge: &impl EventRoutes, subject: &Subject<'_>) -> Result<Event> {
    let ListedIssue { id, issue, created_at, labels, assignees, .. } = subject.issue;
    let author = forge.author(issue.user.clone())?;
    let mut data = ForgeEvent {
        id: format!("opened:{id}"),
        action: Some(Action::Opened),
        occurred_at: *created_at,
        repo: subject.repo.to_string(),
        actor: author.login.clone(),
        author: author.login.clone(),
        title: issue.title.clone(),
        body: issue.body.clone().unwrap_or_default(),
        url: issue.html_url.clone(),
        labels: labels.iter().flatten().map(|label| label.name.clone()).collect(),
        assignees: logins(assignees.as_ref()),
        resource: Resource {
            number: Some(issue.number),
            url: Some(issue.html_url.clone()),
            author: Some(author.login.clone()),
            is_pull_request: subject.pull.is_some(),
            ..Resource::default()
        },
        ..ForgeEvent::default()
    };
    if let Some(pull) = &subject.pull {
        let types::PullRequest { base, head, is_draft, state, .. } = pull.clone().into();
        (data.event, data.reviewers) =
            (EventKind::PullRequest, logins(pull.requested_reviewers.as_ref()));
        (data.branch, data.base) = (Some(pull.head.name.clone()), Some(base));
        (data.commit, data.from_fork) = (Some(head), !pull.head.is_in(subject.repo));
        (data.draft, data.merged) = (is_draft, state == PullRequestState::Merged);
    }
    Ok(Event { data, actor: author, unreviewed_author: None })
}

impl History<'_> {
    /// Undoes the changes after the first `done`, so that a late poll finds what a prompt one would.
    fn at(&self, mut event: Event, done: usize) -> Event {
        let ForgeEvent { labels, assignees, reviewers, action, occurred_at, .. } = &mut event.data;
        // What an issue is opened with is recorded as changes of that second.
        let is_later = |it: &&Change| *action != Some(Action::Opened) || it.time > *occurred_at;
        for change in self.changes[done..].iter().filter(is_later).rev() {
            let (list, was_added) = match change.action {
                Action::Labeled => (&mut *labels, true),
                Action::Unlabeled => (&mut *labels, false),
                Action::Assigned => (&mut *assignees, true),
                Action::Unassigned => (&mut *assignees, false),
                Action::ReviewRequested => (&mut *reviewers, true),
                Action::ReviewRequestRemoved => (&mut *reviewers, false),
                _ => continue,
            };
            list.retain(|name| Some(name) != change.target.as_ref());
            list.extend(change.target.clone().filter(|_| !was_added));
        }
        event
    }

    fn changed(&self, change: &Change, actor: User) -> Event {
        let mut data = ForgeEvent {
            id: format!("{}:{}", change.action, change.id),
            action: Some(change.action),
            occurred_at: change.time,
            actor: actor.login.clone(),
            ..self.opened.data.clone()
        };
        let target = change.target.clone();
        match change.action {
            Action::Labeled | Action::Unlabeled => data.label = target,
            Action::Assigned | Action::Unassigned => data.assignee = target,
            Action::ReviewRequested | Action::ReviewRequestRemoved => data.reviewer = target,
            Action::Synchronize => data.commit = target.map(CommitId),
            _ => {}
        }
        Event { data, actor, unreviewed_author: None }
    }

    /// A comment of any kind, or a review.
    fn written(&self, kind: EventKind, action: Action, text: &Comment) -> Event {
        let data = ForgeEvent {
            id: format!("{kind}:{}", text.id),
            event: kind,
            action: Some(action),
            occurred_at: text.time,
            actor: text.author.login.clone(),
            author: text.author.login.clone(),
            body: text.body.clone(),
            url: text.url.clone(),
            ..self.opened.data.clone()
        };
        let done = self.changes.partition_point(|change| change.time <= text.time);
        self.at(Event { data, actor: text.author.clone(), unreviewed_author: None }, done)
    }

    fn commented(&self, kind: EventKind, comment: &Comment) -> Event {
        let mut event = self.written(kind, Action::Created, comment);
        let resource = &mut event.data.resource;
        (resource.issue_number, resource.comment_id) = (resource.number, Some(comment.id));
        event
    }

    /// The review, and each of its comments on lines.
    fn reviewed(&self, review: Review) -> Vec<Event> {
        let Review { id, author, state, body, url, time, comments } = review;
        let submitted =
            self.changes.iter().rfind(|it| it.action == Action::Submitted && it.id == id);
        let time = submitted.map_or(time, |change| change.time);
        let text = Comment { id, author, body, url, time };
        let mut events = vec![self.written(EventKind::PullRequestReview, Action::Submitted, &text)];
        events[0].data.conclusion = Some(verdict(state).to_owned());
        for mut line in comments {
            // Nobody else sees a comment while its review is pending.
            line.comment.time = line.comment.time.max(time);
            let mut event = self.commented(EventKind::PullRequestReviewComment, &line.comment);
            (event.data.resource.path, event.data.resource.line) = (Some(line.path), line.line);
            events.push(event);
        }
        events.iter_mut().for_each(|event| event.data.resource.review_id = Some(id));
        events
    }
}

fn verdict(state: ReviewState) -> &'static str {
    match state {
        ReviewState::Approved => "approved",
        ReviewState::ChangesRequested => "changes_requested",
        ReviewState::Commented => "commented",
        ReviewState::Dismissed => "dismissed",
    }
}
