//! Whole runs beside the bare client, on the same script.

use baton_testkit::{Scene, Terminal, bash, text, wait_until};

use crate::measure::{at_most, interleaved, process, timed};

pub fn headless() {
    let scene = Scene::new();
    let played = |command| {
        scene.model.script((0..100).map(|_| bash("true")).chain([text("Done.")]));
        let time = process(command, None);
        let results = scene.model.last().tool_results();
        assert!(results.len() == 100 && results.iter().all(|result| !result.is_error));
        time
    };
    let [ours, bare] = interleaved(
        20,
        [&mut || played(scene.lk(["run", "-p", "Go."])), &mut || {
            played(scene.claude(["-p", "Go.", "--permission-mode=manual", "--allowedTools=Bash"]))
        }],
    );
    at_most("a headless run of 100 tool calls", ours, ("bare `claude -p`", bare), 1.25);
}

/// Of a run whose agent is in the middle of a command, with a file to commit.
pub fn take_over() {
    let scene = Scene::new();
    let _server = scene.shell();
    let conversation =
        scene.claude(["-p", "--output-format=json", "Go."]).json()["session_id"].clone();
    let mut ours = || {
        scene.model.script([bash("echo x > file; sleep 86400")]);
        scene.lk(["run", "--detach", "-p", "Go."]).ok();
        wait_until("the command", || {
            scene.processes().iter().any(|process| process.name() == "sleep")
        });
        let time = timed(|| {
            scene.lk(["take-over", "last"]).ok();
            scene.pane("=loopkeep:").wait_for_prompt()
        });
        scene.lk(["abort", "last"]).ok();
        time
    };
    let mut bare = || {
        let mut pane: Option<Terminal<'_>> = None;
        let resume =
            ["claude", "--permission-mode=manual", "--resume", conversation.as_str().unwrap()];
        let time = timed(|| pane.insert(scene.terminal(resume)).wait_for_prompt());
        pane.iter().for_each(Terminal::kill);
        wait_until("the client to end", || {
            scene.processes().iter().all(|process| process.name() != "claude")
        });
        time
    };
    let [ours, bare] = interleaved(10, [&mut ours, &mut bare]);
    at_most(
        "`lk take-over` until the prompt shows",
        ours,
        ("bare `claude --resume` in tmux", bare),
        1.5,
    );
}
