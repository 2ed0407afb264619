//! Scenarios that run on the real Gitea and on the validated stand-in for GitHub.

use baton_core::forge::{IssueNumber, PullRequestState};
use baton_forge::{Error, FailedCheck, NewPullRequest, ReviewState};
use baton_testkit::{ReviewVerdict, json, wait_until};

use crate::project::{Project, SHOP, connect, new_pull_request, on_both, person, repo, writers};

on_both!(
    an_issue_is_read_with_all_its_comments,
    a_pull_request_goes_from_draft_to_merged,
    a_pull_request_follows_its_branches,
    a_fork_opens_a_pull_request,
    only_writers_can_write,
    submitted_reviews_come_with_their_lines,
    only_a_latest_status_counts,
    a_renamed_repository_is_followed,
    only_labels_that_exist_are_added,
);

fn an_issue_is_read_with_all_its_comments(project: &Project<'_>) {
    let Project { forge, repo, server, .. } = project;
    let (bob, number) = (server.add_user("bob"), project.open_issue());
    let mut said: Vec<String> = (1..=7).map(|count| format!("Comment {count}")).collect();
    said.iter().for_each(|body| project.comment(&bob, number, body));
    said.push("\"Fixed\" in größe\n\n<!-- marker -->".to_owned());
    forge.add_comment(repo, number, &said[7]).unwrap();

    let issue = forge.issue(repo, number).unwrap();
    assert_eq!((issue.title.as_str(), issue.body.as_str()), ("It is broken", ""));
    assert_eq!(issue.url, format!("{}/ann/shop/issues/1", server.url()));
    assert_eq!((issue.author, issue.is_open, issue.is_pull_request), (person("ann"), true, false));
    assert_eq!(project.comment_bodies(number), said);
    assert_eq!(forge.comments(repo, number).unwrap()[0].author, person("bob"));

    assert!(matches!(forge.issue(repo, IssueNumber(9)), Err(Error::NotFound { .. })));
    let error = connect(*server, "expired-secret").issue(repo, number).unwrap_err();
    assert!(matches!(error, Error::BadToken { .. }), "{error}");
}

fn a_pull_request_goes_from_draft_to_merged(project: &Project<'_>) {
    let Project { forge, repo, server, ann, .. } = project;
    let branch = "fix/größe+#1&a=50%";
    let head = project.commit("one\n2\nthree\n");
    project.push(ann, SHOP, branch);
    let new = NewPullRequest { is_draft: true, ..new_pull_request(repo, branch) };
    let draft = forge.create_pull_request(repo, &new).unwrap();
    assert_eq!((draft.title.as_str(), draft.is_draft, &draft.head), ("Fix it", true, &head));
    assert_eq!(
        (draft.base.as_str(), draft.state, &draft.merge_commit),
        ("main", PullRequestState::Open, &None)
    );
    assert!(forge.issue(repo, draft.number).unwrap().is_pull_request);
    let second = forge.create_pull_request(repo, &new).unwrap_err();
    assert!(
        matches!(&second, Error::Refused { message, .. } if message.contains("already exists")),
        "{second}"
    );

    for (title, body, expected) in [
        (Some("Mend it"), None, ("Mend it", "Why")),
        (None, Some("Because"), ("Mend it", "Because")),
    ] {
        forge.edit_pull_request(repo, &draft, title, body).unwrap();
        let edited = forge.pull_request(repo, draft.number).unwrap();
        assert_eq!((edited.title.as_str(), edited.body.as_str()), expected);
        assert!(edited.is_draft);
    }

    project.api(ann, "PATCH", "/pulls/1", json!({ "state": "closed" }));
    for other in ["a", "b", "c"] {
        project.push(ann, SHOP, other);
        forge.create_pull_request(repo, &new_pull_request(repo, other)).unwrap();
    }
    let ready = forge.create_pull_request(repo, &new_pull_request(repo, branch)).unwrap();
    server.merge(ann, SHOP, ready.number.0, "squash");
    let url = server.clone_url(ann, SHOP);
    project.git(&["push", &url, "--delete", branch]);

    let found = forge.pull_requests_from(repo, repo, branch).unwrap();
    let states: Vec<_> = found.iter().map(|pull| (pull.number.0, pull.state)).collect();
    assert_eq!(states, [(1, PullRequestState::Closed), (5, PullRequestState::Merged)]);
    let merged = found[1].merge_commit.as_ref().unwrap();
    assert_eq!(project.git(&["ls-remote", &url, "main"]), format!("{merged}\trefs/heads/main"));
}

fn a_pull_request_follows_its_branches(project: &Project<'_>) {
    let number = project.open_pull_request("fix").number;
    let head = project.commit("one\nbetter\nthree\n");
    project.push(&project.ann, SHOP, "fix");
    project
        .wait_for_pull_request(number, |pull| pull.head == head && pull.is_mergeable == Some(true));

    project.git(&["checkout", "HEAD~2"]);
    project.commit("one\nconflicting\nthree\n");
    project.push(&project.ann, SHOP, "main");
    project.wait_for_pull_request(number, |pull| pull.is_mergeable == Some(false));
}

fn a_fork_opens_a_pull_request(project: &Project<'_>) {
    let (upstream, fork) = (&project.repo, repo("bob/store"));
    let bob = project.server.add_user("bob");
    let forge = connect(project.server, &bob);
    project.open_pull_request("fix");
    project.api(&bob, "POST", "/forks", json!({ "name": "store" }));
    let head = project.commit("one\nbob's\nthree\n");
    project.push(&bob, "bob/store", "fix");

    let (theirs, own) = (forge.repository(upstream).unwrap(), forge.repository(&fork).unwrap());
    assert_eq!(
        (theirs.parent, theirs.can_push, theirs.default_branch.as_str()),
        (None, false, "main")
    );
    assert_eq!((own.parent.as_ref(), own.can_push), (Some(upstream), true));
    assert_eq!(forge.pull_requests_from(upstream, &fork, "fix").unwrap(), []);
    let pull = forge.create_pull_request(upstream, &new_pull_request(&fork, "fix")).unwrap();
    assert_eq!(pull.head, head);
    for (head_repo, number) in [(upstream, 1), (&fork, 2)] {
        let found = forge.pull_requests_from(upstream, head_repo, "fix").unwrap();
        assert_eq!(Vec::from_iter(found.iter().map(|pull| pull.number.0)), [number]);
    }
}

fn only_writers_can_write(project: &Project<'_>) {
    let Project { server, ann, .. } = project;
    let [bob, eve] = ["bob", "eve"].map(|name| server.add_user(name));
    server.add_writer(ann, SHOP, "bob");
    project.comment(&eve, project.open_issue(), "Commenting gives no access");
    for token in [ann, &bob, &eve] {
        let forge = connect(*server, token);
        let logins = ["ann", "bob", "eve", "unknown", "ghost"];
        assert_eq!(writers(&*forge, &project.repo, &logins), ["ann", "bob"]);
        let missing = forge.can_write(&repo("ann/missing"), &person("ann"));
        assert!(matches!(missing, Err(Error::NotFound { .. })), "{missing:?}");
    }
}

fn submitted_reviews_come_with_their_lines(project: &Project<'_>) {
    let Project { forge, repo, server, ann, .. } = project;
    let number = project.open_pull_request("fix").number;
    let [bob, cy, dee, eve] = ["bob", "cy", "dee", "eve"].map(|name| server.add_user(name));
    let review = |token, verdict, body, comments: &[_]| {
        server.review(token, SHOP, 1, verdict, body, comments)
    };
    let lines = [
        ("list.txt", 2, "Rename"),
        ("list.txt", 1, "Keep"),
        ("list.txt", 3, "Sort"),
        ("list.txt", 2, "Also"),
    ];
    review(&bob, ReviewVerdict::RequestChanges, "Not yet", &lines);
    review(&dee, ReviewVerdict::Pending, "Hidden", &[("list.txt", 2, "Hidden")]);
    review(&cy, ReviewVerdict::Comment, "A thought", &[]);
    let on_old_side = match server.kind() {
        "gitea" => json!({ "path": "list.txt", "body": "Why gone?", "old_position": 2 }),
        _ => json!({ "path": "list.txt", "body": "Why gone?", "line": 2, "side": "LEFT" }),
    };
    let removed = json!({ "event": "COMMENT", "body": "Removed", "comments": [on_old_side] });
    project.api(&cy, "POST", "/pulls/1/reviews", removed);
    review(&cy, ReviewVerdict::Approve, "Fine", &[]);
    let mistaken = review(&eve, ReviewVerdict::Approve, "Oops", &[]);
    let dismissal = format!("/pulls/1/reviews/{}/dismissals", mistaken["id"]);
    let method = if server.kind() == "gitea" { "POST" } else { "PUT" };
    project.api(ann, method, &dismissal, json!({ "message": "No" }));
    review(ann, ReviewVerdict::Pending, "Own", &[("list.txt", 2, "Own")]);
    let head = project.commit("one\nthis outdates the comments\nthree\n");
    project.push(ann, SHOP, "fix");
    project.wait_for_pull_request(number, |pull| pull.head == head);

    let reviews = forge.reviews(repo, number).unwrap();
    let summary = reviews.iter().map(|r| (r.author.login.as_str(), r.state, r.body.as_str()));
    let expected = [
        ("bob", ReviewState::ChangesRequested, "Not yet"),
        ("cy", ReviewState::Commented, "A thought"),
        ("cy", ReviewState::Commented, "Removed"),
        ("cy", ReviewState::Approved, "Fine"),
        ("eve", ReviewState::Dismissed, "Oops"),
    ];
    assert_eq!(Vec::from_iter(summary), expected);
    let found = reviews[0]
        .comments
        .iter()
        .map(|c| (c.path.as_str(), c.line.unwrap(), c.comment.body.as_str()));
    assert_eq!(Vec::from_iter(found), lines);
    let (first, old) = (&reviews[0].comments[0], &reviews[2].comments[0]);
    assert!(first.diff_hunk.contains("+fix") && !first.is_on_old_side, "{first:?}");
    assert_eq!((old.line, old.is_on_old_side), (Some(2), true));
    assert_eq!(project.comment_bodies(number), [""; 0]);
}

fn only_a_latest_status_counts(project: &Project<'_>) {
    let Project { forge, repo, ann, .. } = project;
    let commit = project.head();
    assert_eq!(forge.failed_checks(repo, &commit).unwrap(), []);
    let url = "https://ci.example/7";
    for (context, state) in [
        ("unit", "failure"),
        ("fixed", "failure"),
        ("again", "failure"),
        ("lint", "success"),
        ("docs", "success"),
        ("fixed", "success"),
        ("again", "pending"),
        ("lint", "error"),
    ] {
        let status = json!({ "context": context, "state": state, "description": "It says", "target_url": url });
        project.api(ann, "POST", &format!("/statuses/{commit}"), status);
    }
    let failed = |name: &str| FailedCheck {
        name: name.into(),
        summary: "It says".into(),
        url: Some(url.into()),
        job: None,
    };
    assert_eq!(forge.failed_checks(repo, &commit).unwrap(), [failed("unit"), failed("lint")]);
    assert_eq!(forge.log_tail(repo, &failed("unit"), 100), None);
}

fn a_renamed_repository_is_followed(project: &Project<'_>) {
    let (forge, old) = (&project.forge, &project.repo);
    let pull = project.open_pull_request("fix");
    wait_until("the forge to check the pull request", || {
        forge.pull_request(old, pull.number).unwrap().is_mergeable == Some(true)
    });
    project.api(&project.ann, "PATCH", "", json!({ "name": "store" }));

    assert_eq!(forge.repository(old).unwrap().name, repo("ann/store"));
    forge.add_comment(old, pull.number, "Once").unwrap();
    forge.edit_pull_request(old, &pull, None, Some("Moved")).unwrap();
    assert_eq!(project.comment_bodies(pull.number), ["Once"]);
    assert_eq!(forge.pull_requests_from(old, old, "fix").unwrap()[0].body, "Moved");
}

fn only_labels_that_exist_are_added(project: &Project<'_>) {
    let Project { forge, repo, server, ann, .. } = project;
    for name in ["a", "b", "c", "needs review", "7"] {
        server.create_label(ann, SHOP, name);
    }
    let number = project.open_issue();
    let add = |forge: &dyn baton_forge::Forge, names: &[&str]| {
        forge.add_labels(repo, number, &Vec::from_iter(names.iter().map(|name| name.to_string())))
    };
    add(&**forge, &["a"]).unwrap();
    add(&**forge, &["Needs Review", "7", "a"]).unwrap();

    let error = add(&**forge, &["b", "urgent"]).unwrap_err();
    assert!(error.to_string().contains("ann/shop has no label `urgent`"), "{error}");
    let error = add(&*connect(*server, &server.add_user("eve")), &["c"]).unwrap_err();
    assert!(matches!(error, Error::Refused { .. }), "{error}");
    assert_eq!(server.labels(ann, SHOP, number.0), ["7", "a", "needs review"]);
}
