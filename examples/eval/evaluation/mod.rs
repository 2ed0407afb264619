//! One scenario from start to score. The test suite includes this module too.

mod reader;
mod scenario;
mod score;

use baton_testkit::{Cmd, Scene};

pub use self::reader::Reader;
pub use self::scenario::Scenario;
use self::scenario::{AGENT, Stage};
pub use self::score::Score;

/// `connect` puts a model behind the client.
pub fn evaluate(scenario: Scenario, connect: impl FnOnce(&Scene, Cmd) -> Cmd) -> Score {
    let stage = Stage::set(scenario);
    let client = stage
        .scene
        .claude(["-p", &scenario.prompt(), "--output-format=json"])
        .args(["--permission-mode=acceptEdits", "--max-turns=30"])
        .env("MEMPROVE_AGENT_NAME", AGENT);
    let client = match &stage.parent {
        Some(id) => {
            client.env("MEMPROVE_PARENT_SESSION", id).env("MEMPROVE_AGENT_ROLE", "sub_agent")
        }
        None => client,
    };
    let ran = connect(&stage.scene, client).run();
    Score::of(scenario, &stage, &ran)
}
