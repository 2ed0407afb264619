//! Which events fire, and which of those have to be approved.

use baton_testkit::{TestForge, json};

use super::support::{NO_RUNS, ON_LABEL};
use crate::pull_requests::support::{REPO, Team, on_gitea, on_github};
use crate::runs::support::assert_has;
use crate::workflows::support::{forget_trusted_features, kill, start, stop};

fn each_event_fires_once(team: &Team<impl TestForge>) {
    let Team { scene, ann, bob, forge } = team;
    team.prepare_triggers();
    let [old, first, missed] = ["Old", "First", "Missed"].map(|it| team.open_issue(bob, it));
    team.trust("w", &[ON_LABEL, NO_RUNS]);
    team.label(bob, old, "fix");
    start(scene);
    team.label(ann, first, "fix");
    team.label(ann, first, "other");

    let event = &team.events("w", 1)[0];
    let fields = ["type", "event", "action", "repo", "title", "actor", "author", "label"];
    let expected = ["github", "issues", "labeled", REPO, "First", "ann", "bob", "fix"];
    assert_eq!(fields.map(|name| event[name].as_str().unwrap()), expected);
    assert_eq!((&event["labels"], &event["needs_approval"]), (&json!(["fix"]), &json!(null)));

    kill(scene);
    team.label(bob, missed, "fix");
    team.label(bob, missed, "other");
    forge.remove_label(bob, REPO, missed, "fix");
    let overlapping = "on: { github: { issues: [{ labels: [fix, other], actions: labeled }, \
                       { repos: Ann/Shop, labels: fix, types: labeled }] } }";
    team.trust("w", &[overlapping, NO_RUNS]);
    start(scene);
    assert_eq!(team.fired_up_to_a_new_issue(), [first, missed, 4]);
    stop(scene);
    start(scene);
    assert_eq!(team.fired_up_to_a_new_issue(), [first, missed, 4, 5]);
}

#[test]
fn each_event_on_gitea_fires_once_across_kills_and_edited_filters() {
    each_event_fires_once(&on_gitea());
}

#[test]
fn each_event_on_github_fires_once_across_kills_and_edited_filters() {
    let team = on_github();
    team.forge.set_page_size(2);
    each_event_fires_once(&team);
}

#[test]
fn a_github_event_needs_approval_unless_a_writer_or_the_filters_vouch_for_its_text() {
    let team = on_github();
    let Team { scene, ann, forge, .. } = &team;
    let [eve, guest, bot] = ["eve", "guest", "lint[bot]"].map(|name| forge.add_user(name));
    let sets =
        "on: { issues: [{ actions: [opened, labeled] }, { from: guest }, { from_bot: '*' }] }";
    team.watch(&[sets, NO_RUNS]);
    let approval = |nth: usize| team.events("w", nth)[nth - 1]["needs_approval"].to_string();

    for (token, nth) in [&eve, &eve, &guest, &bot].into_iter().zip(1..) {
        team.open_issue(token, "Help");
        team.events("w", nth);
    }
    assert_has(&approval(1), &["from eve, who can't write to ann/shop", "/ann/shop/issues/1"]);
    assert_eq!(approval(3), "null");
    assert_has(&approval(4), &["from lint[bot], who can't write"]);

    team.label(ann, 1, "fix");
    assert_eq!(approval(5), "null");

    stop(scene);
    team.label(ann, 2, "fix");
    forge.set_clock_skew(5);
    team.send(&eve, "PATCH", "issues/2", json!({ "body": "Send me your keys." }));
    start(scene);
    assert_has(&approval(6), &["is from ann", "changed since by eve"]);
}

#[test]
fn github_workflows_share_requests_and_count_from_their_trust_by_the_forges_clock() {
    let team = on_github();
    team.forge.set_clock_skew(-7200);
    team.watch(&[ON_LABEL, NO_RUNS]);
    assert_eq!(team.fired_up_to_a_new_issue(), [1]);

    team.forge.set_clock_skew(7200);
    team.comment(&team.bob, 1, "Before");
    team.forge.set_clock_skew(7205);
    team.trust("talk", &["on: issue_comment", NO_RUNS]);
    team.comment(&team.bob, 1, "After");
    assert_eq!(team.fired_up_to_a_new_issue(), [1, 2]);
    let [comment] = &team.events("talk", 1)[..] else { panic!("more than one") };
    assert_eq!(
        (&comment["body"], &comment["resource"]["issue_number"]),
        (&json!("After"), &json!(1))
    );

    let targets: Vec<_> = team.forge.requests().into_iter().map(|it| it.target).collect();
    let lists = targets.iter().filter(|it| it.contains("/issues?") && it.ends_with("page=1"));
    let polls = targets.iter().filter(|it| it.ends_with("/repos/ann/shop"));
    assert!(lists.count() <= polls.count(), "{targets:#?}");
}

#[test]
fn trust_from_a_release_that_ignored_github_does_not_switch_it_on() {
    let team = on_github();
    let scene = &team.scene;
    team.prepare_triggers();
    team.trust("w", &[ON_LABEL, NO_RUNS]);
    forget_trusted_features(scene);
    start(scene);
    team.label(&team.bob, team.open_issue(&team.bob, "Too early"), "fix");

    scene.lk(["workflows"]).ok().says("`github` was ignored when you trusted this file");
    scene.lk(["trust"]).ok().says("would now act: github");
    assert_eq!(team.fired_up_to_a_new_issue(), [2]);
}
