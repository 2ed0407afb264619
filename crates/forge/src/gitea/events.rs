//! Where Gitea records events: an issue's timeline, a repository's feed, and commit statuses.

use std::collections::BTreeSet;

use baton_core::forge::RepoName;
use baton_core::forge_event::{Action, EventKind};
use baton_core::ids::CommitId;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use super::actions::is_job_link;
use super::drafts::without_prefix;
use crate::error::{Error, Result};
use crate::events::{Change, Subject};
use crate::http::{Client, repo_path};
use crate::routes::{CommonRoutes, commit_route, issue_route};
use crate::types::Event;
use crate::wire::{Account, Named};

/// Statuses are listed by commit. Those of a commit are read for this long after its push.
const LONGEST_RUN: SignedDuration = SignedDuration::from_hours(6);
/// They are also read for the tips of this many branches, the last to be pushed.
const TIPS: usize = 5;

#[derive(Deserialize)]
struct Entry {
    id: u64,
    #[serde(rename = "type")]
    kind: String,
    user: Option<Account>,
    body: String,
    created_at: Timestamp,
    label: Option<Named>,
    assignee: Option<Account>,
    assignee_team: Option<Named>,
    removed_assignee: bool,
    milestone: Option<serde::de::IgnoredAny>,
    old_title: String,
    new_title: String,
    review_id: u64,
}

#[derive(Deserialize)]
struct PullPush {
    is_force_push: bool,
    /// The last is the new head.
    commit_ids: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Activity {
    id: u64,
    op_type: String,
    act_user: Option<Account>,
    ref_name: String,
    content: String,
    created: Timestamp,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Pushed {
    head_commit: HeadCommit,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct HeadCommit {
    sha1: CommitId,
    message: String,
}

#[derive(Deserialize)]
struct Status {
    /// It counts within one commit.
    id: u64,
    status: String,
    context: String,
    description: String,
    target_url: String,
    created_at: Timestamp,
}

pub(super) fn changes(client: &Client, subject: &Subject<'_>) -> Result<Vec<Change>> {
    let (path, what) = issue_route(subject.repo, subject.issue.issue.number);
    // Without a page it is whole. With one, its count would be that of the page.
    let timeline: Option<Vec<Entry>> = client.get(&format!("{path}/timeline"), &what)?;
    let mut timeline = timeline.unwrap_or_default();
    timeline.sort_by_key(|entry| (entry.created_at, entry.id));
    // The first lists the commits that it was opened with. A forced push writes that one anew.
    let is_list = |it: &Entry| pull_push(it).is_some_and(|push| !push.is_force_push);
    if let Some(first) = timeline.iter().position(is_list) {
        timeline.remove(first);
    }
    Ok(timeline.into_iter().filter_map(|entry| change(entry, subject.pull.is_some())).collect())
}

fn pull_push(entry: &Entry) -> Option<PullPush> {
    (entry.kind == "pull_push").then(|| serde_json::from_str(&entry.body).ok())?
}

fn change(entry: Entry, is_pull: bool) -> Option<Change> {
    let either = |is_first, first, second| if is_first { first } else { second };
    let is_draft = |title: &str| without_prefix(title).is_some();
    let team = entry.assignee_team.as_ref().map(|team| team.name.clone());
    let person = entry.assignee.as_ref().map(|it| it.login.clone()).or(team);
    let is_added = !entry.removed_assignee;
    let (action, target) = match entry.kind.as_str() {
        "close" | "merge_pull" => (Action::Closed, None),
        "reopen" => (Action::Reopened, None),
        "label" => {
            let action = either(entry.body == "1", Action::Labeled, Action::Unlabeled);
            (action, Some(entry.label?.name))
        }
        "assignees" => (either(is_added, Action::Assigned, Action::Unassigned), Some(person?)),
        "lock" => (Action::Locked, None),
        "unlock" => (Action::Unlocked, None),
        "milestone" => {
            (either(entry.milestone.is_some(), Action::Milestoned, Action::Demilestoned), None)
        }
        "review_request" => {
            (either(is_added, Action::ReviewRequested, Action::ReviewRequestRemoved), Some(person?))
        }
        "change_title" if is_pull && is_draft(&entry.old_title) != is_draft(&entry.new_title) => {
            let was_draft = is_draft(&entry.old_title);
            (either(was_draft, Action::ReadyForReview, Action::ConvertedToDraft), None)
        }
        "pull_push" => (Action::Synchronize, Some(pull_push(&entry)?.commit_ids?.pop()?)),
        // A review's own time is when it was begun.
        "review" => (Action::Submitted, None),
        _ => return None,
    };
    let id = if action == Action::Submitted { entry.review_id } else { entry.id };
    Some(Change { id, action, time: entry.created_at, actor: entry.user, target })
}

/// The oldest first, back to `since` and to the end of that page.
pub(super) fn pushes(
    forge: &impl CommonRoutes,
    repo: &RepoName,
    since: Timestamp,
) -> Result<Vec<Event>> {
    let (path, what) =
        (format!("{}/activities/feeds", repo_path(repo)), format!("pushes to {repo}"));
    let items = |page: Option<Vec<Activity>>| page.unwrap_or_default();
    let mut feed = forge.client().get_pages_until(&path, &what, items, |it| it.created < since)?;
    feed.sort_by_key(|activity| activity.id);
    let mut events = Vec::new();
    for push in feed.into_iter().filter(|activity| activity.op_type == "commit_repo") {
        // A new branch has a second entry, without content.
        let Ok(Pushed { head_commit }) = serde_json::from_str(&push.content) else { continue };
        let Some(branch) = push.ref_name.strip_prefix("refs/heads/") else { continue };
        let url = forge.client().commit_url(repo, &head_commit.sha1);
        let mut event =
            Event::of_commit(repo, branch, head_commit.sha1, forge.author(push.act_user)?);
        (event.data.id, event.data.occurred_at) = (format!("push:{}", push.id), push.created);
        event.data.title = head_commit.message.lines().next().unwrap_or_default().to_owned();
        event.data.url = url;
        events.push(event);
    }
    Ok(events)
}

/// Each final status of a commit that was pushed lately, with the branch of its last push. Its actor
/// is who pushed, as on GitHub.
pub(super) fn ci_runs(
    forge: &impl CommonRoutes,
    origin: &str,
    repo: &RepoName,
    since: Timestamp,
) -> Result<Vec<Event>> {
    let earliest = since - LONGEST_RUN;
    let (mut branches, mut commits, mut events) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    for push in pushes(forge, repo, earliest)?.into_iter().rev() {
        let Some(commit) = &push.data.commit else { continue };
        let is_tip = branches.insert(push.data.branch.clone()) && branches.len() <= TIPS;
        let is_watched = is_tip || push.data.occurred_at >= earliest;
        if is_watched && commits.insert(commit.0.clone()) {
            let statuses = statuses(forge.client(), repo, commit)?.into_iter();
            events.extend(statuses.filter_map(|status| ci_run(&push, status, origin)));
        }
    }
    Ok(events)
}

fn statuses(client: &Client, repo: &RepoName, commit: &CommitId) -> Result<Vec<Status>> {
    let (path, what) = commit_route(repo, commit);
    match client.get_list(&format!("{path}/statuses?sort=oldest"), &what) {
        // The commit was force-pushed away, and collected.
        Err(Error::NotFound { .. }) => Ok(Vec::new()),
        listed => listed,
    }
}

fn ci_run(push: &Event, status: Status, origin: &str) -> Option<Event> {
    let conclusion = match status.status.as_str() {
        "failure" | "error" => "failure",
        ended @ ("success" | "skipped") => ended,
        _ => return None,
    };
    let mut event = push.clone();
    let data = &mut event.data;
    data.id = format!("status:{}:{}", data.commit.as_ref()?.0, status.id);
    data.occurred_at = status.created_at;
    (data.event, data.action) = (EventKind::WorkflowRun, Some(Action::Completed));
    data.conclusion = Some(conclusion.to_owned());
    data.body = format!("{}: {}", status.context, status.description);
    // Actions names a status `WORKFLOW / JOB (EVENT)`.
    data.resource.workflow = status.context.split(" / ").next().map(str::to_owned);
    if is_job_link(&status.target_url) {
        data.url = format!("{origin}{}", status.target_url);
    } else if !status.target_url.is_empty() {
        data.url = status.target_url;
    }
    Some(event)
}
