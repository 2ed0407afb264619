//! Many at once on one ledger and one repository.

use baton_testkit::{Scene, text, write};

use crate::runs::support::Run;

#[test]
fn thirty_two_writers_at_once_lose_no_write() {
    let scene = Scene::new();
    scene.memprove(["begin", "--new-task", "Crowded"]).ok();

    let script = "memprove begin --task 1 && memprove checkpoint create --open $MEMPROVE_CLIENT_SESSION && memprove end";
    let writers: Vec<_> = (0..32)
        .map(|n| scene.sh(script).env("MEMPROVE_CLIENT_SESSION", format!("writer-{n}")).spawn())
        .collect();

    writers.into_iter().for_each(|writer| _ = writer.wait().ok());
    let pack = scene.memprove(["pack", "--json", "--task", "1"]).json();
    let is_writers = |statement: &&baton_testkit::Value| {
        statement["text"].as_str().unwrap().starts_with("writer-")
    };
    assert_eq!(pack["statements"].as_array().unwrap().iter().filter(is_writers).count(), 32);
    scene.memprove(["ledger", "verify"]).ok();
}

#[test]
fn ten_live_runs_at_once_each_keep_their_own_work() {
    let scene = Scene::new();
    let started: Vec<_> = (0..10)
        .map(|n| {
            let ((last, hold), job) = (text("Done.").held(), format!("job-{n}"));
            scene.model.script_for(&job, [write(&job, "x\n"), last]);
            (scene.lk(["run", "--detach", "--name", &job, "-p", &job]).spawn(), hold, job)
        })
        .collect();

    started.iter().for_each(|(_, hold, _)| hold.wait_until_reached());
    let runs = scene.lk(["runs", "--json"]).json();
    assert_eq!(runs.as_array().unwrap().iter().filter(|run| run["state"] == "running").count(), 10);
    started.iter().for_each(|(_, hold, _)| hold.release());

    for (_, _, job) in started {
        let run = Run { scene: &scene, id: job };
        run.completes();
        assert_eq!(run.git(&["diff", "--name-only", "main"]), run.id);
    }
}
