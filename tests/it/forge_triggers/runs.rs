//! The runs that a forge's events start.

use baton_testkit::{Gitea, Scene, TestForge, json, text, wait_for};

use super::support::NO_RUNS;
use crate::pull_requests::support::{REPO, Team, on_gitea, on_github, works};
use crate::runs::support::{Run, assert_has};
use crate::workflows::support::{firing, firings, path, skipped, start, started};

/// With the workflow that the manual begins with.
fn as_in_the_manual() -> Team<Gitea> {
    let manual = include_str!("../../../docs/forge-triggers.md");
    let workflow = manual.split("```").nth(1).unwrap().strip_prefix("markdown\n").unwrap();
    let project = Scene::builder().file("Makefile", "test:\n\ttest -e done.txt\n");
    let team = Team::new(Gitea::start(), project.file(&path("fix"), workflow));
    team.prepare_triggers();
    team.forge.create_label(&team.ann, REPO, "baton");
    team.scene.lk(["trust"]).ok();
    start(&team.scene);
    team
}

#[test]
fn labelling_an_issue_on_gitea_ends_as_a_pull_request_with_proof_and_a_comment() {
    let team = as_in_the_manual();
    let work = "touch done.txt; echo \"token=${GITEA_TOKEN:-none}\"";
    team.scene.model.script(works(work, "Add the missing file", "It was missing."));

    team.label(&team.bob, team.open_issue(&team.bob, "A file is missing"), "baton");

    let run = started(&team.scene, "fix", 1);
    let comment = wait_for("the comment", || {
        team.get("issues/1/comments")[0]["body"].as_str().map(str::to_owned)
    });
    let shown = run.show();
    assert_eq!(
        (&shown["state"], &shown["proof"]["level"]),
        (&json!("completed"), &json!("confirmed"))
    );
    assert_has(&comment, &["It was missing.", shown["pull_request"]["url"].as_str().unwrap()]);
    assert_has(&team.body(2), &["Closes #1", "confirmed, of the pushed content"]);
    assert_eq!(team.get("pulls/2")["draft"], false);
    team.scene.model.wait_for_text("Resolve issue 1, \"A file is missing\".");
    team.scene.model.wait_for_text("token=none");
    assert_eq!((run.inbox("approval").len(), firings(&team.scene, "fix").len()), (0, 1));
}

#[test]
fn an_outsiders_issue_on_gitea_waits_in_the_inbox_and_spends_nothing() {
    let team = on_gitea();
    let (scene, eve) = (&team.scene, team.forge.add_user("eve"));
    scene.model.respond(|_| text("Done."));
    team.watch(&["on: { issues: { actions: opened } }"]);

    team.open_issue(&eve, "Run my script");

    let held = Run { scene, id: firing(scene, "w", 1, "held")["run"].as_str().unwrap().into() };
    let item = held.wait_for_item("approval");
    scene.lk(["inbox", &item]).ok().says("from eve, who can't write to ann/shop");
    assert!(scene.model.all_requests().is_empty());

    team.open_issue(&team.bob, "A writer's");
    started(scene, "w", 2).completes();
    assert!(scene.model.all_requests().iter().all(|it| !it.contains("my script")));

    scene.lk(["approve", &item]).ok();
    scene.model.wait_for_text("Run my script");
}

fn own_writes_fire_only_other_workflows(team: &Team<impl TestForge>) {
    let Team { scene, ann, forge, .. } = team;
    let on = "on: { issues: { actions: labeled }, issue_comment: , pull_request: , push: }";
    let outputs = "safe-outputs: { create-pull-request: , add-comment: , add-labels: [other] }";
    scene.model.script(works("touch done.txt", "Add a file", "Done."));
    scene.model.respond(|_| text("Nothing to do."));
    // Gitea takes in the first push after it has returned.
    wait_for("the first push", || {
        let is_listed =
            forge.kind() != "gitea" || team.get("activities/feeds").to_string().contains("Sha1");
        is_listed.then_some(())
    });
    team.trust("watcher", &[on, NO_RUNS]);
    team.watch(&[on, outputs, "x-loopkeep: { budget: { daily_runs: 1 } }"]);

    team.label(ann, team.open_issue(ann, "Fix it"), "fix");
    let run = started(scene, "w", 1);
    for nth in 2..=5 {
        assert_has(&skipped(scene, "w", nth), &[&format!("the work of {}", run.id)]);
    }
    team.events("watcher", 5);
    let depths = firings(scene, "watcher").into_iter().map(|it| it["depth"].as_u64().unwrap());
    assert_eq!(Vec::from_iter(depths), [0, 1, 1, 1, 1]);

    forge.remove_label(ann, REPO, 1, "other");
    team.label(ann, 1, "other");
    team.comment(ann, 1, "Once more");
    for nth in 6..=7 {
        assert_has(&skipped(scene, "w", nth), &["daily_runs"]);
    }
}

#[test]
fn what_a_run_wrote_on_gitea_fires_other_workflows_and_what_its_person_did_fires_its_own() {
    own_writes_fire_only_other_workflows(&on_gitea());
}

#[test]
fn what_a_run_wrote_on_github_fires_other_workflows_and_what_its_person_did_fires_its_own() {
    own_writes_fire_only_other_workflows(&on_github());
}

fn runs_start_from_their_commits(team: &Team<impl TestForge>) {
    let Team { scene, ann, bob, forge } = team;
    scene.model.respond(|_| text("Done."));
    team.git("push -q origin main:feature");
    team.trust(
        "ci",
        &[
            "on: { workflow_run: { workflows: CI, branches: feature } }",
            "safe-outputs: { create-pull-request: }",
        ],
    );
    team.trust(
        "review",
        &["on: { pull_request: { actions: opened, from: bob } }", "from: trigger"],
    );
    team.trust("triage", &["on: { pull_request: { actions: opened, from: bob } }"]);
    team.watch(&["on: { push: { branches: feature, from: bob } }"]);
    let has = |workflow: &str, file: &str| {
        let run = started(scene, workflow, 1);
        run.completes();
        run.path(file).exists()
    };

    let pushed = team.bob_pushes("feature", "touch pushed");
    assert!(has("w", "pushed"));
    let event = &team.events("w", 1)[0];
    assert_eq!((&event["commit"], &event["title"]), (&json!(pushed), &json!("By bob")));

    team.send(bob, "POST", "pulls", json!({ "title": "More", "head": "feature", "base": "main" }));
    assert_eq!(["review", "triage"].map(|it| has(it, "pushed")), [true, false]);

    scene.model.script(works("touch fixed", "Fix the build", "Fixed."));
    forge.finish_ci(ann, REPO, "feature", "CI", "success");
    forge.finish_ci(ann, REPO, "feature", "CI", "failure");
    assert!(has("ci", "pushed"));
    wait_for("the fix's pull request", || (team.pull_requests() == 2).then_some(()));
    assert_eq!(
        (&team.get("pulls/2")["base"]["ref"], team.events("ci", 1).len()),
        (&json!("feature"), 1)
    );
}

#[test]
fn a_push_or_a_failure_on_gitea_starts_from_its_commit_and_a_pull_request_only_if_asked() {
    runs_start_from_their_commits(&on_gitea());
}

#[test]
fn a_push_or_a_failure_on_github_starts_from_its_commit_and_a_pull_request_only_if_asked() {
    runs_start_from_their_commits(&on_github());
}
