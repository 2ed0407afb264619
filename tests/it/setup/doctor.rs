//! `memprove doctor` names each fault, with a fix.

use baton_testkit::{Cmd, Scene, Value, json};

use super::*;

fn installed() -> Scene {
    let scene = Scene::new();
    install(&scene);
    scene
}

fn doctor(scene: &Scene) -> Cmd {
    scene.memprove(["doctor", "--json"])
}

/// The checks that are not `ok` are exactly `expected`, each as its name and status, and say `text`.
#[track_caller]
fn check(doctor: Cmd, expected: &[&str], text: &str) {
    let failed = expected.iter().any(|check| check.ends_with("fail"));
    let report = doctor.run().exits(failed.into()).json();
    let mut faults = report["checks"].as_array().unwrap().clone();
    faults.retain(|check| check["status"] != "ok");
    let label = |check: &Value| format!("{} {}", check["name"], check["status"]).replace('"', "");
    assert_eq!(faults.iter().map(label).collect::<Vec<_>>(), expected, "{report:#}");
    assert!(faults.iter().all(|check| check["fix"].is_string()), "{report:#}");
    assert!(json!(faults).to_string().contains(text), "{report:#}");
    assert_eq!(report["ok"], !failed);
}

#[test]
fn init_prints_a_line_for_each_check() {
    let scene = Scene::new();

    let printed = scene.memprove(["init", "--allow-tools"]).ok().stdout;

    let names: Vec<_> = printed
        .lines()
        .filter_map(|line| line.strip_prefix("ok ")?.split_whitespace().next())
        .collect();
    assert_eq!(
        names.join(" "),
        "project path claude ledger settings git hooks server permissions sandbox"
    );
}

#[test]
fn a_project_without_the_install_fails_and_nothing_is_created() {
    let scene = Scene::new();

    check(doctor(&scene), &["hooks fail", "server fail", "permissions warn"], "hook install");

    scene.memprove(["doctor"]).run().says("fix: run `memprove hook install`");
    assert!(!scene.state().exists());
}

#[test]
fn programs_that_are_off_the_path_are_warnings() {
    let scene = installed();
    let without = |name| doctor(&scene).env("PATH", scene.path_without(&[name]));

    check(without("memprove"), &["path warn"], "not on PATH");
    check(without("claude"), &["claude warn"], "not on PATH");
}

#[test]
fn a_moved_binary_is_noticed() {
    let scene = Scene::new();
    let old = copy_of_memprove(&scene, "old");
    scene.command(&old).args(["hook", "install", "--allow-tools"]).ok();
    check(doctor(&scene), &["hooks warn", "server warn", "permissions warn"], "another memprove");

    std::fs::remove_file(&old).unwrap();
    check(doctor(&scene), &["hooks fail", "server fail", "permissions warn"], "has moved");

    scene.memprove(["hook", "install"]).ok();
    check(doctor(&scene), &[], "");
}

#[test]
fn settings_that_undo_the_install_are_noticed() {
    let scene = installed();
    let with = |settings: Value, expected: &[&str], text: &str| {
        scene.write(scene.home().join(".claude/settings.json"), settings.to_string());
        check(doctor(&scene), expected, text);
    };
    with(json!({ "disableAllHooks": true }), &["hooks fail"], "disableAllHooks");
    with(json!({ "env": { "CLAUDE_CODE_SIMPLE": "1" } }), &["hooks fail"], "CLAUDE_CODE_SIMPLE");
    with(json!({ "disabledMcpjsonServers": ["memprove"] }), &["server fail"], "rejects");
    with(json!({ "permissions": { "deny": ["Bash(memprove:*)"] } }), &["permissions warn"], "deny");
    with(json!({ "permissions": { "deny": ["Bash(mem:*)"] } }), &[], "");
    with(json!([]), &["settings fail"], "malformed");

    scene.write(".claude/settings.json", r#"{ "disableAllHooks": false }"#);
    with(json!({ "disableAllHooks": true }), &[], "");
}

#[test]
fn a_sandbox_must_let_the_ledger_be_written() {
    let scene = installed();
    let with = |mut sandbox: Value, expected: &[&str], text: &str| {
        sandbox["enabled"] = true.into();
        scene.write(".claude/settings.json", json!({ "sandbox": sandbox }).to_string());
        check(doctor(&scene), expected, text);
    };
    let allow = |path: &str| json!({ "filesystem": { "allowWrite": [path] } });
    let state = scene.state().display().to_string();
    with(json!({}), &["sandbox fail"], &state);
    with(allow(&state), &[], "");
    with(allow(&format!("/{state}")), &[], "");
    with(allow("~/.local/state"), &[], "");
    with(allow("~/.local/sta"), &["sandbox fail"], "allowWrite");
    with(
        json!({ "filesystem": { "allowWrite": [state], "denyWrite": ["~/.local"] } }),
        &["sandbox fail"],
        "denyWrite",
    );
    with(json!({ "excludedCommands": ["memprove *"] }), &[], "");
    with(json!({ "excludedCommands": ["memprove"] }), &["sandbox fail"], "allowWrite");
}

#[test]
fn local_settings_that_git_can_see_are_noticed() {
    let scene = installed();

    scene.write(EXCLUDE, "");
    check(doctor(&scene), &["git warn"], "does not ignore");

    scene.git(["add", SETTINGS]).ok();
    check(doctor(&scene), &["git fail"], "git rm --cached");
}

#[test]
fn a_linked_worktree_gets_the_server_by_an_install_there() {
    let scene = installed();
    scene.git(["worktree", "add", "../linked"]).ok();
    check(doctor(&scene).cwd("../linked"), &["server fail"], "linked worktree");

    scene.memprove(["hook", "install"]).cwd("../linked").ok();

    check(doctor(&scene).cwd("../linked"), &[], "");
    check(doctor(&scene), &[], "");
}

#[test]
fn a_ledger_that_does_not_open_fails_except_inside_a_run() {
    let scene = installed();
    scene.write(
        scene.state().join("ledger.db"),
        "This is no database, though it has the name of one.",
    );

    check(doctor(&scene), &["ledger fail"], "ledger.db");
    check(doctor(&scene).env("BATON_AGENT_SOCKET", "agent.sock"), &[], "");
}
