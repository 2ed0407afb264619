//! Which Task a landing ends, and when it must not.

use baton_testkit::{Cmd, Postgres, Scene, bash, hang, text};

use super::support::{checkout_state, finished, git, message, person};
use crate::runs::support::{Run, assert_has};
use crate::runs::until::task_state;

const URL: &str = "MEMPROVE_LEDGER_URL";

#[test]
fn a_run_lands_on_its_own_task_whether_that_is_local_or_on_postgres() {
    let mut server = Postgres::new();
    let scene =
        person(Scene::builder().file(".loopkeep/config.yaml", "ledger: { project: calc }\n"));
    let url = server.url();
    let team = |command: Cmd| command.env(URL, &url);
    let state =
        |task| team(scene.memprove(["pack", "--json", "--task", task])).json()["state"].clone();
    let stays = finished(&scene, "Stay local.", "echo x > local.txt");
    let moves = finished(&scene, "Move over.", "echo x > moved.txt");
    moves.leaves_no_process();
    for title in ["Theirs", "Theirs too"] {
        team(scene.memprove(["begin", "--new-task", title])).ok();
        team(scene.memprove(["end"])).ok();
    }
    let export = scene.memprove(["ledger", "export", "--task", "2"]).ok().stdout;
    team(scene.memprove(["ledger", "import", "-"])).stdin(export).ok();

    team(stays.lk("land")).arg("--squash").ok().says("this machine's own ledger");
    assert_eq!(message(&scene), "Stay local");
    assert_eq!(task_state(&scene), "closed");
    team(moves.lk("land")).arg("--squash").ok().says("Task 3 is closed");
    assert_eq!(message(&scene), "Move over");
    assert_eq!(["1", "2", "3"].map(state), ["open", "open", "closed"]);

    // A live run on the local Task 3 is no obstacle to one on the team's.
    scene.model.script([hang()]);
    let (local, asked) = (scene.model.requests().len(), || scene.model.requests().len());
    Run::start(&scene, "Work on.").wait_for("state", "running");
    baton_testkit::wait_until("its first request", || asked() > local);
    scene.model.script([bash("echo x > shared.txt"), text("Done.")]);
    team(scene.lk(["run", "--task", "3", "-p", "More."])).ok();
    let before = checkout_state(&scene);
    scene.lk(["land", "last"]).run().exits(1).says("is on a team's server").says(URL);
    assert_eq!(checkout_state(&scene), before);
    team(scene.lk(["land", "--task", "3"])).ok().says("Task 3 is closed");

    team(scene.lk(["doctor"])).ok().says("has 3 Tasks of the project");
    server.stop();
    team(scene.lk(["doctor"])).run().exits(1).says("FAIL  team").says("unreachable");
}

#[test]
fn an_open_session_or_a_later_commit_keeps_a_task_from_landing() {
    let scene = person(Scene::builder());
    let run = finished(&scene, "Write.", "echo x > a.txt");
    run.leaves_no_process();
    let by_task = || scene.lk(["land", "--task", "1"]).run();
    run.git(&["commit", "--allow-empty", "--message", "Mine"]);
    by_task().exits(1).says("has commits that").says("`lk land run_000001` lands them too");

    let other = [("MEMPROVE_AGENT_NAME", "runner"), ("MEMPROVE_CLIENT_SESSION", "elsewhere")];
    other.iter().fold(scene.memprove(["begin", "--task", "1"]), |c, (k, v)| c.env(k, v)).ok();
    let end = "memprove session end 2 --task 1 --abandoned --reason TEXT";
    by_task().exits(1).says("Session 2 of Task 1 is still open").says("runner").says(end);
    run.lk("land").ok().says("stays open, because Session 2").says("Task 1 is still open");
    assert_has(&git(&scene, "log --format=%s"), &["Mine"]);

    scene.sh(end).ok();
    by_task().exits(0).says("Task 1 is closed");
}

#[test]
fn a_task_stays_open_until_its_last_checkpoint_commit_has_landed() {
    let scene = person(Scene::builder());
    let older = finished(&scene, "Write.", "echo x > a.txt");
    scene.model.script([bash("echo x > b.txt"), text("Done.")]);
    scene.lk(["run", "--task", "1"]).ok();

    older.lk("land").ok().says("`lk land --task 1` lands it").says("Task 1 is still open");

    scene.lk(["land", "--task", "1"]).ok().says("Task 1 is closed");
}
