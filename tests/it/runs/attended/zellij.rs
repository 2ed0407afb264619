//! Runs in zellij, seen through a client that a person has attached.

use baton_testkit::{Ran, Scene, Terminal, emit, text};

use crate::runs::support::{Run, assert_has};

fn scene() -> Scene {
    let scene = Scene::new();
    scene.link_zellij();
    scene.configure("mux: { driver: zellij }\n");
    scene.write(scene.home().join(".config/zellij/config.kdl"), "on_force_close \"quit\"\n");
    scene
}

/// Follows the directions that a command gave.
fn attach<'a>(scene: &'a Scene, ran: &Ran) -> Terminal<'a> {
    let directions = ran.stderr.lines().find_map(|line| line.strip_prefix("To reach its pane: "));
    let person = scene.terminal(["sh", "-c", directions.unwrap()]);
    person.resize(160, 50);
    person
}

#[test]
fn an_attended_run_opens_and_closing_its_pane_ends_it() {
    let scene = scene();
    scene.model.script([emit("It works."), text("Over to you.")]);

    let started = scene.lk(["run", "--attended", "--detach", "--name=painter", "-p", "Go."]).ok();

    let person = attach(&scene, &started);
    person.wait_for("Over to you.");
    // Zellij draws its tab bar in its own time.
    person.wait_for("automation");
    assert_has(&person.wait_for("your turn"), &["painter", "automation"]);
    person.keys(["C-p"]);
    person.wait_for("Close");
    // The tab began with a shell, on the left.
    person.keys(["l", "x"]);
    scene.lk(["wait", "1"]).ok().says("its pane was closed");
}

#[test]
fn a_take_over_opens_and_the_hand_back_closes_its_pane() {
    let scene = scene();
    let run = Run::busy(&scene, "Rework the parser.");

    let person = attach(&scene, &run.lk("take-over").ok());

    person.wait_for("Rework the parser.");
    person.wait_for("taken over");
    run.write("mine.txt", "mine\n");
    assert_has(&run.hand_back("Mine.").newest_user_text(), &["added mine.txt"]);
    person.wait_for_screen("the pane gone", |screen| !screen.contains("Rework the parser."));
}
