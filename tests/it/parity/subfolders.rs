//! A run that is started in one package of a monorepo.

use baton_testkit::{Scene, bash, json};

use super::comparison::Comparison;
use crate::runs::support::{Run, assert_has};

const SHOP: &str = "pkgs/shop";

fn monorepo() -> Scene {
    let denying = |rule: &str| json!({ "permissions": { "deny": [rule] } }).to_string();
    let scene = Scene::builder()
        .file(".gitignore", "settings.local.json\n")
        .file("CLAUDE.md", "MARK-top")
        .file("pkgs/shop/CLAUDE.md", "MARK-shop")
        .file("pkgs/shop/.claude/settings.json", &denying("Bash(touch denied)"))
        .build();
    scene.write("pkgs/shop/.claude/settings.local.json", denying("Bash(touch mine)"));
    scene
}

#[track_caller]
fn assert_began_in_shop(run: &Run<'_>) {
    let result = run.scene.model.last().last_tool_result();
    assert_eq!(result.text, run.path(SHOP).to_str().unwrap());
}

#[test]
fn every_engine_of_the_run_begins_in_the_same_folder_of_the_worktree() {
    let scene = monorepo();
    let script = ["pwd", "touch denied", "touch mine", "touch ../fine"].map(bash);

    let sent = Comparison { folder: SHOP, ..Comparison::of(&scene, script) }.assert_same();

    assert_eq!(sent.results[0].text, "TOP/pkgs/shop");
    assert_eq!(sent.succeeded(), [true, false, false, true]);
    assert_has(&sent.text, &["MARK-top", "MARK-shop"]);
    let run = sent.run;

    // Resumed from the top, and then with its conversation gone.
    for prompt in ["Again.", "Once more."] {
        scene.model.script([bash("pwd")]);
        run.lk("resume").args(["-p", prompt]).ok();
        run.completes();
        assert_began_in_shop(&run);
        if prompt == "Again." {
            std::fs::remove_dir_all(scene.home().join(".claude/projects")).unwrap();
        }
    }

    scene.model.script([bash("pwd")]);
    run.take_over().type_line("Where are we?");
    scene.model.wait_for("the folder", |sent| {
        sent.contains("Where are we?") && sent.tool_results().len() == 2
    });
    assert_began_in_shop(&run);
}

#[test]
fn the_check_runs_at_the_top_and_both_the_person_and_the_agent_are_told() {
    let scene = monorepo();
    scene.model.script([bash("touch made")]);

    let started = scene.lk(["run", "-p", "Work.", "--until", "test -e pkgs/shop/made"]);
    started.cwd(scene.path(SHOP)).ok().says("the check runs at the top").says("cd pkgs/shop &&");

    assert_has(&scene.model.last().system(), &["the top of the worktree"]);
}

#[test]
fn an_adopted_conversation_goes_on_in_the_folder_that_it_was_in() {
    let scene = monorepo();
    scene.claude(["-p", "--name", "shop", "Look around."]).cwd(scene.path(SHOP)).ok();
    scene.model.script([bash("pwd")]);

    scene.lk(["adopt", "shop"]).ok();

    assert_began_in_shop(&Run { scene: &scene, id: "1".into() });
}

#[test]
fn an_ignored_folder_is_made() {
    let scene = Scene::builder().file(".gitignore", "pkgs/\n").build();
    scene.write("pkgs/shop/CLAUDE.md", "MARK-shop");

    let sent = Comparison { folder: SHOP, ..Comparison::of(&scene, [bash("pwd")]) }.assert_same();

    assert_has(&sent.text, &["MARK-shop"]);
}

#[test]
fn an_uncommitted_folder_gives_way_to_the_one_above_it() {
    let scene = monorepo();
    scene.write("pkgs/shop/new/file", "");
    scene.model.script([bash("pwd")]);

    let started = scene.lk(["run", "-p", "Work."]).cwd(scene.path("pkgs/shop/new"));
    started.ok().says("has no pkgs/shop/new, so the agent begins in pkgs/shop");

    assert_began_in_shop(&Run { scene: &scene, id: "1".into() });
}
