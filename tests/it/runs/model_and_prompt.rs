//! `--model`, `--effort` and `-p -`, by what the model is sent.

use baton_testkit::{Request, Scene};

use super::support::{Run, assert_has, assert_lacks, long_command};

#[track_caller]
fn assert_sent(request: &Request, model: &str, effort: &str) {
    assert_has(&request.model(), &[model]);
    assert_eq!(request.body["output_config"]["effort"], effort);
}

#[test]
fn a_run_keeps_its_model_and_effort_until_a_resume_changes_them() {
    let scene = Scene::new();
    scene.configure("engine: { model: sonnet, effort: high }\n");
    scene.model.script([long_command()]);
    let start = scene.lk(["run", "--detach", "-p", "Work.", "--effort", "LOW"]);
    let id = start.env("CLAUDE_CODE_EFFORT_LEVEL", "max").ok().stdout.trim().to_owned();
    let run = Run { scene: &scene, id };
    run.wait_for_long_command();
    assert_sent(&scene.model.last(), "sonnet", "low");
    run.lk("resume").args(["--model", "opus"]).run().exits(1).says("lk pause");

    run.take_over().type_line("Where are we?");
    assert_sent(&scene.model.wait_for_text("Where are we?"), "sonnet", "low");
    assert_sent(&run.hand_back("Looked."), "sonnet", "low");

    for (options, effort) in
        [(&["--model", "opus"][..], "low"), (&["--effort", "max"], "max"), (&[], "max")]
    {
        run.lk("resume").args(["-p", "More."]).args(options).ok();
        run.completes();
        assert_sent(&scene.model.last(), "opus", effort);
    }
    assert_eq!([run.field("model"), run.field("effort")], ["opus", "max"]);
    run.lk("resume").args(["--effort", "extreme"]).run().exits(2).says("xhigh");
}

#[test]
fn a_prompt_comes_from_standard_input() {
    let scene = Scene::new();
    scene.lk(["run", "-p", "-"]).stdin("\n").run().exits(1).says("standard input is empty");

    let ran = scene.lk(["run", "-p", "-"]).stdin("\u{feff}First line\r\n$(second) line\r\n").ok();

    let sent = scene.model.last().first_user_text();
    assert_has(&sent, &["First line\n$(second) line"]);
    assert_lacks(&sent, &["\u{feff}", "\r"]);
    assert!(ran.stdout.starts_with("run_000001"));
    scene.lk(["resume", "last", "-p", "-"]).stdin("A follow-up.\n").ok();
    scene.lk(["wait", "last"]).ok();
    assert_has(&scene.model.last().newest_user_text(), &["A follow-up."]);
}

#[test]
fn at_a_terminal_the_prompt_is_typed() {
    let scene = Scene::new();
    let shell = scene.shell();
    shell.type_text("lk run -p -");
    shell.keys(["Enter"]);
    shell.wait_for("Ctrl-D");

    shell.type_text("Typed by hand");
    shell.keys(["Enter", "C-d"]);

    scene.model.wait_for_text("Typed by hand");
    shell.wait_for("completed");
}
