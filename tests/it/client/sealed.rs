//! Nothing of the machine gets into a scene, and nothing of a scene outlives it.

use baton_testkit::{Scene, wait_for, wait_until};

#[test]
fn a_program_taken_off_the_path_cannot_be_found() {
    let scene = Scene::new();
    scene.sh("command -v tmux").ok();
    scene.sh("command -v tmux").env("PATH", scene.path_without(&["tmux"])).run().exits(127);

    scene.unlink("claude");

    scene.command("bash").args(["--login", "-c", "command -v claude"]).run().exits(1);
}

#[test]
fn dropping_a_scene_ends_its_processes_and_no_others() {
    let (scene, other) = (Scene::new(), Scene::new());
    let mut bystander = other.command("sleep").arg("600").spawn();
    scene.sh("setsid sleep 600 >/dev/null 2>&1 &").ok();
    let stray =
        wait_for("the stray", || scene.processes().into_iter().find(|p| p.name() == "sleep"));

    drop(scene);

    let line = format!("/proc/{}/cmdline", stray.pid);
    wait_until("the stray to end", || std::fs::read(&line).unwrap_or_default().is_empty());
    assert!(bystander.is_running());
}

#[test]
fn zellij_is_on_the_path_only_when_asked_for() {
    let scene = Scene::new();
    scene.sh("command -v zellij").run().exits(127);

    scene.link_zellij();

    scene.sh("zellij --version").ok().says("zellij");
}
