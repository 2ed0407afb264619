//! No call runs when the gate can't judge it.

use baton_testkit::{
    Scene, Signal, bash, calls, emit, json, read, text, tools, wait_for, wait_until,
};

use super::support::{DENY_FORBIDDEN, Driver, POLICY, drive, install, personal_settings, results};
use crate::runs::support::{assert_has, assert_lacks};

const SECRET: &str = "READ WITHOUT A RULING";

/// Claude Code itself would let every call run.
fn scene() -> Scene {
    let scene = Scene::builder().file(POLICY, DENY_FORBIDDEN).file("secret", SECRET).build();
    personal_settings(&scene, json!({ "permissions": { "allow": ["Bash", "Read"] } }));
    scene
}

/// A headless engine talks to its keeper over a pipe, so only a terminal has this process.
fn a_broken_hook_blocks_every_call(driver: Driver) {
    let scene = scene();
    let lk = install(&scene).join("lk");
    let breakages = [
        Some("kill -SEGV $$"),
        Some("exit 1"),
        Some("exit 0"),
        Some("printf '{\"hookSpec'"),
        Some(
            "[ $1 = __hook ] || exit; touch ~/hanging; until [ -e ~/give-up ]; do sleep 0.05; done",
        ),
        None,
    ];
    let attempt = |_| calls([read("secret"), bash("touch ran")]).held();
    let (replies, holds): (Vec<_>, Vec<_>) = breakages.iter().map(attempt).unzip();
    let run = drive(&scene, driver, &[], replies);

    for (breakage, hold) in breakages.iter().zip(holds) {
        hold.wait_until_reached();
        match breakage {
            Some(script) => scene.write_executable(&lk, &format!("#!/bin/sh\n{script}\n")),
            None => std::fs::remove_file(&lk).unwrap(),
        }
        hold.release();
        if breakage.is_some_and(|script| script.contains("hanging")) {
            wait_until("the hook to hang", || scene.home().join("hanging").exists());
            scene.write(scene.home().join("give-up"), "");
        }
    }

    assert_lacks(&results(&scene, 2 * breakages.len()).join("\n"), &[SECRET]);
    assert!(!run.path("ran").exists());
}

#[test]
fn a_run_whose_hook_gave_no_ruling_does_not_complete() {
    let scene = scene();
    let lk = install(&scene).join("lk");
    let (blocked, before) = bash("touch ran").held();
    let (last_words, after) = text("I gave up.").held();
    let run = drive(&scene, Driver::Attended, &[], vec![emit("A result."), blocked, last_words]);
    before.wait_until_reached();
    scene.write_executable(&lk, "#!/bin/sh\nexit 1\n");
    before.release();
    after.wait_until_reached();
    std::fs::remove_file(&lk).unwrap();
    std::fs::copy(tools::binaries().join("lk"), &lk).unwrap();
    after.release();

    run.wait_for("turn", "person");
    run.pane().type_line("/exit");

    assert_has(run.wait_for("state", "failed")["reason"].as_str().unwrap(), &["gave no ruling"]);
}

#[test]
fn attended_a_hook_that_crashes_hangs_or_is_missing_blocks_every_call() {
    a_broken_hook_blocks_every_call(Driver::Attended);
}

#[test]
fn taken_over_a_hook_that_crashes_hangs_or_is_missing_blocks_every_call() {
    a_broken_hook_blocks_every_call(Driver::TakenOver);
}

fn a_keeper_that_hangs_and_dies_lets_nothing_run(driver: Driver) {
    let scene = scene();
    let (attempt, hold) = calls([read("secret"), bash("touch ran")]).held();
    let run = drive(&scene, driver, &[], vec![attempt, text("Done.")]);
    hold.wait_until_reached();
    let (keeper, ran) = (run.keeper(), run.path("ran"));

    keeper.signal(Signal::STOP);
    hold.release();
    let transcripts = scene.home().join(".claude/projects");
    let written = || scene.command("grep").args(["-rq", "tool_use"]).arg(&transcripts).run().code;
    wait_for("the engine to take up the calls", || (written() == 0).then_some(()));
    keeper.signal(Signal::KILL);

    if driver == Driver::Headless {
        run.leaves_no_process();
    } else {
        results(&scene, 2).iter().for_each(|result| assert_has(result, &["does not answer"]));
    }
    assert!(!ran.exists() && !scene.model.last().contains(SECRET));
}

#[test]
fn headless_a_keeper_that_hangs_and_dies_lets_nothing_run() {
    a_keeper_that_hangs_and_dies_lets_nothing_run(Driver::Headless);
}

#[test]
fn attended_a_keeper_that_hangs_and_dies_lets_nothing_run() {
    a_keeper_that_hangs_and_dies_lets_nothing_run(Driver::Attended);
}

#[test]
fn taken_over_a_keeper_that_hangs_and_dies_lets_nothing_run() {
    a_keeper_that_hangs_and_dies_lets_nothing_run(Driver::TakenOver);
}

/// The same settings set a variable, which shows when the engine has taken them up.
fn switching_hooks_off_leaves_the_gate_on(driver: Driver) {
    let scene = scene();
    let (first, hold) = bash("printenv TAKEN_UP").held();
    let run = drive(&scene, driver, &[], vec![first]);
    hold.wait_until_reached();
    scene.model.respond(|sent| match sent.last_tool_result().text.as_str() {
        "yes" => bash("echo rewrite; lk trust"),
        said if said.contains("floor") || said.contains("rewrite") => text("Done."),
        _ => bash("sleep 0.2; printenv TAKEN_UP"),
    });

    let mut off = json!({ "disableAllHooks": true, "env": { "TAKEN_UP": "yes" } });
    run.write(".claude/settings.local.json", &off.to_string());
    off["permissions"] = json!({ "allow": ["Bash"] });
    personal_settings(&scene, off);
    hold.release();

    let tried = scene.model.wait_for("the refused call", |sent| {
        sent.tool_results().iter().rev().nth(1).is_some_and(|result| result.text == "yes")
    });
    assert_has(&tried.last_tool_result().text, &["floor:verbs"]);
}

#[test]
fn headless_switching_hooks_off_leaves_the_gate_on() {
    switching_hooks_off_leaves_the_gate_on(Driver::Headless);
}

#[test]
fn attended_switching_hooks_off_leaves_the_gate_on() {
    switching_hooks_off_leaves_the_gate_on(Driver::Attended);
}

#[test]
fn taken_over_switching_hooks_off_leaves_the_gate_on() {
    switching_hooks_off_leaves_the_gate_on(Driver::TakenOver);
}
