//! `lk doctor`

use baton_testkit::{Engine, Scene, Value};

use super::support::assert_has;

fn check(report: &Value, name: &str) -> String {
    let found = report["checks"].as_array().unwrap().iter().find(|check| check["name"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {report:#}")).to_string()
}

#[test]
fn each_fault_is_named_with_its_fix() {
    let scene = Scene::new();
    let healthy = scene.lk(["doctor", "--json"]).json();
    assert_has(&check(&healthy, "floor"), &["kernel", "\"ok\""]);

    ["claude", "bwrap", "tmux"].into_iter().for_each(|program| scene.unlink(program));
    scene.write(".loopkeep/config.yaml", "budget: { time: 5 }\n");
    let report = scene.lk(["doctor", "--json"]).run().exits(1).json();

    assert_has(&check(&report, "claude"), &["\"fail\"", "npm install"]);
    assert_has(&check(&report, "config"), &["\"fail\"", "config.yaml"]);
    assert_has(&check(&report, "floor"), &["\"warn\"", "gate", "bubblewrap"]);
    assert_has(&check(&report, "panes"), &["this terminal"]);
}

#[test]
fn a_missing_login_and_an_old_git_are_noticed() {
    let scene = Scene::builder().env("ANTHROPIC_API_KEY", "").build();
    let git = baton_testkit::tools::system("git");
    let report_with_git = |version: &str| {
        let says = format!("case $* in *--version) exec echo git version {version};; esac");
        let script = format!("#!/bin/sh\n{says}\nexec '{}' \"$@\"\n", git.display());
        scene.write_executable(scene.bin().join("git"), &script);
        scene.lk(["doctor", "--json"]).run()
    };

    let report = report_with_git("2.30.2").exits(1).json();
    assert_has(&check(&report, "login"), &["\"fail\"", "claude auth login"]);
    assert_has(&check(&report, "git"), &["\"fail\"", "2.30.2", "2.34"]);

    let login = r#"{ "claudeAiOauth": { "accessToken": "dummy" } }"#;
    scene.write(scene.home().join(".claude/.credentials.json"), login);
    report_with_git("2.34.1").ok();
}

#[test]
fn a_codex_with_no_login_is_noticed() {
    let scene = Scene::builder().engine(Engine::Codex).build();
    let login = || check(&scene.lk(["doctor", "--json"]).json(), "codex-login");
    assert_has(&login(), &["\"ok\"", "provider scripted"]);

    scene.write(scene.codex_config(), "");
    assert_has(&login(), &["\"warn\"", "codex login"]);

    scene.write(scene.home().join(".codex/auth.json"), "");
    assert_has(&login(), &["\"warn\"", "auth.json is damaged"]);

    scene.command("codex").args(["login", "--with-api-key"]).stdin("dummy\n").ok();
    assert_has(&login(), &["\"ok\"", "auth.json"]);
}

#[test]
fn managed_settings_are_named_where_they_matter() {
    let scene = Scene::new();
    for (settings, expected) in [
        (r#"{ "cleanupPeriodDays": 30 }"#, ["\"ok\"", "remote-settings.json"]),
        (r#"{ "allowManagedHooksOnly": true }"#, ["\"warn\"", "attended runs are refused"]),
        (r#"{ "allowedMcpServers": [] }"#, ["\"warn\"", "allowedMcpServers"]),
        (r#"{ "disableSideloadFlags": true }"#, ["\"fail\"", "disableSideloadFlags"]),
    ] {
        scene.write(scene.home().join(".claude/remote-settings.json"), settings);
        assert_has(&check(&scene.lk(["doctor", "--json"]).run().json(), "managed"), &expected);
    }
}

#[test]
fn a_client_that_npm_left_unfinished_gets_the_command_that_finishes_it() {
    let scene = Scene::new();
    scene.write_executable(scene.bin().join("claude"), "exit 1\n");

    let report = scene.lk(["doctor", "--json"]).run().exits(1).json();

    assert_has(&check(&report, "claude"), &["--allow-scripts=@anthropic-ai/claude-code"]);
}
