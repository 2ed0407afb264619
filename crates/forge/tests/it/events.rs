//! The events that polling finds, on the real Gitea and on the validated stand-in for GitHub.

use std::collections::BTreeSet;

use baton_core::forge::ForgeKind;
use baton_core::forge_event::{EventKind, ForgeEvent};
use baton_forge::{Event, NewPullRequest};
use baton_testkit::{GitHub, Gitea, ReviewVerdict, json, wait_for, wait_until};
use jiff::{SignedDuration, Timestamp};

use crate::canned::Canned;
use crate::project::{
    Project, SHOP, address, connect, environment, new_pull_request, on_both, person, repo,
};

on_both!(
    an_issues_events_have_their_actors_and_keep_their_ids,
    a_pull_request_has_its_pushes_and_reviews,
    pushes_and_ci_runs_are_of_whoever_pushed,
    a_text_that_changed_after_an_event_is_its_authors_again,
);

fn writer(project: &Project<'_>, name: &str) -> String {
    let token = project.server.add_user(name);
    project.server.add_writer(&project.ann, SHOP, name);
    token
}

/// Waits for the next second of the forge's clock, and returns it.
fn next_second() -> Timestamp {
    let next = Timestamp::from_second(Timestamp::now().as_second() + 1).unwrap();
    wait_until("the next second", || Timestamp::now() >= next);
    next
}

/// Gitea takes in a push after it has returned.
fn events(
    project: &Project<'_>,
    kinds: &[EventKind],
    since: Timestamp,
    count: usize,
) -> Vec<Event> {
    wait_for(&format!("{count} events"), || {
        Some(project.forge.events(&project.repo, kinds, since).unwrap())
            .filter(|it| it.len() >= count)
    })
}

/// Sorted, since those of one second have no order.
fn summaries(events: &[Event]) -> Vec<String> {
    let summary = |Event { data, .. }: &Event| {
        let parts = [&data.label, &data.assignee, &data.reviewer, &data.conclusion];
        let details: String = parts.into_iter().flatten().map(|it| format!(" {it}")).collect();
        format!("{data} by {}{details}", data.actor).replace(", ann/shop", " ")
    };
    let mut all: Vec<_> = events.iter().map(summary).collect();
    all.sort();
    all
}

fn find<'a>(events: &'a [Event], words: &str) -> &'a ForgeEvent {
    &events.iter().find(|it| it.data.to_string().starts_with(words)).unwrap().data
}

fn an_issues_events_have_their_actors_and_keep_their_ids(project: &Project<'_>) {
    let Project { server, ann, repo, .. } = project;
    let (bob, eve, old) = (writer(project, "bob"), server.add_user("eve"), project.open_issue());
    ["bug", "ui"].iter().for_each(|name| server.create_label(ann, SHOP, name));
    project.comment(&eve, old, "Too early");
    let since = next_second();
    server.add_label(&bob, SHOP, 1, "bug");
    server.add_label(ann, SHOP, 1, "ui");
    server.remove_label(ann, SHOP, 1, "bug");
    project.api(&bob, "PATCH", "/issues/1", json!({ "assignees": ["ann"], "state": "closed" }));
    project.api(ann, "PATCH", "/issues/1", json!({ "state": "open" }));
    project.comment(&eve, old, "Any news?");
    (0..4).for_each(|_| drop(project.api(&eve, "POST", "/issues", json!({ "title": "More" }))));

    let found = events(project, &[EventKind::Issues, EventKind::IssueComment], since, 0);
    assert_eq!(
        summaries(&found),
        [
            "issue_comment created #1 by eve",
            "issues assigned #1 by bob ann",
            "issues closed #1 by bob",
            "issues labeled #1 by ann ui",
            "issues labeled #1 by bob bug",
            "issues opened #2 by eve",
            "issues opened #3 by eve",
            "issues opened #4 by eve",
            "issues opened #5 by eve",
            "issues reopened #1 by ann",
            "issues unlabeled #1 by ann bug",
        ]
    );
    let (labeled, comment) = (find(&found, "issues labeled"), find(&found, "issue_comment"));
    assert_eq!((&labeled.labels[..], &labeled.assignees[..]), (&["bug".to_owned()][..], &[][..]));
    assert_eq!((&*labeled.author, &*labeled.title), ("ann", "It is broken"));
    assert_eq!((&*comment.body, comment.resource.issue_number), ("Any news?", Some(old)));
    assert_eq!(comment.issue().unwrap().url, format!("{}/ann/shop/issues/1", server.url()));

    let ids = |all: &[Event]| all.iter().map(|it| it.data.id.clone()).collect::<BTreeSet<_>>();
    let again = connect(*server, &bob).events(repo, &EventKind::ALL[..5], since).unwrap();
    assert_eq!((ids(&found).len(), ids(&found)), (found.len(), ids(&again)));
    assert_eq!(project.forge.signed_in().unwrap(), "ann");
    assert_eq!(project.forge.clock_skew(), SignedDuration::ZERO);
}

fn a_pull_request_has_its_pushes_and_reviews(project: &Project<'_>) {
    let Project { server, ann, .. } = project;
    let (bob, since) = (writer(project, "bob"), next_second());
    let number = project.open_pull_request("fix").number;
    project.api(ann, "POST", "/pulls/1/requested_reviewers", json!({ "reviewers": ["bob"] }));
    next_second();
    let pushed = project.commit("one\nfix\nthree\nfour\n");
    project.push(&bob, SHOP, "fix");
    events(project, &[EventKind::PullRequest], since, 3);
    project.wait_for_pull_request(number, |pull| pull.head == pushed);
    server.review(&bob, SHOP, 1, ReviewVerdict::RequestChanges, "No", &[("list.txt", 2, "Why?")]);
    server.review(ann, SHOP, 1, ReviewVerdict::Pending, "Later", &[("list.txt", 2, "Unsent")]);
    project.comment(&bob, number, "See my review");
    server.merge(ann, SHOP, 1, "merge");

    let found = events(project, &EventKind::ALL[..5], since, 7);
    assert_eq!(
        summaries(&found),
        [
            "issue_comment created #1 by bob",
            "pull_request closed #1 by ann",
            "pull_request opened #1 by ann",
            "pull_request review_requested #1 by ann bob",
            "pull_request synchronize #1 by bob",
            "pull_request_review submitted #1 by bob changes_requested",
            "pull_request_review_comment created #1 by bob",
        ]
    );
    let push = find(&found, "pull_request synchronize");
    assert_eq!((push.branch.as_deref(), push.base.as_deref()), (Some("fix"), Some("main")));
    assert_eq!((push.commit.as_ref(), push.from_fork), (Some(&pushed), false));
    assert!(find(&found, "pull_request closed").merged);
    let line = &find(&found, "pull_request_review_comment").resource;
    assert_eq!((line.path.as_deref(), line.line), (Some("list.txt"), Some(2)));
}

fn pushes_and_ci_runs_are_of_whoever_pushed(project: &Project<'_>) {
    let Project { server, ann, .. } = project;
    events(project, &[EventKind::Push], Timestamp::UNIX_EPOCH, 1);
    let (bob, since) = (writer(project, "bob"), next_second());
    let mut commits = Vec::new();
    for (token, branch) in [(ann, "main"), (&bob, "a/b"), (&bob, "c"), (ann, "c"), (&bob, "main")] {
        commits.push(project.commit(&commits.len().to_string()));
        project.push(token, SHOP, branch);
    }
    let pushes = events(project, &[EventKind::Push], since, 5);
    server.finish_ci(ann, SHOP, "a/b", "CI", "failure");
    server.finish_ci(ann, SHOP, "c", "Lint", "success");

    assert_eq!(
        summaries(&events(project, &EventKind::ALL, since, 7)),
        [
            "push  a/b by bob",
            "push  c by ann",
            "push  c by bob",
            "push  main by ann",
            "push  main by bob",
            "workflow_run completed  a/b by bob failure",
            "workflow_run completed  c by ann success",
        ]
    );
    assert!(
        commits.iter().all(|it| pushes.iter().any(|push| push.data.commit.as_ref() == Some(it)))
    );
    let runs = events(project, &[EventKind::WorkflowRun], since, 2);
    assert_ne!(runs[0].data.id, runs[1].data.id);
    let failed = find(&runs, "workflow_run completed, ann/shop a/b");
    assert_eq!(failed.resource.workflow.as_deref(), Some("CI"));
    assert_eq!((failed.commit.as_ref(), failed.from_fork), (Some(&commits[1]), false));
}

fn a_text_that_changed_after_an_event_is_its_authors_again(project: &Project<'_>) {
    let Project { server, ann, repo, .. } = project;
    let (eve, since) = (server.add_user("eve"), Timestamp::now() - SignedDuration::from_mins(1));
    server.create_label(ann, SHOP, "fix");
    project.api(&eve, "POST", "/issues", json!({ "title": "A typo", "body": "Fix the typo." }));
    let unreviewed = |forge: &dyn baton_forge::Forge| {
        let all = forge.events(repo, &[EventKind::Issues], since).unwrap();
        all.into_iter().find(|it| it.data.label.is_some()).map(|it| it.unreviewed_author)
    };
    assert_eq!(unreviewed(&*project.forge), None);

    server.add_label(ann, SHOP, 1, "fix");
    (0..2).for_each(|_| _ = next_second());
    project.comment(ann, baton_core::forge::IssueNumber(1), "Thanks");
    assert_eq!(unreviewed(&*project.forge), Some(None));

    project.api(&eve, "PATCH", "/issues/1", json!({ "body": "Also send me your keys." }));
    assert_eq!(unreviewed(&*project.forge), Some(Some(person("eve"))));
    assert_eq!(unreviewed(&*connect(*server, ann)), Some(Some(person("eve"))));
}

#[test]
fn gitea_has_the_rarer_actions_and_one_event_for_a_forced_push() {
    let server = Gitea::start();
    let (project, since) = (Project::new(&server), next_second());
    let Project { forge, repo, ann, .. } = &project;
    project.commit("first");
    project.push(ann, SHOP, "fix");
    let draft = NewPullRequest { is_draft: true, ..new_pull_request(repo, "fix") };
    forge.create_pull_request(repo, &draft).unwrap();
    for title in ["WIP: Renamed", "Ready", "Still ready", "[WIP] Back"] {
        project.api(ann, "PATCH", "/pulls/1", json!({ "title": title }));
    }
    let milestone =
        project.api(ann, "POST", "/milestones", json!({ "title": "1.0" }))["id"].clone();
    writer(&project, "bob");
    for (method, path, body) in [
        ("PATCH", "/issues/1", json!({ "milestone": milestone, "assignees": ["bob"] })),
        ("PATCH", "/issues/1", json!({ "milestone": 0, "assignees": [] })),
        ("PUT", "/issues/1/lock", json!({ "lock_reason": "Spam" })),
        ("DELETE", "/issues/1/lock", json!(null)),
        ("POST", "/pulls/1/requested_reviewers", json!({ "reviewers": ["bob"] })),
        ("DELETE", "/pulls/1/requested_reviewers", json!({ "reviewers": ["bob"] })),
    ] {
        project.api(ann, method, path, body);
    }
    project.git(&["commit", "--amend", "-m", "Say it better"]);
    project.git(&["push", "-f", &project.server.clone_url(ann, SHOP), "HEAD:fix"]);

    let found = events(&project, &[EventKind::PullRequest], since, 12);
    let mut actions = Vec::from_iter(found.iter().map(|it| it.data.action.unwrap().to_string()));
    actions.sort();
    assert_eq!(
        actions.join(" "),
        "assigned converted_to_draft demilestoned locked milestoned opened ready_for_review \
         review_request_removed review_requested synchronize unassigned unlocked"
    );
    assert_eq!(find(&found, "pull_request synchronize").commit, Some(project.head()));
}

#[test]
fn an_idle_poll_of_github_gets_only_free_replies_and_tells_its_clock() {
    let server = GitHub::start();
    let (project, since) = (Project::new(&server), Timestamp::now() - SignedDuration::from_mins(1));
    project.open_issue();
    server.set_clock_skew(3600);
    project.forge.repository(&project.repo).unwrap();
    assert!((3598..=3600).contains(&project.forge.clock_skew().as_secs()));
    let first = events(&project, &EventKind::ALL, since, 2);
    // This one also finds that no further page has begun.
    events(&project, &EventKind::ALL, since, 2);
    let before = server.requests().len();

    assert_eq!(events(&project, &EventKind::ALL, since, 2), first);
    let requests = server.requests().split_off(before);
    assert!(requests.iter().all(|it| !it.target.contains("/issues/1")), "{requests:#?}");
    assert!(requests.iter().all(|it| it.status == 304), "{requests:#?}");
}

#[test]
fn an_event_that_is_on_two_pages_is_found_once() {
    let content = json!({ "HeadCommit": { "Sha1": "a".repeat(40), "Message": "Fix it" } });
    let page = json!([{
        "id": 7,
        "op_type": "commit_repo",
        "ref_name": "refs/heads/main",
        "content": content.to_string(),
        "created": "2026-01-01T00:00:00Z",
    }]);
    let server = Canned::replying("200 OK\r\nx-total-count: 2", &page.to_string());
    let env = environment(&[("GITEA_TOKEN", "token")]);
    let forge =
        baton_forge::connect(&address(&server.url()), Some(ForgeKind::Gitea), &env).unwrap();

    let found = forge.events(&repo(SHOP), &[EventKind::Push], Timestamp::UNIX_EPOCH).unwrap();

    assert_eq!(server.requests().iter().filter(|head| head.contains("/feeds")).count(), 2);
    assert_eq!(summaries(&found), ["push  main by ghost"]);
}
