//! A run that is held in the inbox before anything is spent.

use baton_testkit::{Scene, bash, json, text, wait_until};

use super::support::{Run, assert_has};
use crate::landing::support::git;
use crate::workflows::support::{file, path};

/// Fires a workflow that asks to be confirmed. `extras` go into its `x-loopkeep`.
pub fn held<'a>(scene: &'a Scene, mode: &str, extras: &str, prompt: &str) -> Run<'a> {
    let front =
        format!("x-loopkeep: {{ execution_mode: {{ mode: {mode}, launch: confirm }}, {extras} }}");
    scene.write(path("job"), file(&front, prompt));
    scene.lk(["trust"]).ok();
    let id = scene.lk(["trigger", "fire", "job"]).stdin("{}").ok().stdout;
    Run { scene, id: id.trim().into() }
}

#[test]
fn it_spends_nothing_and_no_command_starts_it_before_or_after_a_denial() {
    let scene = Scene::builder().both_engines().build();
    scene.configure("inbox: { announce: 'cat >> announced' }\nsetup: touch $HOME/set-up");

    let run = held(&scene, "headless", "until: touch $HOME/checked", "Fix the issue.");

    run.leaves_no_process();
    let (seq, home) = (run.wait_for_item("approval"), scene.home());
    wait_until("the notice", || scene.exists(home.join("announced")));
    assert_eq!([run.field("state"), run.field("queued_for")], ["queued", "approval"]);
    scene.lk(["inbox", &seq]).ok().says("unless you approve").says("Fix the issue.");
    scene.lk(["report"]).ok().says("Needs your decision");
    run.lk("clean").ok().says("no worktree");
    let assert_nothing_starts = || {
        for verb in ["resume", "take-over", "update", "check", "pr", "land"] {
            run.lk(verb).run().exits(1).says("has not started");
        }
        run.lk("switch").args(["--engine", "codex"]).run().exits(1).says("has not started");
        run.lk("resume").args(["-p", "Go."]).run().exits(1);
    };
    assert_nothing_starts();
    scene.lk(["deny", &seq, "--reason", "Spam"]).ok();
    run.lk("wait").run().exits(1).says("aborted: the person denied it: Spam");
    assert_nothing_starts();
    assert!(scene.model.all_requests().is_empty());
    assert!(!scene.exists(home.join("set-up")) && !scene.exists(home.join("checked")));
    assert_eq!(git(&scene, "branch"), "* main");
    assert_eq!(scene.memprove(["task", "list", "--json"]).json(), json!([]));
}

#[test]
fn once_approved_it_starts_from_the_branch_as_it_is_and_leaves_a_new_branch_of_its_name_alone() {
    let scene = Scene::new();
    let run = held(&scene, "headless", "branch_template: fix", "Fix the issue.");
    scene.commit("Move on");
    git(&scene, "branch fix");
    scene.model.script([bash("touch new"), text("Done.")]);

    scene.lk(["approve", &run.wait_for_item("approval"), "--steer", "Only the docs."]).ok();

    run.completes();
    assert_has(&scene.model.requests()[0].text(), &["Fix the issue.", "Only the docs."]);
    let head = git(&scene, "rev-parse HEAD");
    assert_eq!([run.field("base"), git(&scene, "rev-parse fix")], [&*head; 2]);
    assert_eq!((run.field("branch"), run.subjects().len()), ("fix-run_000001".into(), 1));
}

#[test]
fn one_that_cannot_start_fails_with_a_note_and_a_resume_opens_its_pane() {
    let scene = Scene::new();
    let run = held(&scene, "attended", "", "Look.");
    scene.configure("budget: 5");
    scene.model.script([text("Over to you.")]);

    scene.lk(["approve", &run.wait_for_item("approval")]).run().exits(1);

    assert_eq!(run.field("state"), "failed");
    assert_has(&run.notes(), &["did not start", "budget needs keys"]);
    scene.configure("");
    run.lk("resume").ok();
    run.pane().wait_for("Over to you.");
}

#[test]
fn it_keeps_no_other_run_out_of_a_plain_folder() {
    let scene = Scene::builder().plain().build();
    let run = held(&scene, "headless", "", "Tidy up.");

    Run::start(&scene, "Go.").completes();

    assert_eq!(run.field("state"), "queued");
}
