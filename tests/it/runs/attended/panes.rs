//! Where an attended run opens, and what it gets there.

use baton_testkit::{Scene, bash, text};

use crate::runs::support::{Run, assert_has, assert_lacks};

#[test]
fn the_pane_is_in_the_configured_place_with_the_callers_environment_and_keeps_no_secret() {
    let scene = Scene::new();
    scene.configure("mux: { driver: tmux, space: night, tab: agents }\n");
    let server = scene.tmux(["new-session", "-d", "-s", "old", "sleep 600"]);
    server.env("STALE", "from-the-server").ok();
    let secret = format!("secret-{}", std::process::id());
    scene.model.script([bash("echo \"stale=$STALE length=${#TOKEN}.\""), text("Over to you.")]);

    let started = scene.lk(["run", "--attended", "--detach", "--name=painter", "-p", "Look."]);
    started.env("TOKEN", &secret).ok().says("tmux attach");

    let run = Run { scene: &scene, id: "run_000001".into() };
    let pane = run.pane();
    pane.wait_for("Over to you.");
    let place = |pane: &str| scene.tmux(["display", "-p", "-t", pane, "#S #W #T"]).ok().stdout;
    assert_has(&place(pane.id()), &["night agents", "painter"]);
    assert_eq!(
        scene.model.last().last_tool_result().text,
        format!("stale= length={}.", secret.len())
    );
    assert!(scene.processes_with(&secret).is_empty());
    assert_lacks(&scene.tmux(["show-environment", "-t", "night"]).ok().stdout, &[&secret]);
    scene.command("grep").args(["-rl", "-D", "skip", &secret]).arg(scene.root()).run().exits(1);

    let other = Run::start(&scene, "Headless.");
    assert_has(&place(other.take_over().id()), &["night agents"]);
}

#[test]
fn with_no_multiplexer_it_takes_this_terminal_and_gives_it_back_as_it_was() {
    let scene = Scene::new();
    scene.configure("mux: { driver: none }\n");
    scene.lk(["run", "--attended", "-p", "Go."]).run().exits(1).says("needs a terminal");
    let shell = scene.shell();
    let modes = || {
        let flags =
            "#{alternate_on} #{cursor_flag} #{mouse_any_flag} #{keypad_cursor_flag} #{pane_tty}";
        let flags = scene.tmux(["display", "-p", "-t", shell.id(), flags]).ok().stdout;
        let tty = flags.split_whitespace().last().unwrap();
        flags.clone() + &scene.command("stty").args(["-g", "-F", tty]).ok().stdout
    };
    // While the shell reads a line, it has modes of its own.
    shell.type_line("echo ready$?; read");
    shell.wait_for("ready0");
    let before = modes();

    for (nth, way_out) in ["exit", "abort", "kill"].into_iter().enumerate() {
        shell.keys(["Enter"]);
        scene.model.script([text(format!("Reply {nth}."))]);
        shell.type_line(&format!("lk run --attended -p Go.; echo \"left {nth} with $?\"; read"));
        shell.wait_for(&format!("Reply {nth}."));
        let run = Run { scene: &scene, id: (nth + 1).to_string() };
        assert!(run.show()["pane"].is_null());
        match way_out {
            "exit" => shell.type_line("/exit"),
            "abort" => _ = run.lk("abort").ok(),
            _ => run.engines()[0].signal(baton_testkit::Signal::KILL),
        }
        shell.wait_for(&format!("left {nth} with 1"));
        assert_eq!(modes(), before, "after {way_out}");
    }
}

#[test]
fn a_workflow_overrides_the_configs_place_and_is_warned_of_what_has_no_counterpart() {
    let extras = "execution_mode: attended, mux: { driver: herdr, session: night }";
    let workflow = format!("---\non: manual\nx-loopkeep: {{ {extras} }}\n---\nLook.\n");
    let scene = Scene::builder().file(".loopkeep/workflows/look.md", &workflow).build();
    scene.configure("mux: { driver: tmux, space: day, tab: agents }\n");

    scene.lk(["run", "look", "--detach"]).ok().says("`herdr` is not supported");

    let pane = Run { scene: &scene, id: "1".into() }.field("pane");
    assert_eq!(scene.tmux(["display", "-p", "-t", &pane, "#S #W"]).ok().stdout, "night agents\n");
}
