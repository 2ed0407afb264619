//! A supervised agent in a pane.

mod approvals;
mod endings;
mod panes;
mod turns;
mod typed;
mod zellij;

use baton_testkit::{Reply, Scene, Terminal, json, loopkeep, text};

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
    loopkeep("end_run", json!({}))
}
