//! Interactive Claude Code and a shell, in the private tmux server.

use baton_testkit::{Scene, bash, text};

#[test]
fn a_person_can_hold_a_conversation_and_leave() {
    let scene = Scene::builder().folder("my #1; café").build();
    scene.model.script([text("Hello back."), bash("touch made"), text("It is made.")]);
    let pane = scene.terminal(["claude", "--permission-mode", "manual"]);

    pane.wait_for_prompt();
    pane.type_line("Hello there;");
    pane.wait_for("Hello back.");
    pane.wait_for_prompt();
    pane.type_line("Make a file.");
    pane.answer_dialog("Do you want to proceed?", "Enter");
    pane.wait_for("It is made.");
    pane.type_line("/exit");
    pane.wait_until_closed();

    assert!(scene.exists("made"));
    assert_eq!(scene.model.requests().len(), 3);
    assert!(scene.model.last().first_user_text().contains("Hello there;"));
}

#[test]
fn an_untrusted_project_shows_the_trust_dialog() {
    let scene = Scene::builder().untrusted().build();
    let pane = scene.terminal(["claude"]);

    pane.wait_for("No, exit");
    pane.kill();

    assert!(!pane.is_open());
}

#[test]
fn a_shell_sees_the_size_of_its_pane() {
    let scene = Scene::new();
    let shell = scene.shell();

    shell.resize(91, 17);
    shell.type_line("until stty size | grep 91; do sleep 0.1; done");

    shell.wait_for("17 91");
}
