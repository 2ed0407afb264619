//! memprove in a Codex that a person runs alone.

use baton_testkit::{Engine, Scene, Value, bash, json, memprove, text, tools};

use crate::runs::support::{assert_has, assert_lacks};

const CONFIG: &str = ".codex/config.toml";
const HOOKS: &str = ".codex/hooks.json";
const EXCLUDE: &str = ".git/info/exclude";

fn check(scene: &Scene, name: &str) -> Value {
    let report = scene.memprove(["doctor", "--json"]).run().json();
    report["checks"].as_array().unwrap().iter().find(|check| check["name"] == name).unwrap().clone()
}

fn sessions(scene: &Scene) -> Vec<Value> {
    let pack = scene.memprove(["pack", "--json"]).json();
    pack["sessions"].as_array().unwrap().iter().map(|session| session["state"].clone()).collect()
}

/// Does what `init` asks of the person.
pub fn trust_hooks(scene: &Scene) {
    let pane = scene.terminal(["codex", "--no-daemon"]);
    pane.wait_for("Trust all and continue");
    pane.press_until("2", |screen| screen.contains("› 2."));
    pane.answer_dialog("Trust all and continue", "Enter");
    pane.wait_for_prompt();
    pane.type_line("/exit");
    pane.wait_until_closed();
}

fn a_task_passes_from_one_codex_to_the_next(engine: Engine) {
    let scene = Scene::builder().engine(engine).folder("my #1; café").build();
    let own = scene.read(scene.codex_config());
    scene.memprove(["init", "--allow-tools"]).ok().says("for Codex").says("/hooks");
    assert_eq!(scene.read(scene.codex_config()), own);
    assert_eq!(scene.git(["status", "--porcelain"]).ok().stdout, "");
    assert_eq!(check(&scene, "trust")["status"], "warn");
    trust_hooks(&scene);
    assert_eq!(check(&scene, "trust")["status"], "ok");
    let fact = json!({ "facts": [{ "text": "It has a README", "evidence": ["last"] }] });
    scene.model.script([
        memprove("begin", json!({ "new_task": "Parse dates" })),
        bash("memprove run -- test -f README.md"),
        memprove("checkpoint", fact),
        bash("memprove checkpoint create --next 'Add time zones'"),
        text("Stopping."),
    ]);

    scene.codex(["exec", "Go."]).ok();

    assert_eq!(sessions(&scene), ["ended"]);
    scene.codex(["exec", "Go on."]).ok();
    let told = scene.model.last().first_user_text();
    assert_has(&told, &["Parse dates", "It has a README", "Add time zones"]);
}

#[test]
fn init_needs_no_option_where_there_is_only_codex() {
    a_task_passes_from_one_codex_to_the_next(Engine::Codex);
}

#[test]
fn a_model_that_calls_directly_reaches_the_ledger_too() {
    a_task_passes_from_one_codex_to_the_next(Engine::CodexDirect);
}

#[test]
fn a_codex_that_claude_code_started_is_a_client_of_its_own() {
    let scene = Scene::builder().both_engines().build();
    scene.memprove(["init", "--client", "codex", "--allow-tools"]).ok();
    scene.model.script_for("INNER", [bash("memprove checkpoint create --next 'From Codex'")]);
    scene.model.script([
        bash("memprove begin --new-task 'Parse dates'"),
        bash("codex exec --dangerously-bypass-hook-trust INNER </dev/null"),
    ]);

    scene.claude(["-p", "Go.", "--allowedTools=Bash"]).ok();

    let inner =
        scene.model.wait_for("Codex's call", |it| it.is_codex() && !it.tool_results().is_empty());
    assert!(inner.last_tool_result().is_error, "{:?}", inner.last_tool_result());
    assert_eq!(sessions(&scene), ["open"]);
}

#[test]
fn what_people_wrote_stays_and_comes_back_byte_for_byte() {
    let scene = Scene::builder().engine(Engine::Codex).build();
    let config = "\u{feff}# Ours\r\nmodel_verbosity   = 'low' # why\r\n\r\n[mcp_servers.docs]\r\ncommand = 'docs'\r\n";
    let hooks = r#"{ "hooks": { "SessionStart": [{ "hooks": [{ "type": "command", "command": "true" }] }] } }"#;
    scene.write(CONFIG, config);
    scene.write(HOOKS, hooks);
    let exclude = scene.read(EXCLUDE);

    scene.memprove(["init", "--allow-tools"]).ok();
    scene.memprove(["hook", "install"]).ok().says("nothing changed");
    assert!(scene.read(CONFIG).starts_with(config));
    assert_has(&scene.read(HOOKS), &[r#""command": "true""#, "session-start --client codex"]);
    scene.memprove(["hook", "uninstall"]).ok().says("from Codex");

    assert_eq!([CONFIG, HOOKS, EXCLUDE].map(|file| scene.read(file)), [config, hooks, &exclude]);
    assert!(!scene.exists(".codex/rules"));
}

#[test]
fn an_uninstall_keeps_what_was_added_since() {
    let scene = Scene::builder().engine(Engine::Codex).build();
    scene.memprove(["hook", "install"]).ok();
    let edited = format!("# Mine\n{}\n[tools]\nx = 1\n", scene.read(CONFIG));
    scene.write(CONFIG, edited);

    scene.memprove(["hook", "uninstall"]).ok();

    assert_has(&scene.read(CONFIG), &["# Mine\n", "[tools]\nx = 1\n"]);
    assert_lacks(&scene.read(CONFIG), &["memprove"]);
    assert!(!scene.exists(HOOKS));
}

#[test]
fn a_file_that_cannot_take_the_entry_leaves_all_alone() {
    let scene = Scene::builder().engine(Engine::Codex).build();
    for (config, said) in [
        ("[broken", "is malformed"),
        ("mcp_servers = 1", "not a table"),
        ("[mcp_servers.memprove]\ncommand = 'other'", "did not write"),
    ] {
        scene.write(CONFIG, config);
        scene.memprove(["init"]).run().exits(1).says(said);
        assert!(scene.read(CONFIG) == config && !scene.exists(HOOKS));
    }
}

#[test]
fn a_tracked_file_gets_no_path_of_this_machine() {
    let inline = "mcp_servers = { docs = { command = 'docs' } }\n";
    let scene = Scene::builder().engine(Engine::Codex).file(CONFIG, inline).build();

    scene.memprove(["init"]).ok().says("Git tracks .codex/config.toml");

    assert_has(&scene.read(CONFIG), &["command = 'docs'", "command = \"memprove\""]);
    assert_lacks(&scene.read(CONFIG), &[&tools::binaries().to_string_lossy()]);
    scene.memprove(["hook", "uninstall"]).ok();
    assert_eq!(scene.git(["status", "--porcelain", "--ignored"]).ok().stdout, "");
}

#[test]
fn each_client_is_set_up_and_removed_by_itself() {
    let scene = Scene::builder().both_engines().build();
    let exclude = scene.read(EXCLUDE);
    for (first, second) in [("claude", "codex"), ("codex", "claude")] {
        scene.memprove(["hook", "install"]).ok().says("for Claude Code");
        scene.memprove(["hook", "install", "--client", "codex"]).ok();

        scene.memprove(["hook", "uninstall", "--client", first]).ok();

        assert_eq!(scene.git(["status", "--porcelain"]).ok().stdout, "");
        assert_eq!(check(&scene, second)["status"], "ok");
        assert_eq!(check(&scene, "hooks")["status"], "ok");
        scene.memprove(["hook", "uninstall"]).ok();
        assert!(scene.read(EXCLUDE) == exclude && !scene.exists(".codex"));
    }
    scene.memprove(["init", "--client", "gemini"]).run().exits(2).says("claude, codex");
}

#[test]
fn the_doctor_says_what_keeps_codex_from_memprove() {
    let scene = Scene::builder().engine(Engine::Codex).untrusted().build();
    assert_eq!(check(&scene, "hooks")["status"], "fail");

    scene.memprove(["init"]).ok().says("does not trust this folder").says("--allow-tools");
    assert_lacks(&scene.read(scene.codex_config()), &["trust_level"]);

    let off = scene.read(scene.codex_config()).replace("[features]", "[features]\nhooks = false");
    scene.write(scene.codex_config(), off);
    scene.memprove(["doctor"]).run().exits(1).says("switched off");
}

#[test]
fn the_printed_config_is_one_that_codex_takes() {
    let scene = Scene::builder().engine(Engine::Codex).build();
    scene.write(CONFIG, scene.memprove(["mcp", "print-config"]).ok().stdout);
    scene.model.script([memprove("begin", json!({ "new_task": "Parse dates" }))]);

    scene.codex(["exec", "Go."]).ok();

    assert_eq!(sessions(&scene), ["open"]);
}
