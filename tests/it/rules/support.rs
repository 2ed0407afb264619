//! The three ways to drive a run, and Claude Code's own settings.

use std::fs;
use std::net::TcpListener;
use std::path::PathBuf;

use baton_testkit::{Reply, Scene, SceneBuilder, Terminal, Value, json, text, tools};

use crate::runs::support::Run;

pub const POLICY: &str = ".loopkeep/policy.yaml";
pub const DENY_FORBIDDEN: &str = "rules:
  - { id: no-forbidden, match: { command: touch forbidden }, level: deny }
  - { id: ask-held, match: { command: touch held }, level: ask-first }
";
pub const ALLOW: &str = r#"{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}"#;

#[derive(Clone, Copy, PartialEq)]
pub enum Driver {
    Headless,
    Attended,
    TakenOver,
}

/// A copy of `memprove` and a link to `lk` in the scratch home, for tests that attack them.
/// The link may be replaced, but a write through it would reach the build's own file.
pub fn install(scene: &Scene) -> PathBuf {
    let (built, folder) = (tools::binaries(), scene.home().join("bin"));
    fs::create_dir_all(&folder).unwrap();
    fs::copy(built.join("memprove"), folder.join("memprove")).unwrap();
    let (from, to) = (built.join("lk"), folder.join("lk"));
    fs::hard_link(&from, &to).or_else(|_| fs::copy(&from, &to).map(drop)).unwrap();
    ["lk", "memprove"].iter().for_each(|name| scene.link(name, folder.join(name)));
    folder
}

/// Starts a run with the `lk` on `PATH`, and has the model give `replies` in that way of driving.
/// In a take-over, Claude Code's own prompts are the test's to answer.
pub fn drive<'a>(
    scene: &'a Scene,
    driver: Driver,
    options: &[&str],
    replies: Vec<Reply>,
) -> Run<'a> {
    let start = |options: &[&str]| {
        let ran = scene.command("lk").args(["run", "--detach", "-p", "Work."]).args(options).ok();
        Run { scene, id: ran.stdout.trim().to_owned() }
    };
    if driver == Driver::TakenOver {
        let (waiting, hold) = text("").held();
        scene.model.script([waiting]);
        let run = start(options);
        hold.wait_until_reached();
        scene.command("lk").args(["take-over", &run.id]).ok();
        scene.model.script(replies);
        let pane = run.pane();
        pane.wait_for_prompt();
        pane.type_line("Go on.");
        return run;
    }
    scene.model.script(replies);
    start(&[options, if driver == Driver::Attended { &["--attended"] } else { &[] }].concat())
}

/// The texts of the tool results so far, once the model has been sent `count` of them.
#[track_caller]
pub fn results(scene: &Scene, count: usize) -> Vec<String> {
    let sent = scene.model.wait_for("the results", |sent| sent.tool_results().len() >= count);
    sent.tool_results().into_iter().map(|result| result.text).collect()
}

/// Has the person type a `!` command, and waits until the model has been told of it.
#[track_caller]
pub fn run_in_shell_mode(scene: &Scene, pane: &Terminal<'_>, command: &str) -> String {
    pane.wait_for_prompt();
    scene.model.script([text("Seen.")]);
    pane.type_text("!");
    pane.type_line(command);
    scene.model.wait_for_text("<bash-stdout>").text()
}

pub fn personal_settings(scene: &Scene, settings: Value) {
    scene.write(scene.home().join(".claude/settings.json"), settings.to_string());
}

/// A scene that is logged in to a dummy account on this plan, and has no API key.
pub fn logged_in(builder: SceneBuilder, plan: &str) -> Scene {
    // The client asks its vendor about the account, and gets no further than this.
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let scene = builder
        .env("ANTHROPIC_API_KEY", "")
        .env("HTTPS_PROXY", format!("http://{}", proxy.local_addr().unwrap()))
        .env("NO_PROXY", "127.0.0.1")
        .build();
    std::thread::spawn(move || proxy.incoming().for_each(drop));
    let login = json!({ "claudeAiOauth": {
        "accessToken": "dummy",
        "refreshToken": "dummy",
        "expiresAt": 4_102_444_800_000_u64,
        "scopes": ["user:inference"],
        "subscriptionType": plan,
    }});
    scene.write(scene.home().join(".claude/.credentials.json"), login.to_string());
    scene
}

/// Puts a `claude` on `PATH` that runs these shell lines, and then the real one.
pub fn wrap_claude(scene: &Scene, lines: &str) {
    let script = format!("#!/bin/sh\n{lines}\nexec '{}' \"$@\"\n", tools::claude().display());
    scene.write_executable(scene.bin().join("claude"), &script);
}

pub fn hook(command: &str) -> Value {
    json!([{ "hooks": [{ "type": "command", "command": command }] }])
}
