//! Whole runs beside the bare client, on the same script.

use std::time::Duration;

use baton_testkit::{Cmd, Engine, Request, Scene, Terminal, bash, hang, text, wait_until};

use crate::files::write_large_file;
use crate::measure::{at_most, interleaved, process, timed, under};

/// What a run adds to the first request, which each later one repeats.
pub fn request() {
    let scene = Scene::new();
    scene.model.respond(|_| text("Done."));
    let size = |request: Request| request.body.to_string().chars().count() as f64 / 1e3;
    scene.claude(["-p", "Go.", "--permission-mode=manual"]).ok();
    let bare = size(scene.model.last());
    scene.model.respond(|_| hang());
    scene.lk(["run", "--detach", "-p", "Go.", "--until", "test -f done.txt"]).ok();
    let ours = size(scene.model.wait_for_text("done.txt"));
    under(
        &format!("what a run adds to the bare client's request of {bare:.1}"),
        ours - bare,
        7.0,
        "thousand characters",
    );
}

pub fn headless() {
    let scene = Scene::new();
    let bare = || scene.claude(["-p", "Go.", "--permission-mode=manual", "--allowedTools=Bash"]);
    let [ours, bare] = hundred_calls(&scene, 15, bare);
    at_most("a headless run of 100 tool calls", ours, ("bare `claude -p`", bare), 1.25);
}

pub fn headless_codex() {
    let scene = Scene::builder().engine(Engine::Codex).build();
    let bare = || scene.codex(["exec", "--sandbox", "danger-full-access", "Go."]);
    let [ours, bare] = hundred_calls(&scene, 5, bare);
    at_most("100 tool calls on Codex", ours, ("bare `codex exec`", bare), 1.25);
}

/// The times of a run and of the bare client.
fn hundred_calls(scene: &Scene, rounds: usize, bare: impl Fn() -> Cmd) -> [f64; 2] {
    let played = |command| {
        scene.model.script((0..100).map(|_| bash("true")).chain([text("Done.")]));
        let time = process(command, None);
        let results = scene.model.last().tool_results();
        assert!(results.len() == 100 && results.iter().all(|result| !result.is_error));
        time
    };
    interleaved(rounds, [&mut || played(scene.lk(["run", "-p", "Go."])), &mut || played(bare())])
}

/// Of a run whose agent is in the middle of a command, with a file to commit. `before` is not timed.
fn taken_over(scene: &Scene, before: impl FnOnce()) -> Duration {
    scene.model.script([bash("echo x > file; sleep 86400")]);
    scene.lk(["run", "--detach", "-p", "Go."]).ok();
    wait_until("the command", || scene.processes().iter().any(|it| it.name() == "sleep"));
    before();
    let time = timed(|| {
        scene.lk(["take-over", "last"]).ok();
        watch_for_prompt(&scene.pane("=loopkeep:"))
    });
    scene.lk(["abort", "last"]).ok();
    time
}

/// Reads the screen at a fixed interval. The test kit's grows, and would add up to a quarter.
fn watch_for_prompt(pane: &Terminal<'_>) {
    let began = std::time::Instant::now();
    while !pane.shows_prompt() {
        assert!(began.elapsed() < Duration::from_secs(60), "no prompt:\n{}", pane.screen());
        std::thread::sleep(Duration::from_millis(15));
    }
}

pub fn take_over() {
    let scene = Scene::new();
    let _server = scene.shell();
    let conversation =
        scene.claude(["-p", "--output-format=json", "Go."]).json()["session_id"].clone();
    let mut ours = || taken_over(&scene, || ());
    let mut beside_file = || {
        let time = taken_over(&scene, || write_large_file(&scene));
        std::fs::remove_file(scene.path("dump.bin")).unwrap();
        time
    };
    let mut bare = || {
        let mut pane: Option<Terminal<'_>> = None;
        let resume =
            ["claude", "--permission-mode=manual", "--resume", conversation.as_str().unwrap()];
        let time = timed(|| watch_for_prompt(pane.insert(scene.terminal(resume))));
        pane.iter().for_each(Terminal::kill);
        wait_until("the client to end", || {
            scene.processes().iter().all(|process| process.name() != "claude")
        });
        time
    };
    let [ours, bare, beside_file] = interleaved(10, [&mut ours, &mut bare, &mut beside_file]);
    at_most(
        "`lk take-over` until the prompt shows",
        ours,
        ("bare `claude --resume` in tmux", bare),
        1.5,
    );
    let work = "the same with a new 500 MB file in the main checkout";
    at_most(work, beside_file, ("without it", ours), 1.25);
}
