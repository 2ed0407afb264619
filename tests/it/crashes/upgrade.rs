//! Baton replaced while it runs, and what it stored before.

use std::io::Write;
use std::os::unix::net::UnixListener;

use baton_testkit::{Scene, bash, tools};

use crate::runs::support::{ASK_ON_TOUCH, Run, assert_has, scene_with_policy};

/// As `cargo install` does: a new file takes the old one's name.
fn install(scene: &Scene) {
    let folder = scene.root().join("installed");
    std::fs::create_dir_all(&folder).unwrap();
    for name in ["lk", "memprove"] {
        std::fs::copy(tools::binaries().join(name), folder.join("new")).unwrap();
        std::fs::rename(folder.join("new"), folder.join(name)).unwrap();
        scene.link(name, folder.join(name));
    }
}

#[test]
fn a_keeper_keeps_working_after_its_program_was_replaced() {
    let scene = scene_with_policy(ASK_ON_TOUCH);
    install(&scene);
    scene.model.script([
        bash("touch a && memprove checkpoint create --open after"),
        baton_testkit::hang(),
    ]);
    let run = Run::start(&scene, "Go.");
    let (seq, keeper) = (run.wait_for_item("approval"), run.keeper());

    install(&scene);

    scene.lk(["approve", &seq]).ok();
    assert!(
        !scene
            .model
            .wait_for("the result", |sent| !sent.tool_results().is_empty())
            .last_tool_result()
            .is_error
    );
    run.take_over();
    assert_eq!(run.keeper(), keeper);
    assert_has(&run.hand_back("Upgraded.").text(), &["Upgraded."]);
}

#[test]
fn a_keeper_that_speaks_another_protocol_is_given_no_order() {
    let scene = Scene::new();
    let run = Run::start(&scene, "Go.");
    run.completes();
    let socket = scene.state().join("runs/run_000001/control.sock");
    let _ = std::fs::remove_file(&socket);
    let keeper = UnixListener::bind(socket).unwrap();

    let resuming = run.lk("resume").args(["-p", "More."]).spawn();
    writeln!(keeper.accept().unwrap().0, r#"{{"protocol":0,"pid":4242}}"#).unwrap();

    resuming
        .wait()
        .exits(1)
        .says("another release")
        .says("`kill 4242`, then `lk resume run_000001`");
}

#[test]
fn a_ledger_of_a_newer_format_is_refused_untouched() {
    let scene = Scene::new();
    scene.memprove(["begin", "--new-task", "T"]).ok();
    let path = scene.state().join("ledger.db");
    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 9_999).unwrap();
    let before = std::fs::read(&path).unwrap();

    for command in ["lk runs", "lk run -p Go.", "memprove pack", "memprove end"] {
        scene.sh(command).run().exits(1).says("format 9999").says("upgrade Baton");
    }

    assert!(std::fs::read(&path).unwrap() == before);
}
