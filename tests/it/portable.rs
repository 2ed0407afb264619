//! The portable side of the platform. `scripts/test --portable` runs any other test on it.

use std::os::unix::fs::symlink;

use baton_testkit::{Engine, Scene, SceneBuilder, Signal, bash, text, tools, wait_until};

use crate::landing::support::person;
use crate::runs::support::{ASK_ON_TOUCH, Run, assert_has, long_command};

fn portable() -> SceneBuilder {
    Scene::builder().env("BATON_PLATFORM", "portable")
}

/// Installs a stand-in for a Mac's program, and returns a way to wait for its arguments.
fn stand_in<'a>(scene: &'a Scene, name: &str) -> impl Fn() -> Vec<String> + use<'a> {
    let script = format!(
        "#!/bin/sh\nprintf '%s\\0' \"$@\" > ~/{name}.$$ && mv ~/{name}.$$ ~/{name}.args\ncat\n"
    );
    scene.write_executable(scene.bin().join(name), &script);
    let file = scene.home().join(format!("{name}.args"));
    move || {
        wait_until("the stand-in", || file.exists());
        scene.read(&file).split_terminator('\0').map(str::to_owned).collect()
    }
}

/// The state is at a long path with a link in it, as under a Mac's /var/folders.
fn the_main_story_leaves_no_process(engine: Engine) {
    let outside = tempfile::tempdir().unwrap();
    let real = outside.path().join("private café ".repeat(10));
    std::fs::create_dir(&real).unwrap();
    let link = outside.path().join("var ".repeat(30));
    symlink(&real, &link).unwrap();
    let builder = portable().engine(engine).env("XDG_STATE_HOME", link.join("state"));
    let scene = person(builder.file(".loopkeep/policy.yaml", ASK_ON_TOUCH));
    scene.model.script([bash("touch asked"), long_command()]);

    let run = Run::start_with(&scene, "Fix it.", &["--until", "test -e asked -a -e mine.txt"]);
    scene.lk(["approve", &run.wait_for_item("approval")]).ok();
    run.wait_for_long_command();
    assert_eq!(run.field("floor"), "gate");
    run.take_over();
    assert_eq!((run.engines().len(), run.sleeps().len()), (1, 0));
    run.write("mine.txt", "mine\n");
    assert_has(&run.hand_back("Added mine.").text(), &["Added mine.", "mine.txt"]);
    run.leaves_no_process();
    run.lk("land").ok();
    scene.lk(["clean"]).ok();

    assert_eq!([scene.read("unfinished.txt"), scene.read("mine.txt")], ["half\n", "mine\n"]);
}
crate::on_both_engines!(the_main_story_leaves_no_process);

#[test]
fn processes_without_an_environment_are_ended_after_all_of_baton_was_killed() {
    let scene = portable().build();
    // HOME is what the scene knows its processes by.
    let line =
        "env -i HOME=$HOME setsid sleep 86401 & (env -i HOME=$HOME sleep 86402 &); sleep 86403";
    scene.model.script([bash(line)]);
    let run = Run::start(&scene, "Wait.");
    run.wait_for_long_command();
    let list = scene.state().join("runs").join(&run.id).join("engine.processes");
    let is_listed = |pid: u32| scene.read(&list).contains(&format!("{pid}/"));
    wait_until("the list", || run.sleeps().iter().all(|process| is_listed(process.pid)));

    let batons = [scene.processes_with("__keep"), scene.processes_with("__launch")].concat();
    for signal in [Signal::STOP, Signal::KILL] {
        batons.iter().for_each(|process| process.signal(signal));
    }

    run.lk("wait").run().exits(1).says("its keeper died");
    run.leaves_no_process();
}

#[test]
fn the_floor_is_the_gate_and_require_kernel_refuses() {
    let scene = portable().build();
    let why = "the portable platform has no sandbox";
    scene.lk(["doctor"]).ok().says(&format!("gate, since {why}"));

    scene.write(".loopkeep/config.yaml", "floor: { require_kernel: true }\n");

    scene.lk(["run", "-p", "Work."]).run().exits(1).says("floor.require_kernel").says(why);
    assert!(scene.model.requests().is_empty());
    scene
        .lk(["runs"])
        .env("BATON_PLATFORM", "mac")
        .run()
        .exits(1)
        .says("BATON_PLATFORM is \"mac\"");
}

#[test]
fn a_live_keeper_keeps_the_kernels_floor_whatever_a_command_or_a_pane_asks_for() {
    let scene = Scene::builder().env("BATON_PLATFORM", "").build();
    let run = Run::busy(&scene, "Wait.");
    scene.tmux(["new-session", "-d"]).env("BATON_PLATFORM", "portable").ok();

    run.lk("take-over").env("BATON_PLATFORM", "portable").ok();
    let pane = run.pane();
    pane.wait_for_prompt();
    pane.type_line(&format!("!mkdir {}/mine; echo tried $((6 * 7))", scene.state().display()));

    pane.wait_for("tried 42");
    assert!(!scene.state().join("mine").exists());
    assert_eq!(run.field("floor"), "kernel");
}

#[test]
fn a_notice_is_an_argument_of_osascript_and_caffeinate_blocks_sleep() {
    let scene = portable().file(".loopkeep/policy.yaml", ASK_ON_TOUCH).build();
    let (osascript, caffeinate) = (stand_in(&scene, "osascript"), stand_in(&scene, "caffeinate"));
    let line = r#"touch '" & (beep) & "\'"#;
    let (touch, hold) = bash(line).held();
    scene.model.script([touch, text("Done.")]);

    Run::start(&scene, "Make a file.");
    assert_eq!(caffeinate(), ["-i", "cat"]);
    hold.release();

    let args = osascript();
    let (script, texts) = args.split_at(args.len() - 3);
    assert_eq!(texts, ["--", "run_000001: approval (lk inbox 1)", &format!("bash: {line}")]);
    assert!(!script.concat().contains("beep"), "{script:?}");
}

#[test]
fn the_service_is_a_plist_whose_daemon_follows_an_upgrade_and_whose_app_opens() {
    let scene = portable().env("XDG_DATA_HOME", "/tmp/a <b> & c").build();
    let lk = scene.root().join("lk");
    std::fs::copy(tools::binaries().join("lk"), &lk).unwrap();
    scene.link("lk", &lk);
    let plist = scene.command("lk").args(["daemon", "unit"]).ok().stdout;
    let to_json =
        "import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))";
    let agent = scene.command("python3").args(["-c", to_json]).stdin(plist).json();
    assert_eq!(agent["EnvironmentVariables"]["XDG_DATA_HOME"], "/tmp/a <b> & c");
    let words = serde_json::json!([lk, "daemon", "start", "--foreground"]);
    assert_eq!(agent["ProgramArguments"], words);

    let open = stand_in(&scene, "open");
    scene.command("lk").arg("app").env_remove("XDG_DATA_HOME").ok();
    assert_has(&scene.read(&open()[0]), &["127.0.0.1"]);

    let log = agent["StandardErrorPath"].as_str().unwrap();
    std::fs::copy(&lk, lk.with_extension("new")).unwrap();
    std::fs::rename(lk.with_extension("new"), &lk).unwrap();
    wait_until("the restart", || scene.read(log).contains("lk was replaced"));
}
