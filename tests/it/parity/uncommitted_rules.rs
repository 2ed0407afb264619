//! The person's `deny` rules hold in a run whose commit does not have them.

use baton_testkit::{Scene, bash, json};

const SETTINGS: &str = ".claude/settings.json";

fn rules() -> String {
    let deny = ["Bash(touch denied)", "Read(/secret.txt)"];
    json!({ "permissions": { "deny": deny } }).to_string()
}

#[track_caller]
fn assert_rules_hold(scene: &Scene, folder: &str, options: &[&str]) {
    scene.model.script(["touch denied", "cat secret.txt", "touch fine"].map(bash));

    scene.lk(["run", "--on-ask=deny", "-p", "Work."]).args(options).cwd(scene.path(folder)).ok();

    let results = scene.model.last().tool_results();
    let refused: Vec<bool> = results.iter().map(|result| result.is_error).collect();
    assert_eq!(refused, [true, true, false], "{results:?}");
}

#[test]
fn rules_in_an_untracked_file_hold() {
    let scene = Scene::builder().file("shop/secret.txt", "secret").build();
    scene.write("shop/.claude/settings.json", rules());

    assert_rules_hold(&scene, "shop", &[]);
}

#[test]
fn rules_that_are_newer_than_the_runs_commit_hold() {
    let scene = Scene::builder().file("secret.txt", "secret").file(SETTINGS, "{}").build();
    scene.write(SETTINGS, rules());
    assert_rules_hold(&scene, "", &[]);

    scene.git(["commit", "-am", "Add rules"]).ok();
    assert_rules_hold(&scene, "", &["--from", "HEAD~"]);
}
