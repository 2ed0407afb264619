//! `lk pr` by hand.

use baton_testkit::{GitHub, Gitea, Scene, TestForge, bash, json, text, wait_until};

use super::support::{BRANCH, REPO, Team, on_gitea, on_github, token_variable, works};
use crate::landing::support::{checkout_state, finished, hook};
use crate::runs::support::{Run, assert_has, assert_lacks};

const TEMPLATE: &str = "## Summary\r\n\r\n## Checklist\r\n- [ ] Docs\r\n";

fn rounds_by_hand_until_the_merge(forge: impl TestForge) {
    let team =
        Team::new(forge, Scene::builder().file(".github/PULL_REQUEST_TEMPLATE.md", TEMPLATE));
    let scene = &team.scene;
    scene.write("private.txt", "not for this\n");
    scene.commit("Something unrelated");
    let run = team.completed("echo three >> list.txt", &[]);

    let opened = run.lk("pr").ok().says("Left out: 1 commit").says("but not of the pushed content");

    let found = team.get("pulls/1");
    assert_eq!(
        (opened.stdout.trim(), &found["title"]),
        (found["html_url"].as_str().unwrap(), &json!("Add the third line"))
    );
    assert_eq!(team.pushed("log --format=%s:%an origin/main..@"), "Add the third line:Person");
    assert_eq!(team.pushed("diff --name-only origin/main @"), "done.txt\nlist.txt");
    let body = team.body(1);
    assert!(body.starts_with("## Summary") && body.ends_with("## Checklist\n- [ ] Docs"), "{body}");
    assert_has(
        &body,
        &["> It was missing.", "has not been checked", "1 unrelated commit", "An agent (claude)"],
    );
    run.lk("pr").ok().says("Nothing new");
    assert_eq!(team.body(1), body);

    let edited = body
        .replace("- [ ]", "- [x]")
        .replace("> It was missing.", "> It was missing.\nSee the wiki.");
    team.send(&team.ann, "PATCH", "pulls/1", json!({ "body": edited, "title": "A better title" }));
    let bobs = team.bob_pushes(BRANCH, "echo hello > bob.txt");
    scene.model.script(works("echo four >> list.txt", "Add the fourth line", "That too."));
    run.lk("resume").args(["-p", "One more."]).ok();
    run.completes();
    run.lk("pr").ok().says("Merged what others pushed").says("Pushed");

    assert_eq!(team.pushed("rev-parse @^"), bobs);
    assert_eq!(
        team.pushed("log --format=%s origin/main..@"),
        "Add the fourth line\nBy bob\nAdd the third line"
    );
    assert_eq!(team.pushed("diff --name-only origin/main @"), "bob.txt\ndone.txt\nlist.txt");
    assert!(run.path("bob.txt").exists() && run.path("private.txt").exists());
    assert_has(
        &team.body(1),
        &["- [x] Docs", "See the wiki.", "> That too.", "Others, who pushed"],
    );
    assert_eq!(
        (team.pull_requests(), &team.get("pulls/1")["title"]),
        (1, &json!("A better title"))
    );

    wait_until("the forge to see the push", || {
        team.get("pulls/1")["head"]["sha"] == team.pushed("rev-parse @")
    });
    team.forge.merge(&team.bob, REPO, 1, "squash");
    run.lk("pr").ok().says("is merged").says("has landed");
    let shown = run.show();
    assert_eq!(
        (&shown["landed"], &shown["pull_request"]["state"]),
        (&json!(team.pushed("rev-parse origin/main")), &json!("merged"))
    );

    scene.model.script(works("sed -i s/four/4/ list.txt", "Write it as a digit", "Shorter."));
    run.lk("resume").args(["-p", "Use a digit."]).ok();
    run.completes();
    run.lk("pr").ok().says("Opened pull request #2");
    assert_lacks(&team.body(2), &["It was missing."]);
    assert_eq!(
        team.pushed("diff --name-only origin/main origin/baton/write-it-as-a-digit"),
        "list.txt"
    );
}

#[test]
fn a_gitea_pull_request_gets_one_commit_a_round_and_keeps_what_others_put_there() {
    rounds_by_hand_until_the_merge(Gitea::start());
}

#[test]
fn a_github_pull_request_gets_one_commit_a_round_and_keeps_what_others_put_there() {
    rounds_by_hand_until_the_merge(GitHub::start());
}

fn from_a_fork(team: Team<impl TestForge>) {
    let eve = team.forge.add_user("eve");
    team.send(&eve, "POST", "forks", json!({}));
    let (fork, main) = (team.forge.clone_url(&eve, "eve/shop"), team.forge.clone_url(&eve, REPO));
    let pr = |run: &Run<'_>| run.lk("pr").env(token_variable(&team.forge), &eve).ok();
    team.bob_pushes("main", "touch newer");

    team.git(&format!("remote set-url origin {fork}"));
    pr(&team.completed("", &[]));
    team.git(&format!("remote set-url origin {main}"));
    team.git(&format!("remote add mine {fork}"));
    pr(&team.completed("touch more", &[]));

    for (number, branch) in [(1, BRANCH.to_owned()), (2, format!("{BRANCH}-2"))] {
        let head = &team.get(&format!("pulls/{number}"))["head"];
        assert_eq!(
            (&head["repo"]["full_name"], &head["ref"]),
            (&json!("eve/shop"), &json!(branch))
        );
        team.git("fetch -q --all");
        assert_eq!(
            team.git(&format!("rev-parse mine/{branch}^")),
            team.git("rev-parse origin/main")
        );
        assert_has(&team.body(number), &["the base has moved", "but not of the pushed content"]);
    }
}

#[test]
fn a_gitea_pull_request_comes_from_a_fork_whichever_remote_that_is() {
    from_a_fork(on_gitea());
}

#[test]
fn a_github_pull_request_comes_from_a_fork_whichever_remote_that_is() {
    from_a_fork(on_github());
}

#[test]
fn nothing_unfit_is_pushed_to_github_and_each_refusal_names_the_way_out() {
    let team = on_github();
    let scene = &team.scene;
    finished(scene, "Look.", "true").lk("pr").run().exits(1).says("has changed nothing");
    let busy = Run::busy(scene, "Go on and on.");
    busy.lk("pr").run().exits(1).says("is running");
    busy.lk("abort").ok();

    let run = team.completed("echo three >> list.txt", &[]);
    run.lk("pr").args(["--branch", "main"]).run().exits(1).says("not this pull request's");
    run.lk("pr").args(["--base", "nope"]).run().exits(1).says("has no branch nope");
    run.lk("pr").env_remove("GH_ENTERPRISE_TOKEN").run().exits(1).says("no token");
    hook(scene, "pre-push", "echo 'not on Fridays'; exit 1");
    run.lk("pr").run().exits(1).says("not on Fridays");
    hook(scene, "pre-push", "");
    team.bob_pushes("main", "echo drei >> list.txt");
    run.lk("pr").run().exits(1).says(&format!("lk update {} --onto origin/main", run.id));

    scene.write("mine.txt", "a\n");
    scene.commit("Not pushed");
    finished(scene, "Build on it.", "echo b >> mine.txt")
        .lk("pr")
        .run()
        .exits(1)
        .says("builds on 1 commit of yours");
    scene.write(".env", "API_KEY=sk-live-8f3a1c9d2b7e4f60a5d1\n");
    scene.model.script([bash("echo \"KEY = '$(cut -d= -f2 .env)'\" > settings.py"), text("Done.")]);
    let leaky = Run::start_with(scene, "Configure it.", &["--dirty"]);
    leaky.completes();
    leaky.lk("pr").run().exits(1).says("credential").says("settings.py");
    finished(scene, "Note it down.", "echo $GH_ENTERPRISE_TOKEN > memo.py")
        .lk("pr")
        .run()
        .exits(1)
        .says("credential");
    assert_eq!(
        (team.pull_requests(), team.git("ls-remote --heads origin").lines().count()),
        (0, 1)
    );

    scene.model.script([bash("sed -i '/^[<=>]/d' list.txt"), text("Resolved.")]);
    run.lk("update").args(["--onto", "origin/main"]).ok();
    let before = checkout_state(scene).replace(&team.git("for-each-ref refs/remotes"), "");
    run.lk("pr")
        .args(["--draft", "--title", "Count to three", "--branch", "count"])
        .ok()
        .says("confirmed, of the pushed content");
    assert_eq!(checkout_state(scene).replace(&team.git("for-each-ref refs/remotes"), ""), before);
    let found = team.get("pulls/1");
    assert_eq!(
        json!([found["draft"], found["title"], found["head"]["ref"]]),
        json!([true, "Count to three", "count"])
    );
    assert_lacks(&team.body(1), &["not been checked"]);

    team.send(&team.ann, "PATCH", "pulls/1", json!({ "state": "closed" }));
    run.lk("pr").run().exits(1).says("is closed").says("--branch");
    run.lk("pr").args(["--branch", "again"]).ok().says("Opened pull request #2");
}
