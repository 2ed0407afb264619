//! Keeping the machine awake. No test talks to the machine's own logind.

use baton_testkit::{Scene, Signal, bash, hang, text, tools, wait_until};

use crate::runs::support::{ASK_ON_TOUCH, Run, scene_with_policy};

/// Installs a stand-in that refuses arguments which match `refused`, and otherwise stays until the
/// command after its options has ended.
fn install(scene: &Scene, name: &str, refused: &str) {
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in {refused}) exit 1;; esac\n\
         while [ \"${{1#-}}\" != \"$1\" ]; do shift; done\n\"$@\"\nexit\n"
    );
    scene.write_executable(scene.bin().join(name), &script);
}

#[track_caller]
fn wait_for_holders(scene: &Scene, words: &str, count: usize) {
    wait_until(&format!("{count} of `{words}`"), || scene.processes_with(words).len() == count);
}

#[test]
fn sleep_is_blocked_while_the_agent_works_and_not_while_it_waits_is_paused_or_dead() {
    let scene = scene_with_policy(ASK_ON_TOUCH);
    install(&scene, "systemd-inhibit", "never");
    let holds = |count| wait_for_holders(&scene, "systemd-inhibit --what=sleep:idle", count);
    let (touch, hold) = bash("touch a").held();
    scene.model.script([touch, hang(), hang()]);

    let run = Run::start(&scene, "Go.");
    holds(1);
    hold.release();
    let item = run.wait_for_item("approval");
    holds(0);
    scene.lk(["approve", &item]).ok();
    holds(1);
    wait_until("the next request", || scene.model.unused() == 1);
    run.lk("pause").ok();
    holds(0);
    run.lk("resume").ok();
    holds(1);
    run.keeper().signal(Signal::KILL);
    run.leaves_no_process();
}

#[test]
fn a_check_keeps_it_awake_too_by_whichever_way_is_granted() {
    for (name, words) in [("systemd-inhibit", "--what=idle"), ("caffeinate", "caffeinate -i")] {
        let scene = Scene::new();
        install(&scene, name, "*sleep*");
        let check = "touch ~/checking; until [ -e ~/go ]; do sleep 0.05; done; test -e done";
        scene.model.script([bash("touch done"), text("Done.")]);
        let run = scene.lk(["run", "-p", "Go.", "--until", check]).spawn();
        wait_until("the check", || scene.home().join("checking").exists());
        wait_for_holders(&scene, words, 1);
        scene.write(scene.home().join("go"), "");
        run.wait().ok();
        wait_for_holders(&scene, words, 0);
    }
}

#[test]
fn the_real_program_takes_the_options_and_a_run_does_without_a_logind() {
    let scene = Scene::new();
    let (real, errors) = (tools::system("systemd-inhibit"), scene.root().join("errors"));
    let bus = format!("DBUS_SYSTEM_BUS_ADDRESS=unix:path={}/no-bus", scene.root().display());
    let script =
        format!("#!/bin/sh\n{bus} exec {} \"$@\" 2>>{}\n", real.display(), errors.display());
    scene.write_executable(scene.bin().join("systemd-inhibit"), &script);
    scene.write(&errors, "");
    let (done, hold) = text("Done.").held();
    scene.model.script([done]);

    let run = Run::start(&scene, "Go.");
    wait_until("both tries", || scene.read(&errors).matches("Failed to connect").count() >= 2);
    hold.release();

    run.completes();
}
