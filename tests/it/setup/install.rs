//! What an install writes, and where.

use baton_testkit::{Scene, json};

use super::*;

#[test]
fn an_install_is_invisible_to_git_and_allows_nothing_unasked() {
    let scene = Scene::new();

    scene.memprove(["hook", "install"]).ok().says(SETTINGS).says(MCP);

    let settings = load(&scene, SETTINGS);
    let hook = |event: &str| &settings["hooks"][event][0]["hooks"][0];
    assert_eq!(hook("SessionStart")["command"], format!("{} hook session-start", program()));
    assert_eq!(hook("SessionEnd")["timeout"], 10);
    assert_eq!(settings["permissions"], json!(null));
    assert_eq!(scene.git(["status", "--porcelain"]).ok().stdout, "");
}

#[test]
fn allow_tools_writes_the_rules_that_print_config_prints_and_says_what_they_mean() {
    let scene = Scene::new();

    install(&scene).says("Bash(memprove run:*) lets the agent run any command");

    let printed = scene.memprove(["mcp", "print-config"]).json();
    assert_eq!(printed["permissions"]["allow"], the_three_rules());
    assert_eq!(load(&scene, SETTINGS)["permissions"]["allow"], the_three_rules());
    assert_eq!(load(&scene, MCP)["mcpServers"], printed["mcpServers"]);
}

#[test]
fn a_second_install_touches_no_file() {
    let scene = Scene::new();
    let inodes = || scene.command("ls").args(["-i", SETTINGS, MCP, EXCLUDE]).ok().stdout;
    install(&scene);
    let first = inodes();

    install(&scene).says("nothing changed");
    scene.memprove(["hook", "install"]).ok().says("nothing changed");

    assert_eq!(inodes(), first);
}

#[test]
fn an_install_from_a_subfolder_lands_at_the_top() {
    let scene = Scene::builder().file("src/lib.rs", "").build();

    scene.memprove(["hook", "install"]).cwd("src").ok();

    assert!(scene.exists(SETTINGS) && !scene.exists("src/.claude"));
}

#[test]
fn a_plain_folder_is_left_as_it_was_found() {
    let scene = Scene::builder().plain().build();
    scene.memprove(["init"]).ok().says("a plain folder");
    install(&scene);

    uninstall(&scene);

    assert_eq!(scene.command("ls").arg("-A").ok().stdout, "README.md\n");
    uninstall(&scene).says("nothing changed");
}

#[test]
fn a_tracked_mcp_json_is_left_alone_for_the_local_scope() {
    let scene = Scene::builder().file(MCP, TEAM_MCP).build();
    let config = scene.home().join(".claude.json");
    let before = scene.read(&config);

    install(&scene).says("local scope");

    let project = &load(&scene, &config)["projects"][scene.project().to_str().unwrap()];
    assert_eq!(project["mcpServers"]["memprove"]["command"], program());
    assert_eq!(scene.git(["status", "--porcelain"]).ok().stdout, "");
    let copies = scene.command("grep").args(["-r", "customApiKey"]).arg(scene.state()).run();
    copies.exits(1);
    uninstall(&scene);
    assert_eq!(scene.read(&config), before);
}

#[test]
fn the_local_scope_follows_the_clients_config_folder() {
    let scene = Scene::builder().file(MCP, TEAM_MCP).build();
    let in_folder =
        |command: baton_testkit::Cmd| command.env("CLAUDE_CONFIG_DIR", scene.root().join("config"));

    in_folder(scene.memprove(["hook", "install"])).ok();

    in_folder(scene.claude(["mcp", "get", "memprove"])).ok().says("Local config");
}

#[test]
fn an_uninstall_leaves_the_teams_own_entry() {
    let scene = Scene::new();
    let entry = scene.memprove(["mcp", "print-config"]).ok().stdout;
    scene.write(MCP, &entry);
    scene.commit("Share the server");

    install(&scene);
    uninstall(&scene);

    assert_eq!(scene.read(MCP), entry);
}

#[test]
fn tracked_local_settings_are_refused() {
    let scene = Scene::builder().file(SETTINGS, "{}").build();

    scene.memprove(["hook", "install"]).run().exits(1).says("git rm --cached");

    assert_eq!(scene.git(["status", "--porcelain", "--ignored"]).ok().stdout, "");
}

#[test]
fn an_install_after_a_move_repoints_the_hooks_the_server_and_the_rule() {
    let scene = Scene::new();
    let old = copy_of_memprove(&scene, "it's old");
    scene.command(&old).args(["hook", "install", "--allow-tools"]).ok();

    scene.memprove(["hook", "install"]).ok();

    let moved = (scene.read(SETTINGS), scene.read(MCP));
    uninstall(&scene);
    assert!(!scene.exists(".claude") && !scene.exists(MCP));
    install(&scene);
    assert_eq!(moved, (scene.read(SETTINGS), scene.read(MCP)));
}

#[test]
fn a_run_cannot_change_the_set_up() {
    let scene = Scene::builder().env("BATON_AGENT_SOCKET", "agent.sock").build();

    for args in [&["hook", "install"][..], &["hook", "uninstall"], &["init"]] {
        scene.memprove(args).run().exits(1).says("inside a run");
    }

    assert!(!scene.exists(".claude") && !scene.state().exists());
}
