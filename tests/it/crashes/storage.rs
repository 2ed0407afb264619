//! A disk, a ledger or a worktree that is not as it should be.

use baton_testkit::{Scene, bash, text, write};

use crate::runs::support::{Run, assert_has, edit_ledger};

/// Runs a script in a mount namespace of its own, with these arguments of bubblewrap.
fn with_mounts(scene: &Scene, mounts: &[&str], script: &str) -> baton_testkit::Cmd {
    std::fs::create_dir_all(scene.state()).unwrap();
    let bwrap =
        scene.command("bwrap").args(["--dev-bind", "/", "/"]).args(mounts).arg(scene.state());
    bwrap.args(["sh", "-c", script]).env("STATE", scene.state())
}

#[test]
fn on_a_full_disk_no_call_runs_unrecorded_and_the_run_resumes_once_there_is_room() {
    let scene = Scene::new();
    let wait = "echo x > before; until [ -e full ]; do sleep 0.05; done";
    scene.model.script([bash(wait)]);
    scene.model.respond(|request| match request.contains("now goes on") {
        true => text("Done."),
        false => bash("echo x >> unrecorded"),
    });
    let script = r#"
        lk run --detach -p Go. && work=$(lk path 1) || exit 9
        until [ -e "$work/before" ]; do sleep 0.05; done
        cat /dev/zero > "$STATE/filler"
        touch "$work/full"
        lk wait 1; echo "full: $?"
        rm "$STATE/filler"
        lk wait 1; lk resume 1 && lk wait 1 && lk doctor && memprove ledger verify || exit 8
        calls=$(lk logs 1 --json | grep -c '"tool.called".*unrecorded')
        [ "$(cat "$work/unrecorded" | wc -l)" -le "$calls" ] && git show loopkeep/run_000001:before"#;

    let ran = with_mounts(&scene, &["--size", "4000000", "--tmpfs"], script).ok();

    assert_has(&ran.stdout, &["full: 1"]);
    assert_has(&ran.stderr, &["disk is full", "interrupted"]);
}

#[test]
fn a_read_only_or_corrupt_ledger_is_named_and_left_as_it_is() {
    let scene = Scene::new();
    Run::start(&scene, "Go.").completes();
    let ledger = scene.state().join("ledger.db");
    let state = scene.state().display().to_string();
    let commands = ["lk run -p Go.", "lk resume 1 -p More.", "memprove begin --new-task T"];

    for command in commands {
        with_mounts(&scene, &["--ro-bind", &state], command).run().exits(1).says("ledger");
    }
    let whole = std::fs::read(&ledger).unwrap();
    let (no_header, no_pages) = (
        [&[7; 100], &whole[100..]].concat(),
        [&whole[..4096], &vec![7; whole.len() - 4096][..]].concat(),
    );
    for damaged in [no_header, no_pages] {
        scene.write(&ledger, &damaged);
        commands
            .into_iter()
            .for_each(|command| _ = scene.sh(command).run().exits(1).says("ledger").says("doctor"));
        scene.lk(["doctor"]).run().exits(1).says("FAIL  ledger");
        scene.memprove(["hook", "session-start"]).stdin("{}").ok();
        assert!(std::fs::read(&ledger).unwrap() == damaged);
    }
    scene.write(&ledger, whole);
    scene.lk(["wait", "1"]).ok();
}

#[test]
fn a_worktree_deleted_under_a_live_run_is_reported_and_comes_back_from_its_branch() {
    let scene = Scene::new();
    let (last, hold) = text("Done.").held();
    scene.model.script([
        write("saved.txt", "x\n"),
        text("Saved."),
        write("unsaved.txt", "y\n"),
        last,
    ]);
    let run = Run::start(&scene, "Go.");
    run.completes();
    run.lk("resume").args(["-p", "More."]).ok();
    hold.wait_until_reached();

    std::fs::remove_dir_all(run.path("")).unwrap();
    hold.release();

    run.lk("wait").run().exits(1).says("worktree was deleted");
    run.lk("resume").ok();
    run.completes();
    assert_has(&scene.model.last().newest_user_text(), &["worktree was deleted"]);
    assert_eq!(scene.read(run.path("saved.txt")), "x\n");
}

#[test]
fn a_changed_record_is_refused_alone_and_the_doctor_rebuilds_a_listing() {
    let scene = Scene::new();
    let [first, second] = ["One.", "Two."].map(|prompt| Run::start(&scene, prompt));
    first.completes();
    second.completes();
    edit_ledger(&scene, "UPDATE events SET body = replace(body, 'One.', 'Uno.')");

    first.lk("show").run().exits(1).says("event 1 was changed");
    first.lk("resume").args(["-p", "More."]).run().exits(1).says("failed verification");
    first.lk("path").ok();
    assert_eq!(second.field("state"), "completed");

    edit_ledger(&scene, "UPDATE runs SET summary = '{' WHERE number = 2");
    scene.lk(["doctor"]).run().exits(1).says("the record of run_000001 failed verification");
    assert_eq!(scene.lk(["runs", "--json"]).json()[0]["title"], "Two.");
}
