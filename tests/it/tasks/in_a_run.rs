//! Facts made inside a real run, where `memprove` goes through the keeper.

use baton_testkit::{Request, bash, hang, text};

use super::claude::{mcp, no_call_failed};
use super::*;

fn check_facts_in_a_run(scene: &Scene) {
    scene.model.script([
        bash("memprove run -- sh suite.sh"),
        bash("memprove checkpoint create --fact works --evidence last"),
        bash("echo two > api/lib.rs"),
        mcp("pack", baton_testkit::json!({})),
        text("Done."),
    ]);
    scene.lk(["run", "-p", "Go."]).ok();

    no_call_failed(scene);
    let results = scene.model.last().tool_results();
    assert!(results[1].text.contains("[verified]"), "{results:#?}");
    for part in ["[stale]「works」", "changed since r1:「api/lib.rs」", "r1「sh suite.sh」"] {
        assert!(results[3].text.contains(part), "{results:#?}");
    }
}

#[test]
fn a_fact_goes_stale_and_names_the_file_in_a_runs_worktree() {
    check_facts_in_a_run(&project());
}

#[test]
fn a_fact_goes_stale_and_names_the_file_in_a_plain_folder() {
    let scene = files().plain().build();
    check_facts_in_a_run(&scene);
    by(&scene, "b", "pack --task 1").ok().says("changed since r1:「api/lib.rs」");
}

#[test]
fn no_two_runs_share_an_agent_name_and_the_rule_leaves_a_live_one_alone() {
    let scenes = [project(), project()];
    let names = scenes.each_ref().map(|scene| {
        scene.model.script([hang()]);
        scene.lk(["run", "--detach", "-p", "Go on."]).ok();
        scene.model.wait_for_text("Go on.");
        by(scene, "b", "begin --task 1 --takeover").ok().says("Left Session 1 open");
        column(scene, "sessions", &["agent"]).remove(0)
    });
    assert!(names[0] != names[1] && names[0].contains("run_000001"), "{names:?}");
}

#[test]
fn a_run_adds_little_to_each_request_and_keeps_every_tool() {
    let scene = Scene::new();
    scene.model.respond(|_| text("Done."));
    let size = |request: &Request| request.body.to_string().chars().count();
    scene.claude(["-p", "Go.", "--permission-mode=manual"]).ok();
    let bare = size(&scene.model.last());
    scene.model.respond(|_| hang());

    scene.lk(["run", "--detach", "-p", "Go.", "--until", "test -f done.txt"]).ok();

    let request = scene.model.wait_for_text("done.txt");
    let added = size(&request) - bare;
    assert!(added <= 7000, "{added} characters are added to {bare}");
    assert_eq!(request.tools().iter().filter(|tool| tool.name.starts_with("mcp__")).count(), 14);
    assert!(!request.body.to_string().contains("unattended takeover"));
}
