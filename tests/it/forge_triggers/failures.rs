//! A forge that is down, slow or refuses the token.

use std::time::{Duration, Instant};

use baton_testkit::{Fault, GitHub, Scene, TestForge, wait_until};

use super::support::{NO_RUNS, ON_LABEL};
use crate::pull_requests::support::{Team, on_github};
use crate::runs::support::{assert_has, assert_lacks};
use crate::workflows::support::{ON_COMMIT, commit, file, path, start, stop};

#[test]
fn no_event_is_lost_while_github_is_down_or_lacks_a_token_and_the_person_is_told() {
    let team = on_github();
    let Team { scene, forge, bob, .. } = &team;
    team.prepare_triggers();
    team.trust("w", &[ON_LABEL, NO_RUNS]);
    scene.lk(["daemon", "start"]).env_remove("GH_ENTERPRISE_TOKEN").ok();
    team.label(bob, team.open_issue(bob, "Without a token"), "fix");
    team.wait_for_problem("there is no token");
    scene.lk(["workflows"]).ok().says("set GH_ENTERPRISE_TOKEN");
    stop(scene);

    forge.fail("*", "", usize::MAX, Fault::BadToken);
    start(scene);
    team.wait_for_problem("does not accept the token");
    team.label(bob, team.open_issue(bob, "In an outage"), "fix");
    stop(scene);
    forge.clear_faults();
    forge.fail("GET", "/permission", usize::MAX, Fault::Outage);
    start(scene);
    team.wait_for_problem("HTTP 502");
    assert_eq!(team.events("w", 0).len(), 0);

    forge.clear_faults();
    assert_eq!(team.fired_up_to_a_new_issue(), [1, 2, 3]);
    assert_lacks(&team.explained(), &["poll failed"]);
}

#[test]
fn a_missing_github_repository_holds_up_no_other() {
    let team = on_github();
    team.watch(&["on: { issues: { repos: [ann/gone, ann/shop], actions: labeled } }", NO_RUNS]);

    assert_eq!(team.fired_up_to_a_new_issue(), [1]);
    assert_has(&team.explained(), &["has no repository ann/gone"]);
}

#[test]
fn a_hung_github_holds_up_no_other_trigger_no_other_forge_and_no_stop() {
    let team = on_github();
    let (scene, hung) = (&team.scene, GitHub::start());
    let held = hung.hold("GET", "/user");
    let other = scene.root().join("other");
    scene.write(other.join(path("w")), file(ON_LABEL, "Look."));
    let setup = format!("git init -q; git remote add origin {}/ann/shop.git; lk trust", hung.url());
    scene.sh(&setup).cwd(&other).ok();
    team.trust("local", &[ON_COMMIT, NO_RUNS]);
    team.watch(&[ON_LABEL, NO_RUNS]);
    held.wait();

    commit(scene, "Local");
    team.events("local", 1);
    assert_eq!(team.fired_up_to_a_new_issue(), [1]);
    stop(scene);
    assert_eq!(hung.requests().len(), 1);
}

#[test]
fn githubs_rate_limit_and_poll_interval_are_kept_to_also_after_a_reload() {
    let team = on_github();
    let polls = || team.forge.requests().iter().filter(|it| it.target.ends_with("/shop")).count();
    team.forge.fail("GET", "/shop", 1, Fault::SecondaryRateLimit { retry_after: Some(4) });
    let began = Instant::now();
    team.watch(&[ON_LABEL, NO_RUNS]);
    wait_until("the first poll", || polls() > 0);
    team.forge.set_poll_interval(3);
    team.trust("another", &[ON_LABEL, NO_RUNS]);

    wait_until("two more polls", || polls() > 2);
    assert!(began.elapsed() >= Duration::from_secs(7));
}

#[test]
fn a_trigger_that_gitea_or_the_project_cant_fire_is_said_without_a_daemon() {
    let workflow = file("on: { workflow_run: { conclusions: cancelled } }", "Look.");
    let scene = Scene::builder().file(&path("w"), &workflow).build();
    scene.lk(["workflows"]).ok().says("no git remote on GitHub or Gitea");

    scene.git(["remote", "add", "origin", "http://127.0.0.1:9/ann/shop.git"]).ok();
    scene.configure("forge: { kind: gitea }");
    scene.lk(["trigger", "explain", "w"]).ok().says("never fires for `cancelled`");
}
