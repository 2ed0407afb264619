//! What only GitHub has, and the faults that only its stand-in can make.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use baton_forge::{Error, NewPullRequest, User};
use baton_testkit::{Fault, GitHub, ReviewVerdict, TestForge, json};

use crate::project::{Project, SHOP, connect, new_pull_request, person, repo, writers};

#[test]
#[should_panic = "description was violated"]
fn a_request_outside_the_description_fails_the_test() {
    let server = GitHub::start();
    let mut stream = TcpStream::connect(server.url().trim_start_matches("http://")).unwrap();
    stream
        .write_all(b"GET /api/v3/repos/a/b/pulls?limit=1 HTTP/1.1\r\nuser-agent: a\r\n\r\n")
        .unwrap();
    stream.read_to_end(&mut Vec::new()).unwrap();
}

#[test]
fn an_unchanged_list_costs_only_304s_and_a_new_page_is_still_seen() {
    let server = GitHub::start();
    let project = Project::new(&server);
    let number = project.open_issue();
    server.set_page_size(2);
    server.set_poll_interval(45);
    ["a", "b", "c", "d"].iter().for_each(|body| project.comment(&project.ann, number, body));
    assert_eq!(project.forge.poll_interval(), None);
    project.comment_bodies(number);
    project.comment_bodies(number);

    let before = server.requests().len();
    assert_eq!(project.comment_bodies(number), ["a", "b", "c", "d"]);
    assert_eq!(
        Vec::from_iter(server.requests()[before..].iter().map(|sent| sent.status)),
        [304; 3]
    );
    project.comment(&project.ann, number, "e");
    assert_eq!(project.comment_bodies(number), ["a", "b", "c", "d", "e"]);
    assert_eq!(project.forge.poll_interval(), Some(Duration::from_secs(45)));
}

#[test]
fn a_rate_limit_says_how_long_to_wait() {
    let server = GitHub::start();
    let Project { forge, repo, .. } = &Project::new(&server);
    for (fault, seconds) in [
        (Fault::RateLimit { seconds: 900 }, 840..=900),
        (Fault::RateLimit { seconds: 0 }, 1..=1),
        (Fault::SecondaryRateLimit { retry_after: Some(7) }, 7..=7),
        (Fault::SecondaryRateLimit { retry_after: None }, 60..=60),
    ] {
        server.fail("GET", "/permission", 1, fault);
        let error = forge.can_write(repo, &person("ann")).unwrap_err();
        assert!(
            matches!(error, Error::RateLimited { wait, .. } if seconds.contains(&wait.as_secs())),
            "{error}"
        );
    }
    assert_eq!(server.requests().len(), 4);
    assert!(forge.can_write(repo, &person("ann")).unwrap());
}

#[test]
fn a_failed_write_is_not_repeated_and_writes_are_a_second_apart() {
    let server = GitHub::start();
    let project = Project::new(&server);
    let (number, start) = (project.open_issue(), Instant::now());
    let errors = [Fault::Outage, Fault::BadToken, Fault::DropReply].map(|fault| {
        let body = format!("{fault:?}");
        server.fail("POST", "/comments", 1, fault);
        project.forge.add_comment(&project.repo, number, &body).unwrap_err()
    });

    assert!(start.elapsed() >= Duration::from_secs(2));
    assert!(
        matches!(
            errors,
            [Error::Unavailable { .. }, Error::BadToken { .. }, Error::Unavailable { .. }]
        ),
        "{errors:?}"
    );
    assert_eq!(server.requests().len(), 3);
    assert_eq!(project.comment_bodies(number), ["DropReply"]);
}

#[test]
fn a_write_whose_reply_is_held_has_taken_effect() {
    let server = GitHub::start();
    let project = Project::new(&server);
    let (number, held) = (project.open_issue(), server.hold("POST", "/comments"));
    std::thread::scope(|scope| {
        let writer = scope
            .spawn(|| connect(&server, &project.ann).add_comment(&project.repo, number, "Once"));
        held.wait();
        assert_eq!(project.comment_bodies(number), ["Once"]);
        assert!(!writer.is_finished());
        held.release();
        writer.join().unwrap().unwrap();
    });
}

#[test]
fn a_repository_without_drafts_gets_an_ordinary_pull_request() {
    let server = GitHub::start();
    let project = Project::new(&server);
    server.refuse_drafts();
    project.commit("changed\n");
    project.push(&project.ann, SHOP, "fix");
    let new = NewPullRequest { is_draft: true, ..new_pull_request(&project.repo, "fix") };
    assert!(!project.forge.create_pull_request(&project.repo, &new).unwrap().is_draft);
}

#[test]
fn an_organizations_readers_are_no_writers() {
    let server = GitHub::start();
    let (ann, eve) = (server.add_user("ann"), server.add_user("eve"));
    server.add_organization("acme");
    server.api(&ann, "POST", "/orgs/acme/repos", json!({ "name": "shop" }));
    let roles = ["pull", "triage", "push", "maintain", "admin"];
    for role in roles {
        server.add_user(role);
        let path = format!("/repos/acme/shop/collaborators/{role}");
        server.api(&ann, "PUT", &path, json!({ "permission": role }));
    }
    assert_eq!(writers(&*connect(&server, &ann), &repo("acme/shop"), &roles), roles[2..]);
    assert_eq!(writers(&*connect(&server, &eve), &repo("acme/shop"), &roles), [""; 0]);
}

#[test]
fn replies_bots_and_deleted_users_show_in_reviews() {
    let server = GitHub::start();
    let project = Project::new(&server);
    let number = project.open_pull_request("fix").number;
    let (bob, bot) = (server.add_user("bob"), server.add_user("lint[bot]"));
    server.add_writer(&project.ann, SHOP, "bob");
    server.review(&bot, SHOP, 1, ReviewVerdict::Comment, "", &[("list.txt", 2, "Spelling")]);
    let first = project.api(&bob, "GET", "/pulls/1/comments", json!(null))[0]["id"].clone();
    project.api(
        &bob,
        "POST",
        &format!("/pulls/1/comments/{first}/replies"),
        json!({ "body": "Agreed" }),
    );
    let on_file =
        json!({ "event": "COMMENT", "comments": [{ "path": "list.txt", "body": "Move it" }] });
    project.api(&project.ann, "POST", "/pulls/1/reviews", on_file);
    server.delete_user("bob");

    let reviews = project.forge.reviews(&project.repo, number).unwrap();
    let comments = reviews.iter().flat_map(|review| &review.comments);
    let found = comments.map(|c| (c.comment.author.clone(), c.comment.body.as_str(), c.line));
    let expected = [
        (User { login: "lint[bot]".into(), is_bot: true }, "Spelling", Some(2)),
        (person("ghost"), "Agreed", Some(2)),
        (person("ann"), "Move it", None),
    ];
    assert_eq!(Vec::from_iter(found), expected);
    assert!(!project.forge.can_write(&project.repo, &reviews[1].author).unwrap());
}

#[test]
fn a_failed_job_comes_with_the_end_of_its_log() {
    let server = GitHub::start();
    let project = Project::new(&server);
    let Project { forge, repo, .. } = &project;
    let commit = project.head();
    server.set_page_size(2);
    let log = "passed\n".repeat(100_000) + "größe failed";
    for (name, conclusion, log) in [
        ("unit", "failure", log.as_str()),
        ("fixed", "failure", ""),
        ("slow", "timed_out", ""),
        ("stopped", "cancelled", ""),
        ("fixed", "success", ""),
    ] {
        server.add_job(SHOP, &commit.0, name, conclusion, log);
    }
    let run = json!({
        "name": "scan", "head_sha": commit, "status": "completed", "conclusion": "failure",
        "output": { "title": "1 finding", "summary": "In list.txt" },
    });
    project.api(&server.add_user("scanner[bot]"), "POST", "/check-runs", run);

    let failed = forge.failed_checks(repo, &commit).unwrap();
    let found = failed
        .iter()
        .map(|check| (check.name.as_str(), check.summary.as_str(), check.job.is_some()));
    let expected = [
        ("unit", "", true),
        ("slow", "It timed out.", true),
        ("scan", "1 finding\nIn list.txt", false),
    ];
    assert_eq!(Vec::from_iter(found), expected);
    // The limit falls inside the `ö`.
    assert_eq!(forge.log_tail(repo, &failed[0], 11).unwrap(), "ße failed");
    let download = server.requests().pop().unwrap();
    assert!(
        download.target.starts_with("/logs/") && download.authorization.is_none(),
        "{download:?}"
    );
}
