//! The person's files stay theirs: bytes, modes and symlinks.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use baton_testkit::{Scene, json};

use super::*;

const THEIRS: &str = r#"{
  "model": "opus",
  "permissions": {
    "allow": ["Bash(make:*)", "mcp__memprove"],
    "deny": []
  },
  "hooks": {
    "SessionStart": [
      { "matcher": "startup", "hooks": [{ "type": "command", "command": "echo caf\u00e9" }] }
    ],
    "SessionEnd": []
  },
  "cleanupPeriodDays": 3.0e1
}
"#;

#[test]
fn every_layout_is_kept_and_comes_back_exactly() {
    let scene = Scene::new();
    let check = |original: &str| {
        scene.write(SETTINGS, original);
        scene.write(MCP, original);
        scene.write(EXCLUDE, "*.log");

        scene.memprove(["hook", "install"]).ok();
        install(&scene);

        let report = scene.memprove(["doctor", "--json"]).json();
        assert!(
            report["checks"].as_array().unwrap().iter().all(|check| check["status"] == "ok"),
            "{report}"
        );
        for installed in [scene.read(SETTINGS), scene.read(MCP)] {
            let mut rest = installed.chars();
            let kept = original
                .chars()
                .filter(|c| !c.is_whitespace())
                .all(|c| rest.any(|other| other == c));
            assert!(kept, "{original:?} became {installed:?}");
            assert!(
                !original.contains('\r') || !installed.replace("\r\n", "").contains('\n'),
                "{installed:?}"
            );
        }
        uninstall(&scene);
        assert_eq!(
            [scene.read(SETTINGS), scene.read(MCP), scene.read(EXCLUDE)],
            [original, original, "*.log"]
        );
    };
    check(THEIRS);
    check(&THEIRS.replace('\n', "\r\n"));
    check(&THEIRS.replace("  ", "\t"));
    check(&THEIRS.replace('\n', ""));
    check(&format!("\u{feff}\n{THEIRS}\n\n"));
    check(r#"{"hooks":{"Stop":[]},"hooks":{},"mcpServers":{}}"#);
    check("{ }");
    check("");
}

#[test]
fn lines_that_the_install_has_no_business_with_are_untouched() {
    let scene = Scene::new();
    scene.write(SETTINGS, THEIRS);

    scene.memprove(["hook", "install"]).ok();

    let installed = scene.read(SETTINGS);
    for line in THEIRS.lines().filter(|line| !line.contains("SessionEnd")) {
        assert!(installed.contains(line), "{line:?} is not in {installed}");
    }
}

#[test]
fn an_uninstall_keeps_what_was_there_before_and_what_came_since() {
    let scene = Scene::new();
    scene.write(SETTINGS, THEIRS);
    scene.memprove(["hook", "install"]).ok();
    let later = |text: &str| text.replace("\"deny\": []", "\"deny\": [\"WebFetch\"]");
    scene.write(SETTINGS, later(&scene.read(SETTINGS)));
    install(&scene);
    let mut servers = load(&scene, MCP);
    servers["mcpServers"]["other"] = json!({ "command": "other" });
    scene.write(MCP, servers.to_string());

    uninstall(&scene);

    assert_eq!(scene.read(SETTINGS), later(THEIRS));
    assert_eq!(scene.read(MCP), r#"{"mcpServers":{"other":{"command":"other"}}}"#);
}

#[test]
fn an_uninstall_works_after_the_project_has_moved() {
    let scene = Scene::new();
    let exclude = scene.read(EXCLUDE);
    scene.write(SETTINGS, "{\n  \"model\": \"opus\"\n}\n");
    install(&scene);
    let moved = scene.root().join("moved");
    fs::rename(scene.project(), &moved).unwrap();

    scene.memprove(["hook", "uninstall"]).cwd(&moved).ok();

    assert_eq!(scene.read(moved.join(SETTINGS)), "{\n  \"model\": \"opus\"\n}\n");
    assert_eq!(scene.read(moved.join(EXCLUDE)), exclude);
    assert!(!moved.join(MCP).exists());
}

#[test]
fn symlinks_and_modes_survive() {
    let scene = Scene::new();
    let (real, not_yet) =
        (scene.home().join("dotfiles/settings.json"), scene.home().join("mcp.json"));
    scene.write(&real, THEIRS);
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(scene.path(".claude")).unwrap();
    symlink("../../home/dotfiles/settings.json", scene.path(SETTINGS)).unwrap();
    symlink(&not_yet, scene.path(MCP)).unwrap();
    let check = || {
        assert!(scene.path(SETTINGS).is_symlink() && scene.path(MCP).is_symlink());
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
    };

    install(&scene);
    check();
    assert!(scene.read(&real).contains("session-start") && not_yet.exists());

    uninstall(&scene);
    check();
    assert!(scene.read(&real) == THEIRS && !not_yet.exists());
}

#[test]
fn a_link_to_a_tracked_file_counts_as_tracked() {
    let scene = Scene::builder().file("config/mcp.json", TEAM_MCP).build();
    symlink("config/mcp.json", scene.path(MCP)).unwrap();

    install(&scene).says("local scope");

    assert_eq!(scene.read("config/mcp.json"), TEAM_MCP);
}

#[test]
fn one_bad_file_is_named_and_no_file_changes() {
    let scene = Scene::new();
    let exclude = scene.read(EXCLUDE);
    let check = |path: &str, content: &[u8], cause: &str| {
        scene.write(path, content);

        scene.memprove(["hook", "install", "--allow-tools"]).run().exits(1).says(path).says(cause);

        assert_eq!(fs::read(scene.path(path)).unwrap(), content);
        fs::remove_file(scene.path(path)).unwrap();
        assert!(!scene.exists(SETTINGS) && !scene.exists(MCP) && scene.read(EXCLUDE) == exclude);
    };
    check(SETTINGS, b"{\n  \"model\": ", "line 2");
    check(SETTINGS, b"{ \"a\": 1, }", "trailing comma");
    check(SETTINGS, b"// mine\n{}", "line 1");
    check(SETTINGS, b"[]", "does not hold an object");
    check(SETTINGS, b"\xff\xfe{\0}\0", "UTF-8");
    check(SETTINGS, br#"{ "hooks": [] }"#, "`hooks` is not an object");
    check(
        SETTINGS,
        br#"{ "permissions": { "allow": "Bash" } }"#,
        "`permissions.allow` is not a list",
    );
    check(MCP, br#"{ "mcpServers": null }"#, "`mcpServers` is not an object");
    check(MCP, br#"{ "mcpServers": { "memprove": { "command": "theirs" } } }"#, "did not write");
}
