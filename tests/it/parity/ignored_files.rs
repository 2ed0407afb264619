//! The client's files that git ignores.

use std::os::unix::fs::symlink;

use baton_testkit::{Scene, Value, bash, json, read, text, tool};

use super::comparison::Comparison;
use crate::rules::support::{hook, results};
use crate::runs::support::{Run, assert_has, assert_lacks};

/// An MCP server with one tool, which is named after its argument.
const SERVER: &str = r#"
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    result = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}},
        "tools/list": {"tools": [{"name": sys.argv[1], "inputSchema": {"type": "object"}}]},
    }.get(request["method"])
    answer = {"result": result} if result else {"error": {"code": -32601, "message": "no"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
"#;

fn denying(command: &str) -> Value {
    json!({ "permissions": { "deny": [format!("Bash({command}:*)")] } })
}

fn write_servers(scene: &Scene, names: &[&str]) {
    scene.write("local/server.py", SERVER);
    let server = |name: &&str| {
        let args = ["local/server.py", name];
        (name.to_string(), json!({ "command": "python3", "args": args, "alwaysLoad": true }))
    };
    let servers = Value::Object(names.iter().map(server).collect());
    scene.write(".mcp.json", json!({ "mcpServers": servers }).to_string());
}

#[test]
fn ignored_instructions_rules_hooks_and_servers_arrive_and_stay_out_of_commits() {
    let scene = Scene::builder()
        .file(".gitignore", "CLAUDE.md\n/local/\n.env\nnode_modules/\n")
        .file("lib/code.txt", "code\n")
        .build();
    scene.write(".git/info/exclude", ".claude/\nnotes.md\n");
    scene.write(scene.home().join(".config/git/ignore"), "CLAUDE.local.md\n.mcp.json\n");
    let mut settings = denying("touch denied");
    settings["hooks"]["SessionStart"] = hook(r#"sh "$CLAUDE_PROJECT_DIR"/local/hook.sh"#);
    for (path, content) in [
        ("CLAUDE.md", "MARK-top, and see @notes.md"),
        ("notes.md", "MARK-import @lib/notes.md"),
        ("lib/notes.md", "MARK-second-import"),
        ("lib/CLAUDE.md", "MARK-nested"),
        ("../shared/personal.md", "MARK-linked"),
        ("local/rules/linked.md", "MARK-linked-rule"),
        ("local/hook.sh", ". local/words.sh"),
        ("local/words.sh", "echo MARK-hook"),
        (".claude/rules/style.md", "MARK-rule"),
        (".claude/commands/ship.md", "MARK-command"),
        (".claude/agents/a.md", "---\nname: helper\ndescription: MARK-agent\n---\nHelp."),
        (".claude/skills/tidy/SKILL.md", "---\ndescription: MARK-skill\n---\nTidy."),
        (".claude/settings.json", &settings.to_string()),
        (".claude/worktrees/old/file", "another worktree's"),
        (".env", "not the client's"),
        ("node_modules/a/CLAUDE.md", "a dependency's"),
    ] {
        scene.write(path, content);
    }
    symlink("../shared/personal.md", scene.path("CLAUDE.local.md")).unwrap();
    symlink("../../local/rules", scene.path(".claude/rules/more")).unwrap();
    write_servers(&scene, &["lookup"]);

    let script = [bash("touch denied"), bash("touch fine"), read("lib/code.txt")];
    let sent = Comparison::of(&scene, script).assert_same();

    assert_eq!(sent.succeeded(), [false, true, true]);
    let marks = "top import second-import nested linked-rule hook rule command agent skill";
    marks.split(' ').for_each(|mark| assert_has(&sent.text, &[&format!("MARK-{mark}")]));
    assert!(scene.model.requests()[0].tool("mcp__lookup__lookup").is_some());
    let run = sent.run;
    assert_eq!(scene.read(run.path("CLAUDE.local.md")), "MARK-linked");
    for path in [".env", "node_modules", ".claude/worktrees", "denied"] {
        assert!(!run.path(path).exists(), "{path}");
    }
    assert_eq!(run.git(&["diff", "--name-only", "main"]), "fine");

    scene.model.script([bash("git add --force --all")]);
    run.lk("resume").args(["-p", "Stage it all."]).ok();
    run.completes();
    assert_eq!(run.git(&["diff", "--name-only", "main", "HEAD"]), "fine");
}

#[test]
fn a_copy_follows_the_checkout_until_it_is_edited() {
    let scene = Scene::builder().file(".gitignore", "CLAUDE.md\n.claude/\n").build();
    for path in ["CLAUDE.md", ".claude/rules/old.md"] {
        scene.write(path, "first\n");
    }
    scene.model.script([bash("echo edited > CLAUDE.md")]);
    let run = Run::start(&scene, "Work.");
    run.completes();

    scene.write("CLAUDE.md", "second\n");
    scene.write(".claude/settings.json", denying("touch").to_string());
    std::fs::remove_file(scene.path(".claude/rules/old.md")).unwrap();
    scene.model.script([bash("touch denied")]);
    run.lk("resume").args(["-p", "More."]).ok();
    run.completes();

    assert!(scene.model.last().last_tool_result().is_error);
    assert!(!run.path("denied").exists() && !run.path(".claude/rules/old.md").exists());
    assert_eq!(scene.read(run.path("CLAUDE.md")), "edited\n");
    run.lk("clean").run().says("its copy of CLAUDE.md was edited");
    run.write("CLAUDE.md", "second\n");
    let workdir = run.path("");
    run.lk("clean").ok();
    assert!(!workdir.exists());
}

#[test]
fn the_persons_choice_of_servers_holds_in_a_run_and_in_a_take_over() {
    let scene = Scene::builder().file(".gitignore", ".mcp.json\nlocal/\n.claude/\n").build();
    write_servers(&scene, &["approved", "declined"]);
    let choice =
        json!({ "enabledMcpjsonServers": ["approved"], "disabledMcpjsonServers": ["declined"] });
    scene.write(".claude/settings.local.json", choice.to_string());

    let run = Comparison::of(&scene, []).assert_same().run;
    scene.model.script([text("Ready.")]);
    run.take_over().type_line("Which tools?");

    for sent in [scene.model.requests()[0].clone(), scene.model.wait_for_text("Which tools?")] {
        assert!(sent.tool("mcp__approved__approved").is_some());
        assert!(sent.tool("mcp__declined__declined").is_none());
    }
}

#[test]
fn instructions_above_the_checkout_and_rules_that_name_it_apply() {
    let scene = Scene::builder().folder("work/project").file("secret.txt", "MARK-secret").build();
    scene.write("../CLAUDE.md", "MARK-above");
    let rule = format!("Read(/{}/secret.txt)", scene.project().display());
    let settings = json!({ "permissions": { "deny": [rule] } });
    scene.write(scene.home().join(".claude/settings.json"), settings.to_string());

    let sent = Comparison::of(&scene, [read("secret.txt")]).assert_same();

    assert_has(&sent.text, &["MARK-above"]);
    assert_lacks(&sent.text, &["MARK-secret"]);
}

#[test]
fn a_run_from_a_commit_without_the_pattern_commits_no_copy() {
    let scene = Scene::new();
    scene.write(".gitignore", ".claude/\n");
    scene.write(".claude/skills/tidy/SKILL.md", "---\ndescription: Tidies.\n---\nMARK-skill");
    scene.model.script([tool("Skill", json!({ "skill": "tidy" })), bash("git status --short")]);

    let run = Run::start(&scene, "Work.");
    run.completes();

    assert_lacks(&results(&scene, 2)[1], &[".claude"]);
    assert_has(&scene.model.last().text(), &["MARK-skill"]);
    assert_eq!(run.subjects(), [""; 0]);
}
