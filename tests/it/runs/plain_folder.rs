//! Runs in a folder that is no repository.

use baton_testkit::{Scene, text};

use super::support::{Run, assert_has};

#[test]
fn work_changes_hands_in_place_one_run_at_a_time() {
    let scene = Scene::builder().plain().build();
    let run = Run::busy(&scene, "Sort the photos.");
    assert!(scene.exists("unfinished.txt") && run.show()["branch"].is_null());
    scene.lk(["run", "-p", "Another."]).run().exits(1).says("one run at a time");

    let pane = run.take_over();
    scene.model.script([text("By date, then.")]);
    pane.type_line("Sort them by date.");
    pane.wait_for("By date, then.");
    scene.lk(["run", "-p", "Another."]).run().exits(1).says("run_000001 is taken-over");
    let sent = run.hand_back("Moved a few.").text();

    assert_has(
        &sent,
        &["Sort the photos.", "Sort them by date.", "Moved a few.", "not a git repository"],
    );
    assert!(run.events("checkpoint.committed").is_empty() && !scene.exists(".git"));
    run.lk("diff").run().exits(1).says("plain folder");
    let second = Run::busy(&scene, "Another.");
    run.lk("take-over").run().exits(1).says(&format!("{} is running", second.id));
}

#[test]
fn of_several_runs_started_at_once_one_gets_the_folder() {
    let scene = Scene::builder().plain().build();
    scene.model.respond(|_| baton_testkit::hang());

    let racing = [(); 4].map(|()| scene.lk(["run", "--detach", "-p", "Go."]).spawn());

    assert_eq!(racing.map(|racer| racer.wait().code).iter().filter(|&&code| code == 0).count(), 1);
}
