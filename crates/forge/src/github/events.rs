//! Where GitHub records events: an issue's events, a repository's activity, and the runs of Actions.

use baton_core::forge::RepoName;
use baton_core::forge_event::{Action, EventKind};
use baton_core::ids::CommitId;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::events::{Change, Subject};
use crate::http::{Client, encode, repo_path};
use crate::routes::{CommonRoutes, issue_route};
use crate::types::Event;
use crate::wire::{Account, Named, PullRequest, Repository};

/// A CI run that ends longer than this after its start is missed. Hosted jobs get six hours.
const LONGEST_RUN: SignedDuration = SignedDuration::from_hours(24);

#[derive(Deserialize)]
struct IssueEvent {
    id: u64,
    event: String,
    created_at: Timestamp,
    actor: Option<Account>,
    label: Option<Named>,
    assignee: Option<Account>,
    /// Who assigned. `actor` can then be the assignee.
    assigner: Option<Account>,
    review_requester: Option<Account>,
    requested_reviewer: Option<Account>,
    requested_team: Option<Team>,
}

#[derive(Deserialize)]
struct Team {
    slug: String,
}

#[derive(Deserialize)]
struct Activity {
    id: u64,
    after: CommitId,
    #[serde(rename = "ref")]
    name: String,
    timestamp: Timestamp,
    activity_type: String,
    actor: Option<Account>,
}

#[derive(Deserialize)]
struct Runs {
    workflow_runs: Vec<Run>,
}

#[derive(Deserialize)]
struct Run {
    id: u64,
    name: Option<String>,
    display_title: Option<String>,
    run_attempt: Option<u64>,
    conclusion: Option<String>,
    html_url: String,
    head_branch: Option<String>,
    head_sha: CommitId,
    head_repository: Option<Repository>,
    created_at: Timestamp,
    run_started_at: Option<Timestamp>,
    updated_at: Timestamp,
    actor: Option<Account>,
    /// Who asked for this attempt.
    triggering_actor: Option<Account>,
}

pub(super) fn changes(
    client: &Client,
    subject: &Subject<'_>,
    since: Timestamp,
) -> Result<Vec<Change>> {
    let (path, what) = issue_route(subject.repo, subject.issue.issue.number);
    let events: Vec<IssueEvent> = client.get_list(&format!("{path}/events"), &what)?;
    let mut changes: Vec<_> = events.into_iter().filter_map(change).collect();
    if let Some(pull) = &subject.pull {
        changes.extend(synchronizations(client, subject, pull, since)?);
    }
    changes.sort_by_key(|change| change.time);
    Ok(changes)
}

fn change(event: IssueEvent) -> Option<Change> {
    let reviewer = event.requested_reviewer.map(|it| it.login);
    let reviewer = reviewer.or(event.requested_team.map(|team| team.slug));
    let (label, assignee) = (event.label.map(|it| it.name), event.assignee.map(|it| it.login));
    let (action, target) = match event.event.as_str() {
        "closed" => (Action::Closed, None),
        "reopened" => (Action::Reopened, None),
        "labeled" => (Action::Labeled, Some(label?)),
        "unlabeled" => (Action::Unlabeled, Some(label?)),
        "assigned" => (Action::Assigned, Some(assignee?)),
        "unassigned" => (Action::Unassigned, Some(assignee?)),
        "locked" => (Action::Locked, None),
        "unlocked" => (Action::Unlocked, None),
        "milestoned" => (Action::Milestoned, None),
        "demilestoned" => (Action::Demilestoned, None),
        "review_requested" => (Action::ReviewRequested, Some(reviewer?)),
        "review_request_removed" => (Action::ReviewRequestRemoved, Some(reviewer?)),
        "ready_for_review" => (Action::ReadyForReview, None),
        "convert_to_draft" => (Action::ConvertedToDraft, None),
        _ => return None,
    };
    let actor = event.assigner.or(event.review_requester).or(event.actor);
    Some(Change { id: event.id, action, time: event.created_at, actor, target })
}

/// A pull request's own events lack ordinary pushes, so they are read from its branch.
fn synchronizations(
    client: &Client,
    subject: &Subject<'_>,
    pull: &PullRequest,
    since: Timestamp,
) -> Result<Vec<Change>> {
    let Some(repo) = pull.head.repo.as_ref().map(Repository::repo_name) else {
        return Ok(Vec::new());
    };
    let query = format!("&ref={}", encode(&format!("refs/heads/{}", pull.head.name)));
    let pushes = match pushes_since(client, &repo, &query, since) {
        // The token may not see every fork.
        Err(Error::NotFound { .. } | Error::Refused { .. }) if !repo.is_same(subject.repo) => {
            Vec::new()
        }
        listed => listed?,
    };
    let was_open =
        |time| time > subject.issue.created_at && pull.closed_at.is_none_or(|it| time <= it);
    let changes = pushes.into_iter().filter(|push| was_open(push.timestamp)).map(|push| Change {
        id: push.id,
        action: Action::Synchronize,
        time: push.timestamp,
        actor: push.actor,
        target: Some(push.after.0),
    });
    Ok(changes.collect())
}

/// The oldest first.
fn pushes_since(
    client: &Client,
    repo: &RepoName,
    query: &str,
    since: Timestamp,
) -> Result<Vec<Activity>> {
    let path = format!("{}/activity?direction=desc{query}", repo_path(repo));
    let is_old = |it: &Activity| it.timestamp < since;
    let mut all = client.get_by_cursor(&path, &format!("pushes to {repo}"), is_old)?;
    all.retain(|it| !is_old(it) && it.activity_type != "branch_deletion");
    all.reverse();
    Ok(all)
}

pub(super) fn pushes(
    forge: &impl CommonRoutes,
    repo: &RepoName,
    since: Timestamp,
) -> Result<Vec<Event>> {
    let mut events = Vec::new();
    for push in pushes_since(forge.client(), repo, "", since)? {
        let Some(branch) = push.name.strip_prefix("refs/heads/") else { continue };
        let url = forge.client().commit_url(repo, &push.after);
        let mut event = Event::of_commit(repo, branch, push.after, forge.author(push.actor)?);
        (event.data.id, event.data.occurred_at) = (format!("push:{}", push.id), push.timestamp);
        event.data.url = url;
        events.push(event);
    }
    Ok(events)
}

pub(super) fn ci_runs(
    forge: &impl CommonRoutes,
    repo: &RepoName,
    since: Timestamp,
) -> Result<Vec<Event>> {
    // The list is by creation, and any filter would cap it at 1,000.
    let path = format!("{}/actions/runs?exclude_pull_requests=true", repo_path(repo));
    let (what, earliest) = (format!("CI runs in {repo}"), since - LONGEST_RUN);
    let items = |page: Runs| page.workflow_runs;
    let runs =
        forge.client().get_pages_until(&path, &what, items, |it| it.created_at < earliest)?;
    let has_just_ended = |run: &Run| {
        // An old run is also updated when its logs expire.
        let started = run.run_started_at.unwrap_or(run.created_at);
        run.conclusion.is_some() && run.updated_at >= since && started >= earliest
    };
    runs.into_iter().rev().filter(has_just_ended).map(|run| ci_run(forge, repo, run)).collect()
}

fn ci_run(forge: &impl CommonRoutes, repo: &RepoName, run: Run) -> Result<Event> {
    let author = forge.author(run.actor.clone())?;
    let actor = forge.author(run.triggering_actor.or(run.actor))?;
    let branch = run.head_branch.unwrap_or_default();
    let mut event = Event::of_commit(repo, &branch, run.head_sha, actor);
    let data = &mut event.data;
    data.id = format!("workflow_run:{}:{}", run.id, run.run_attempt.unwrap_or(1));
    (data.event, data.action) = (EventKind::WorkflowRun, Some(Action::Completed));
    (data.occurred_at, data.conclusion) = (run.updated_at, run.conclusion);
    (data.title, data.url) = (run.display_title.unwrap_or_default(), run.html_url);
    (data.resource.workflow, data.resource.run_id) = (run.name, Some(run.id));
    data.from_fork = !run.head_repository.is_some_and(|head| head.repo_name().is_same(repo));
    data.author.clone_from(&author.login);
    // Letting CI run a fork's commit does not vouch for running it here.
    event.unreviewed_author = data.from_fork.then_some(author);
    Ok(event)
}
