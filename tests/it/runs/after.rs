//! `lk run --after`.

use baton_testkit::{Hold, Scene, Signal, bash, json, no_credit, text, wait_until};

use super::support::{Run, assert_has};

/// A run whose agent has written `a.txt`, and gets `last` once the hold is released.
fn at_work<'a>(scene: &'a Scene, last: baton_testkit::Reply, options: &[&str]) -> (Run<'a>, Hold) {
    let (last, hold) = last.held();
    scene.model.script_for("Step A", [bash("echo a > a.txt"), last]);
    let run = Run::start_with(scene, "Step A", options);
    hold.wait_until_reached();
    (run, hold)
}

fn after<'a>(earlier: &Run<'a>, prompt: &str) -> Run<'a> {
    Run::start_with(earlier.scene, prompt, &["--after", &earlier.id])
}

fn kill_followers(scene: &Scene) {
    let followers = || scene.processes_with("__follow");
    followers().iter().for_each(|follower| follower.signal(Signal::KILL));
    wait_until("the followers to die", || followers().is_empty());
}

#[test]
fn a_chain_starts_from_each_runs_work_with_the_environment_that_queued_it() {
    let scene = Scene::new();
    let (first, hold) = at_work(&scene, text("Done."), &[]);
    scene.model.script_for("Step B", [bash("echo $COLOUR | cat a.txt - > b.txt"), text("Done.")]);
    scene.model.script_for("Step C", [bash("cp b.txt c.txt"), text("Done.")]);

    let queued = scene.lk(["run", "--detach", "--after", "last", "-p", "Step B"]);
    let id = queued.env("COLOUR", "teal").ok().says("waits for run_000001").stdout;
    let second = Run { scene: &scene, id: id.trim().into() };
    let third = after(&second, "Step C");

    let shown = second.show();
    assert_eq!(
        (&shown["state"], &shown["queued_for"]),
        (&json!("queued"), &json!({ "run": first.id }))
    );
    assert!(["task", "branch", "keeper_pid"].iter().all(|field| shown[field].is_null()), "{shown}");
    second.lk("path").run().exits(1).says("no worktree");
    second.lk("diff").ok().says("changed nothing");
    second.lk("resume").run().exits(1).says("waits for run_000001");
    second.lk("wait").args(["--timeout", "1s"]).run().exits(124);
    hold.release();
    // With no `lk` command to help it along.
    scene.model.wait_for_text("Step C");
    third.completes();
    assert_eq!(scene.read(third.path("c.txt")), "a\nteal\n");
    assert_eq!((third.field("builds_on"), &third.show()["queued_for"]), (second.id, &json!(null)));
    third.leaves_no_process();
}

#[test]
fn commands_in_another_shell_at_that_moment_do_not_give_it_their_environment() {
    let scene = Scene::new();
    let (first, _hold) = at_work(&scene, text("Never."), &[]);
    let queue = || {
        let queued = scene.lk(["run", "--detach", "--after", &first.id, "-p", "Step B"]);
        queued.env("COLOUR", "teal").ok();
    };

    std::thread::scope(|threads| {
        let queueing = threads.spawn(|| (0..5).for_each(|_| queue()));
        while !queueing.is_finished() {
            scene.lk(["status"]).ok();
        }
    });

    let followers = || scene.processes_with("__follow");
    wait_until("one follower for each run", || followers().len() == 5);
    for follower in followers() {
        assert_has(&scene.read(format!("/proc/{}/environ", follower.pid)), &["COLOUR=teal"]);
    }
}

#[test]
fn a_failure_passes_down_the_chain_and_a_resume_queues_a_run_again() {
    let scene = Scene::new();
    let (first, hold) = at_work(&scene, no_credit(), &[]);
    let second = after(&first, "Step B");
    let third = after(&second, "Step C");

    hold.release();

    third.lk("wait").run().exits(1).says("run_000002, which it is to build on, has failed");
    assert_has(&second.notes(), &["did not start", "run_000001", "`lk resume run_000002`"]);
    second.lk("resume").run().exits(1).says("`lk resume run_000001`");
    scene.lk(["run", "--after", "1", "-p", "Go."]).run().exits(1).says("has failed");
    scene.model.clear_script();
    scene.model.respond(|_| text("Done."));
    first.lk("resume").ok();
    second.lk("resume").ok().says("queued again");
    second.completes();
    assert_eq!((scene.read(second.path("a.txt")), second.notes()), ("a\n".into(), String::new()));
}

#[test]
fn it_outlasts_a_pause_a_lost_keeper_and_the_loss_of_its_own_process() {
    let scene = Scene::new();
    let (first, _hold) = at_work(&scene, text("Never."), &[]);
    let second = after(&first, "Step B");
    scene.model.respond(|_| text("Done."));

    first.keeper().signal(Signal::KILL);
    first.wait_for("state", "interrupted");
    let (last, hold) = text("Never.").held();
    scene.model.script_for("Step A", [last]);
    first.lk("resume").ok();
    hold.wait_until_reached();
    first.lk("pause").ok();
    kill_followers(&scene);
    assert_eq!(second.field("state"), "queued");
    first.lk("resume").ok();

    second.completes();
    assert_eq!(scene.read(second.path("a.txt")), "a\n");
}

#[test]
fn the_daemon_replaces_its_process_and_an_abort_ends_it() {
    let scene = Scene::new();
    let (first, hold) = at_work(&scene, text("Done."), &[]);
    let (cancelled, second) = (after(&first, "Step X"), after(&first, "Step B"));
    cancelled.lk("abort").ok();
    scene.lk(["daemon", "start"]).ok();

    scene.processes_with("__follow").iter().for_each(|follower| follower.signal(Signal::KILL));
    hold.release();

    scene.model.wait_for_text("Step B");
    second.completes();
    assert!(!scene.model.requests().iter().any(|request| request.contains("Step X")));
    cancelled.lk("resume").run().exits(1).says("has not started");
    scene.lk(["run", "--after", &cancelled.id, "-p", "Go."]).run().exits(1).says("was aborted");
}

#[test]
fn in_a_plain_folder_the_queued_runs_take_turns() {
    let scene = Scene::builder().plain().build();
    let (first, hold) = at_work(&scene, text("Done."), &[]);
    scene.model.respond(|_| text("Done."));
    let later = [after(&first, "Step B"), after(&first, "Step C")];

    hold.release();

    later.iter().for_each(Run::completes);
}

#[test]
fn another_projects_run_and_a_second_starting_point_are_refused() {
    let scene = Scene::new();
    Run::start(&scene, "Go.").completes();
    let run = || scene.lk(["run", "-p", "Go.", "--after", "1"]);
    for other in ["--dirty", "--from=HEAD", "--task=1"] {
        run().arg(other).run().exits(2);
    }
    scene.write(scene.root().join("other/file"), "");
    run().cwd(scene.root().join("other")).run().exits(1).says("another project");
}

#[test]
fn an_attended_one_opens_its_pane_on_the_earlier_runs_work() {
    let scene = Scene::new();
    let (first, hold) = at_work(&scene, text("Done."), &[]);
    scene.model.script_for("Step B", [text("Over to you.")]);
    let second = Run::start_with(&scene, "Step B", &["--attended", "--after", &first.id]);
    assert!(second.show()["pane"].is_null());

    hold.release();

    second.wait_for("turn", "person");
    second.pane().wait_for("Over to you.");
    assert_eq!(scene.read(second.path("a.txt")), "a\n");
}
