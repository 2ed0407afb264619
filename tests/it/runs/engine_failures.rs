//! A run that can't work says why.

use baton_testkit::{Scene, error, write};

use super::support::{Run, assert_has};

#[track_caller]
fn check(scene: &Scene, command: baton_testkit::Cmd, cause: &[&str]) {
    let ran = command.run().exits(1);
    assert_eq!(ran.stdout, "run_000001\n");
    assert_has(&ran.stderr, cause);
    let run = Run { scene, id: "run_000001".into() };
    assert_eq!(run.field("state"), "failed");
    assert_has(&run.field("reason"), cause);
    run.leaves_no_process();
}

#[test]
fn a_missing_client_fails_the_run_and_it_resumes_once_installed() {
    let scene = Scene::new();
    scene.unlink("claude");

    check(&scene, scene.lk(["run", "-p", "Begin here."]), &["no `claude` on PATH", "npm install"]);

    scene.link("claude", baton_testkit::tools::claude());
    scene.lk(["resume", "1"]).ok();
    scene.lk(["wait", "1"]).ok();
    assert_has(&scene.model.last().text(), &["Begin here."]);
}

#[test]
fn an_old_client_fails_the_run() {
    let scene = Scene::new();
    // Only ever asked for its version.
    let old = scene.root().join("old-claude");
    scene.write_executable(&old, "#!/bin/sh\necho '2.1.99 (Claude Code)'\n");
    scene.link("claude", old);

    check(&scene, scene.lk(["run", "-p", "Go."]), &["2.1.99 is too old", "claude update"]);
}

#[test]
fn no_login_fails_the_run() {
    let scene = Scene::new();

    check(
        &scene,
        scene.lk(["run", "-p", "Go."]).env_remove("ANTHROPIC_API_KEY"),
        &["not logged in"],
    );
}

#[test]
fn a_refused_key_fails_the_run_without_minutes_of_retries() {
    let scene = Scene::new();
    scene.model.respond(|_| error(401, "invalid x-api-key"));

    check(&scene, scene.lk(["run", "-p", "Go."]), &["not logged in", "refused"]);
}

#[test]
fn an_api_error_that_the_client_labels_a_success_fails_the_run_and_keeps_its_work() {
    let scene = Scene::new();
    scene.model.script([write("a.txt", "a\n")]);
    scene.model.respond(|_| error(400, "Your credit balance is too low."));

    check(&scene, scene.lk(["run", "-p", "Go."]), &["API error", "alance is too low"]);

    assert_eq!(scene.git(["show", "loopkeep/run_000001:a.txt"]).ok().stdout, "a\n");
}
