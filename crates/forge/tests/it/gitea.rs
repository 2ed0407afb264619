//! What only Gitea has.

use base64::prelude::{BASE64_STANDARD, Engine};
use baton_core::ids::CommitId;
use baton_testkit::{Gitea, ReviewVerdict, TestForge, Value, json, wait_for};

use crate::project::{Project, SHOP, connect, new_pull_request, person, repo, writers};

#[test]
fn a_team_that_only_reads_has_no_writers() {
    let server = Gitea::start();
    let everybody = ["owner", "dev", "peer", "reader", "hired", "visitor", "stranger"];
    let [owner, dev, _, _, hired, _, stranger] = everybody.map(|name| server.add_user(name));
    let scopes = "read:repository,read:user,read:organization";
    let narrow = server.add_token("dev", scopes);
    let api = |method, path: &str, body| server.api(&owner, method, path, body);
    let add_team = |name: &str, code: &str, members: &[&str]| {
        let units = json!({ "repo.code": code, "repo.pulls": "write" });
        let team = json!({ "name": name, "units_map": units, "includes_all_repositories": true });
        let id = api("POST", "/orgs/acme/teams", team)["id"].clone();
        for member in members {
            api("PUT", &format!("/teams/{id}/members/{member}"), Value::Null);
        }
    };
    api("POST", "/orgs", json!({ "username": "acme" }));
    api("POST", "/orgs/acme/repos", json!({ "name": "shop" }));
    server.add_writer(&owner, "acme/shop", "hired");
    api("PUT", "/repos/acme/shop/collaborators/visitor", json!({ "permission": "read" }));
    add_team("developers", "write", &["dev", "peer"]);
    let seen_by =
        |token: &String| writers(&*connect(&server, token), &repo("acme/shop"), &everybody);

    let all_writers = ["owner", "dev", "peer", "hired"];
    assert_eq!([&owner, &dev, &hired, &stranger].map(seen_by), [all_writers; 4]);
    add_team("readers", "read", &["reader"]);
    assert_eq!([&owner, &dev, &narrow].map(seen_by), [all_writers; 3]);
    assert_eq!(seen_by(&hired), ["owner", "hired"]);
    assert_eq!(seen_by(&stranger), ["owner"]);
}

#[test]
fn a_contributor_needs_only_the_scopes_for_repositories_and_issues() {
    let server = Gitea::start();
    let project = Project::new(&server);
    let (upstream, fork) = (&project.repo, repo("bob/shop"));
    project.api(&server.add_user("bob"), "POST", "/forks", json!({}));
    let token = server.add_token("bob", "write:repository,write:issue");
    let forge = connect(&server, &token);
    project.commit("changed\n");
    project.push(&token, "bob/shop", "fix");

    let pull = forge.create_pull_request(upstream, &new_pull_request(&fork, "fix")).unwrap();
    forge.edit_pull_request(upstream, &pull, None, Some("Edited")).unwrap();
    forge.add_comment(upstream, pull.number, "Hello").unwrap();
    assert_eq!(forge.pull_request(upstream, pull.number).unwrap().body, "Edited");
    assert_eq!(forge.comments(upstream, pull.number).unwrap()[0].author, person("bob"));
    assert_eq!(writers(&*forge, upstream, &["ann", "bob"]), ["ann"]);
}

#[test]
fn a_bot_account_is_told_from_a_person() {
    let server = Gitea::start();
    let project = Project::new(&server);
    let number = project.open_issue();
    for token in [server.add_bot("lint"), server.add_user("bob")] {
        project.comment(&token, number, "Hello");
    }
    let comments = project.forge.comments(&project.repo, number).unwrap();
    let authors = comments.iter().map(|c| (c.author.login.as_str(), c.author.is_bot));
    assert_eq!(Vec::from_iter(authors), [("lint", true), ("bob", false)]);
}

#[test]
fn a_reply_joins_the_review_that_it_answers() {
    let server = Gitea::start();
    let project = Project::new(&server);
    let number = project.open_pull_request("fix").number;
    let [bob, _] = ["bob", "eve"].map(|name| server.add_user(name));
    let review =
        server.review(&bob, SHOP, 1, ReviewVerdict::Comment, "", &[("list.txt", 2, "Why?")]);
    let path = format!("/pulls/1/reviews/{}/comments", review["id"]);
    server.reply("eve", &project.api(&bob, "GET", &path, Value::Null)[0], "Because");

    let reviews = project.forge.reviews(&project.repo, number).unwrap();
    let comments = reviews[0].comments.iter();
    let found =
        comments.map(|c| (c.comment.author.login.as_str(), c.comment.body.as_str(), c.line));
    assert_eq!(Vec::from_iter(found), [("bob", "Why?", Some(2)), ("eve", "Because", Some(2))]);
}

#[test]
fn a_failed_job_comes_with_the_end_of_its_log() {
    let server = Gitea::start();
    let project = Project::new(&server);
    let Project { forge, repo, ann, .. } = &project;
    let job = |label| json!({ "runs-on": label, "steps": [{ "run": "false" }] });
    let workflow =
        json!({ "on": "push", "jobs": { "build": job("elsewhere"), "unit": job("here") } });
    let file = json!({ "content": BASE64_STANDARD.encode(workflow.to_string()) });
    wait_for("the first push", || {
        project.api(ann, "GET", "/branches", Value::Null).get(0).cloned()
    });
    let added = project.api(ann, "POST", "/contents/.gitea/workflows/ci.yml", file);
    let commit: CommitId = serde_json::from_value(added["commit"]["sha"].clone()).unwrap();
    fail_a_job(&server, &project, "the test failed");

    let failed = wait_for("the job's status", || forge.failed_checks(repo, &commit).unwrap().pop());
    assert!(failed.name.contains("unit"), "{failed:?}");
    assert!(failed.url.as_ref().unwrap().starts_with(&format!("{}/{SHOP}/actions/", server.url())));
    assert_eq!(forge.log_tail(repo, &failed, 12).unwrap(), "test failed\n");
}

/// Speaks to Gitea as a runner with the label `here` does.
fn fail_a_job(server: &Gitea, project: &Project<'_>, log: &str) {
    let call = |method: &str, headers: &[(&str, &str)], body: Value| {
        let path = format!("/api/actions/runner.v1.RunnerService/{method}");
        let (status, reply) = server.send("POST", &path, headers, &body);
        assert_eq!(status, 200, "{method}: {reply}");
        serde_json::from_str::<Value>(&reply).unwrap()
    };
    let invitation =
        project.api(&project.ann, "POST", "/actions/runners/registration-token", Value::Null);
    let runner = json!({ "name": "runner", "token": invitation["token"], "labels": ["here"] });
    let runner = &call("Register", &[], runner)["runner"];
    let [uuid, token] = ["uuid", "token"].map(|name| runner[name].as_str().unwrap());
    let headers = [("x-runner-uuid", uuid), ("x-runner-token", token)];
    let task =
        wait_for("a job", || call("FetchTask", &headers, json!({})).pointer("/task/id").cloned());
    let rows = json!([{ "time": "2026-01-01T00:00:00Z", "content": log }]);
    call("UpdateLog", &headers, json!({ "taskId": task, "rows": rows, "noMore": true }));
    call("UpdateTask", &headers, json!({ "state": { "id": task, "result": "RESULT_FAILURE" } }));
}
