//! What `lk` prints.

mod doctor;
mod run_as_json;
mod run_as_text;

use baton_testkit::{Scene, bash, emit, text};

use super::project;
use crate::runs::support::{ASK_ON_TOUCH, Run};

/// A project whose agent needs one approval, and then delivers a file.
fn scene() -> Scene {
    let scene = project();
    scene.write(".loopkeep/policy.yaml", ASK_ON_TOUCH);
    scene.commit("Add a policy");
    scene.git(["config", "user.name", "Tester"]).ok();
    scene.git(["config", "user.email", "tester@example.invalid"]).ok();
    let work = bash("touch notes.txt && echo hello > notes.txt");
    scene.model.script([work, emit("The notes are written."), text("Done.")]);
    scene
}

fn first_run(scene: &Scene) -> Run<'_> {
    Run { scene, id: "run_000001".into() }
}
