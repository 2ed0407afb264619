//! A supervised agent in a pane.

mod approvals;
mod endings;
mod panes;
mod turns;
mod zellij;

use baton_testkit::{Reply, Scene, Terminal, json, text, tool};

use super::support::Run;

/// Started with these replies, and at the person's first turn.
#[track_caller]
fn attend<'a>(
    scene: &'a Scene,
    replies: impl IntoIterator<Item = Reply>,
) -> (Run<'a>, Terminal<'a>) {
    scene.model.script(replies.into_iter().chain([text("Over to you.")]));
    let run = Run::start_with(scene, "Begin.", &["--attended"]);
    let pane = run.pane();
    pane.wait_for("Over to you.");
    run.wait_for("turn", "person");
    (run, pane)
}

fn end_run() -> Reply {
    tool("mcp__loopkeep__end_run", json!({}))
}

fn configure(scene: &Scene, config: &str) {
    scene.write(scene.home().join(".config/loopkeep/config.yaml"), config);
}
