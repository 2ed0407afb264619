//! The real Claude Code under the launcher, in the sandbox.

use baton_core::launch::{Exit, FloorLevel, FromLauncher, Launch, ToLauncher};
use baton_testkit::{bash, json, text, tools, wait_until};

use super::fixture::Fixture;

/// Claude Code, with a hook that leaves the file `ended` when its conversation closes.
fn claude(fixture: &Fixture, args: &[&str]) -> Launch {
    let hook = json!([{ "hooks": [{ "type": "command", "command": "touch ended" }] }]);
    let settings = json!({ "hooks": { "SessionEnd": hook } }).to_string();
    let args = ["--settings", &settings, "--permission-mode", "manual"]
        .into_iter()
        .chain(args.iter().copied());
    let mut launch = fixture.script(FloorLevel::Kernel, "");
    launch.program = tools::claude();
    launch.args = args.map(str::to_owned).collect();
    launch
}

#[test]
fn a_headless_client_stops_in_the_middle_of_a_command() {
    let fixture = Fixture::new();
    fixture.scene.model.script([bash("nohup sleep 600 >/dev/null 2>&1 & sleep 600")]);
    let (mut launcher, mut keeper) = fixture.headless();
    let streams = ["--input-format=stream-json", "--output-format=stream-json", "--verbose"];
    keeper.launch(claude(&fixture, &[&["-p", "--allowedTools=Bash"][..], &streams].concat()));
    launcher.send(json!({ "type": "user", "message": { "role": "user", "content": "Wait." } }));
    fixture.wait_for_sleeps(2);
    keeper.send(ToLauncher::Stop);
    assert_eq!(keeper.exit(), Exit::Code(143));
    assert_eq!(fixture.sleeps(), 0);
    assert!(fixture.workdir.join("ended").exists());
}

#[test]
fn a_person_works_in_a_pane_and_closes_it() {
    let fixture = Fixture::new();
    fixture
        .scene
        .model
        .script([bash("git tag -l --points-at HEAD; cc --version"), text("All done.")]);
    let (pane, mut keeper) = fixture.in_pane();
    let mut launch = claude(&fixture, &[]);
    // From a worktree too, "don't ask again" is kept in the main checkout.
    launch.sandbox.as_mut().unwrap().writable.push(fixture.scene.path(".claude"));
    keeper.launch(launch);
    pane.wait_for_prompt();
    // It is back on the screen too soon to be seen there.
    let printed = fixture.scene.root().join("printed");
    fixture.scene.write(&printed, "");
    let copy = format!("cat >> {}", printed.display());
    fixture.scene.tmux(["pipe-pane", "-t", pane.id(), &copy]).ok();
    pane.keys(["C-z"]);
    wait_until("the client to be suspended and to come back", || {
        let printed = String::from_utf8_lossy(&std::fs::read(&printed).unwrap()).into_owned();
        printed.split_once("suspended").is_some_and(|(_, after)| after.contains('❯'))
    });
    pane.type_line("Look around.");
    assert_eq!(keeper.next_or_typed(), Some(FromLauncher::Typed));
    pane.answer_dialog("ask again", "2");
    pane.wait_for("All done.");
    assert!(fixture.scene.read(".claude/settings.local.json").contains("Bash(cc"));

    pane.kill();
    assert_eq!(keeper.next(), Some(FromLauncher::Exited { exit: Exit::Code(129), closed: true }));
    assert!(fixture.workdir.join("ended").exists());
}
