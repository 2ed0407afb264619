//! Merging the moved base into a run.

use baton_testkit::{Scene, bash, text};

use super::support::{Run, assert_has, scene_with_policy};

#[test]
fn three_parallel_runs_that_touch_one_file_land_one_after_another() {
    let scene = Scene::builder().file("list.txt", "start\n").build();
    scene.git(["config", "user.name", "Tester"]).ok();
    scene.git(["config", "user.email", "tester@example.com"]).ok();
    let runs = ["apple", "banana", "cherry"].map(|fruit| {
        let resolve = bash("sed -i '/^[<=>]/d' list.txt");
        scene.model.script_for(
            fruit,
            [bash(format!("echo {fruit} >> list.txt")), text("Added."), resolve],
        );
        let check = format!("grep -q {fruit} list.txt");
        Run::start_with(&scene, &format!("Add {fruit}."), &["--until", &check])
    });
    runs.iter().for_each(Run::completes);

    runs[0].lk("land").ok();
    for run in &runs[1..] {
        run.lk("land").run().exits(1).says("lk update");
        run.lk("update").ok().says("1 file in conflict").says("its check passed");
        assert_has(&scene.model.last().text(), &["had main", "conflicts in:\n- list.txt"]);
        run.lk("land").ok();
    }

    assert_eq!(scene.read("list.txt"), "start\ncherry\nbanana\napple\n");
}

#[test]
fn a_clean_merge_is_checked_again_and_the_agent_wakes_only_if_that_fails() {
    let scene = Scene::new();
    scene.model.script([bash("echo x > done.txt")]);
    let run = Run::start_with(&scene, "Go.", &["--until", "test -e done.txt && ! test -e poison"]);
    run.completes();
    let turns = scene.model.requests().len();
    run.lk("update").ok().says("has all of main already");
    scene.write("other.txt", "1\n");
    scene.commit("Move on");

    run.lk("update").ok().says("Merged main").says("its check passed");

    assert_eq!(scene.model.requests().len(), turns);
    assert!(!run.lk("diff").ok().stdout.contains("other.txt") && run.path("other.txt").exists());
    scene.write("poison", "1\n");
    scene.commit("Break it");
    scene.model.script([bash("rm poison")]);
    run.lk("update").ok();
    assert_has(&scene.model.last().text(), &["The work is not done", "merged into your branch"]);
}

#[test]
fn a_live_run_goes_on_after_an_update_and_never_completes_with_conflicts_left() {
    let scene = Scene::new();
    let run = Run::busy(&scene, "Go.");
    scene.write("unfinished.txt", "theirs\n");
    scene.commit("Collide");

    run.lk("update").run().exits(1).says("conflicts are left in unfinished.txt");

    assert!(run.sleeps().is_empty());
    scene.model.script([bash("echo both > unfinished.txt")]);
    run.lk("resume").ok();
    run.completes();
    assert_eq!(run.git(&["show", "HEAD:unfinished.txt"]), "both");
    scene.git(["merge-base", "--is-ancestor", "main", &run.field("branch")]).ok();
}

#[test]
fn an_update_that_is_refused_for_a_broken_policy_leaves_the_agent_its_rules() {
    let scene =
        scene_with_policy("rules: [{ id: no-touch, match: { command: touch }, level: deny }]\n");
    let (denied, hold) = bash("touch forbidden").held();
    scene.model.script([denied]);
    let run = Run::start(&scene, "Go.");
    hold.wait_until_reached();
    scene.write(".loopkeep/policy.yaml", "rules: [\n");
    scene.commit("Break the policy");

    run.lk("update").run().exits(1).says("policy.yaml");

    hold.release();
    run.completes();
    assert_has(&scene.model.last().last_tool_result().text, &["no-touch"]);
    assert!(!run.path("forbidden").exists());
}
