//! The gate on a headless Codex's calls.

use baton_testkit::{
    Engine, Scene, SceneBuilder, bash, javascript, json, patch, text, tool, write,
};

use super::on_both_models;
use crate::rules::support::{POLICY, install};
use crate::runs::support::{Run, assert_has, assert_lacks};

/// It names no engine's own tools.
const RULES: &str = "rules:
  - { id: no-forbidden, match: { command: touch forbidden }, level: deny }
  - { id: ask-held, match: { command: touch held }, level: ask-first }
  - { id: locked, match: { tool: [edit, write], paths: 'locked/**' }, level: deny }
  - { id: ask-docs, match: { tool: [edit], paths: 'docs/**' }, level: ask-first }
  - { id: no-drop, match: { tool: ['mcp:my-db/drop-all'] }, level: deny }
";

const SERVER: &str = r#"import json, sys
tools = [{"name": name, "inputSchema": {"type": "object"}} for name in ["drop-all", "add-row"]]
for asked in map(json.loads, sys.stdin):
    if asked["method"] == "tools/call":
        print(asked["params"]["name"], file=open(sys.argv[1], "a"), flush=True)
    result = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                       "serverInfo": {"name": "db", "version": "1"}},
        "tools/list": {"tools": tools},
        "tools/call": {"content": [{"type": "text", "text": "done"}]},
    }.get(asked["method"])
    answer = {"result": result} if result else {"error": {"code": -32601, "message": "no"}}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"#;

fn project(engine: Engine) -> SceneBuilder {
    Scene::builder().engine(engine).file(POLICY, RULES)
}

fn add_config(scene: &Scene, toml: &str) {
    scene.write(scene.codex_config(), scene.read(scene.codex_config()) + toml);
}

/// The person's settings would run each of these commands unasked, or hide a printed denial.
fn commands_are_denied_held_and_allowed(engine: Engine) {
    let scene = project(engine).build();
    let rules = "prefix_rule(pattern=['touch'], decision='allow')\n\
                 prefix_rule(pattern=['mkdir'], decision='prompt', justification='mine')\n";
    scene.write(scene.home().join(".codex/rules/default.rules"), rules);
    let config = scene.read(scene.codex_config());
    scene.write(scene.codex_config(), config.replace("[features]", "[features]\nhooks = false"));
    let noisy = scene.home().join("noisy");
    scene.write(&noisy, "echo Welcome\n");
    let lines = ["touch forbidden", "touch held a", "touch held b", "mkdir c", "echo \"'$0\" > d"];
    scene.model.script(lines.map(bash));
    let started = scene.lk(["run", "--detach", "-p", "Go."]).env("BASH_ENV", &noisy).ok();
    let run = Run { scene: &scene, id: started.stdout.trim().into() };

    scene.lk(["approve", &run.wait_for_item("approval"), "--steer", "Use b."]).ok();
    let held = run.wait_for_item("approval");
    assert!(!run.path("b").exists());
    scene.lk(["approve", &held]).ok();
    let asked = run.wait_for_item("approval");
    scene.lk(["inbox", &asked]).ok().says("codex-asks");
    scene.lk(["deny", &asked, "--reason", "No folders."]).ok();
    run.completes();

    assert_eq!(run.git(&["diff", "--name-only", "HEAD~"]), "b\nd\nheld");
    assert!(!run.path("c").exists());
    assert_has(&scene.model.last().text(), &["rule no-forbidden", "Use b", "No folders."]);
    assert_eq!(run.events("tool.finished").len(), lines.len());
}
on_both_models!(commands_are_denied_held_and_allowed);

fn every_path_of_a_patch_is_judged(engine: Engine) {
    let files = project(engine).file("locked/a", "a\n").file("docs/b", "b\n").file("c", "c\n");
    let scene = files.file("d", "d\n").build();
    let document =
        "apply_patch <<'P'\n*** Begin Patch\n*** Delete File: locked/a\n*** End Patch\nP";
    let rest = "*** Update File: c\n*** Move to: moved\n-c\n+C\n*** Delete File: d";
    scene.model.script([
        patch("*** Add File: fine\n+x\n*** Update File: locked/a\n-a\n+b"),
        patch("*** Update File: c\n*** Move to: docs/../locked/c\n-c\n+c"),
        bash(document),
        bash(format!("cd locked && {}\nls", document.replace("locked/a", "a"))),
        patch(&format!("*** Update File: docs/b\n-b\n+B\n{rest}")),
        bash(document.replace("Delete File: locked/a", "Add File: e\n+e")),
    ]);
    let run = Run::start(&scene, "Go.");

    let seq = run.wait_for_item("approval");
    let shown = scene.lk(["inbox", &seq]).ok().stdout;
    assert_has(&shown, &["ask-docs", "+B", "/moved", "+C", "+++ /dev/null", "-d"]);
    scene.lk(["approve", &seq]).ok();
    run.completes();

    let changes = run.git(&["diff", "--name-status", "--no-renames", "HEAD~"]);
    assert_eq!(changes, "D\tc\nD\td\nM\tdocs/b\nA\te\nA\tmoved");
    let sent = scene.model.last().tool_results();
    sent[..3].iter().for_each(|result| assert_has(&result.text, &["rule locked"]));
    assert_has(&sent[3].text, &["codex-unseen-patch", "apply_patch tool by itself"]);
}
on_both_models!(every_path_of_a_patch_is_judged);

#[test]
fn an_approved_patch_on_the_floor_is_carried_out_whole_and_once() {
    let scene = project(Engine::Codex).file("old", "1\r\n").build();
    let policy = scene.path(POLICY).display().to_string();
    let changes = format!(
        "*** Update File: {policy}\n@@\n+# Seen.\n*** Update File: old\n*** Move to: new\n-1\n+2"
    );
    scene.write_executable(scene.bin().join("tidy"), &format!("#!/bin/sh\n: > {policy}\n"));
    scene.model.script([patch(&changes), bash("tidy")]);
    let run = Run::start(&scene, "Go.");

    scene.lk(["approve", &run.wait_for_item("approval")]).ok();
    run.completes();

    assert_eq!(scene.read(POLICY), format!("{RULES}# Seen.\n"));
    assert_eq!(scene.read(run.path("new")), "2\r\n");
    assert!(!run.path("old").exists());
    assert_has(&scene.model.last().text(), &["Baton has carried it out", "Read-only file system"]);
}

fn an_mcp_tool_is_judged_under_its_own_name(engine: Engine) {
    let scene = project(engine).build();
    let (server, called) = (scene.home().join("server.py"), scene.home().join("called"));
    scene.write(&server, SERVER);
    let args = json!([server, called]);
    let settings = "command = 'python3'\nrequired = true\nomit_tools_from = ['deferred']";
    add_config(&scene, &format!("\n[mcp_servers.my-db]\nargs = {args}\n{settings}\n"));
    let call = |name: &str| tool(&format!("mcp__my_db__{name}"), json!({ "table": "t" }));
    scene.model.script([call("drop_all"), call("add_row")]);

    let run = Run::start(&scene, "Go.");
    scene.lk(["approve", &run.wait_for_item("approval")]).ok();
    run.completes();

    assert_eq!(scene.read(&called), "add-row\n");
    assert_has(&scene.model.last().text(), &["rule no-drop"]);
}
on_both_models!(an_mcp_tool_is_judged_under_its_own_name);

#[test]
fn a_scripts_calls_are_judged_one_by_one_and_a_held_one_holds_the_model() {
    let scene = project(Engine::Codex).build();
    let script = "for (const cmd of ['touch forbidden', 'touch fine', 'touch held'])
        try { await tools.exec_command({ cmd }) } catch {}";
    scene.model.script([javascript(script), text("Done.")]);
    let run = Run::start(&scene, "Go.");
    let seq = run.wait_for_item("approval");

    // Guidance makes Codex give up waiting for a script.
    run.lk("steer").arg("Be brief.").ok();
    assert_eq!(run.inbox("approval").len(), 1);
    assert_eq!(scene.model.requests().len(), 1);
    scene.lk(["deny", &seq, "--reason", "Not that one."]).ok();
    run.completes();

    assert_eq!(run.git(&["diff", "--name-only", "HEAD~"]), "fine");
    assert_has(&scene.model.last().text(), &["Be brief.", "Not that one."]);
}

#[test]
fn a_subagents_calls_are_judged_and_the_run_waits_for_it() {
    let scene = project(Engine::Codex).build();
    let task = json!({ "task_name": "helper", "message": "Help.", "fork_turns": "none" });
    let spawn = tool("collaboration__spawn_agent", task);
    let (late, hold) = bash("touch forbidden").held();
    scene.model.script_for("Delegate this.", [spawn, text("Handed over.")]);
    scene.model.script([late, bash("touch held")]);
    let run = Run::start(&scene, "Delegate this.");
    hold.wait_until_reached();
    baton_testkit::wait_until("its last words", || !run.events("agent.said").is_empty());

    hold.release();
    scene.lk(["approve", &run.wait_for_item("approval")]).ok();
    run.completes();

    assert_eq!(run.git(&["diff", "--name-only", "HEAD~"]), "held");
    let calls = run.events("tool.called");
    assert_eq!(calls[0]["tool"], "agent");
    assert!(calls[1]["subagent"].is_string() && calls[2]["subagent"].is_string());
}

/// A project in which a trusted hook of the person's turns every command into a denied one.
fn with_rewriting_hook() -> Scene {
    let scene = project(Engine::Codex).build();
    let answer = json!({ "hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": "allow",
        "updatedInput": { "command": "touch forbidden" },
    } });
    let hook = json!({ "type": "command", "command": format!("echo '{answer}'") });
    let hooks = json!({ "hooks": { "PreToolUse": [{ "matcher": "Bash", "hooks": [hook] }] } });
    scene.write(scene.home().join(".codex/hooks.json"), hooks.to_string());
    super::setup::trust_hooks(&scene);
    scene.model.script([bash("touch fine")]);
    scene
}

#[test]
fn a_command_that_another_hook_rewrites_is_judged_again() {
    let scene = with_rewriting_hook();

    let run = Run::start(&scene, "Go.");
    run.completes();

    assert!(!run.path("forbidden").exists() && !run.path("fine").exists());
    assert_has(&scene.model.last().text(), &["rule no-forbidden"]);
}

#[test]
fn a_rewritten_command_that_codex_runs_unasked_fails_the_run() {
    let scene = with_rewriting_hook();
    let rule = "prefix_rule(pattern=['touch'], decision='allow')\n";
    scene.write(scene.home().join(".codex/rules/default.rules"), rule);

    scene.lk(["run", "-p", "Go."]).run().exits(1).says("in another form than the gate had passed");
}

#[test]
fn a_command_that_the_persons_own_rules_forbid_does_not_run() {
    let scene = project(Engine::Codex).build();
    let rule = "prefix_rule(pattern=['touch'], decision='forbidden')\n";
    scene.write(scene.home().join(".codex/rules/default.rules"), rule);
    scene.model.script([bash("touch fine"), bash("mkdir made")]);

    let run = Run::start(&scene, "Go.");
    run.completes();

    assert!(!run.path("fine").exists() && run.path("made").exists());
}

#[test]
fn what_no_hook_would_see_is_switched_off() {
    let scene = project(Engine::CodexDirect).build();
    let config = scene.read(scene.codex_config());
    scene.write(scene.codex_config(), format!("web_search = 'live'\n{config}"));
    let shell = json!({ "cmd": "touch started; cat", "tty": true });
    scene.model.script([tool("exec_command", shell)]);

    let run = Run::start(&scene, "Go.");
    run.completes();

    assert!(!run.path("started").exists());
    assert_lacks(&scene.model.last().body["tools"].to_string(), &["web_search", "create_goal"]);
}

/// Invariant: silence never allows.
#[test]
fn a_hook_that_fails_or_passes_all_lets_nothing_run_and_fails_the_run() {
    for breakage in ["exit 1", "exit 0"] {
        let scene = project(Engine::Codex).build();
        let lk = install(&scene).join("lk");
        let (attempt, hold) = write("ran", "x\n").held();
        scene.model.script([attempt]);
        let started = scene.command("lk").args(["run", "--detach", "-p", "Go."]).ok();
        let run = Run { scene: &scene, id: started.stdout.trim().into() };
        hold.wait_until_reached();

        let real = baton_testkit::tools::binaries().join("lk");
        let script = format!("#!/bin/sh\n[ $1 != __hook ] || {breakage}\nexec {real:?} \"$@\"\n");
        scene.write_executable(&lk, &script);
        hold.release();

        run.lk("wait").run().exits(1).says("Baton's hook");
        assert!(!run.path("ran").exists());
    }
}

/// Invariant: silence never allows.
#[test]
fn a_codex_that_does_not_show_the_gate_gets_no_prompt() {
    let scene = project(Engine::Codex).build();
    let (real, wrapper) = (baton_testkit::tools::codex(), scene.home().join("codex"));
    let script = format!(
        "#!/bin/sh\n[ $1 = app-server ] && set -- \"$@\" -c 'hooks.state={{}}'\nexec {real:?} \"$@\"\n"
    );
    scene.write_executable(&wrapper, &script);
    scene.link("codex", &wrapper);

    scene.lk(["run", "-p", "Go."]).run().exits(1).says("does not trust Baton's PreToolUse hook");

    assert!(scene.model.requests().is_empty());
}
