//! One scenario from start to score. The test suite includes this module too.

mod reader;
mod scenario;
mod score;

use baton_testkit::{Cmd, Scene};

pub use self::reader::Reader;
pub use self::scenario::Scenario;
use self::scenario::{AGENT, Setup};
pub use self::score::Score;

/// `connect` puts a model behind the client.
pub fn evaluate(scenario: Scenario, connect: impl FnOnce(&Scene, Cmd) -> Cmd) -> Score {
    let setup = Setup::set(scenario);
    let client = setup
        .scene
        .claude(["-p", &scenario.prompt(), "--output-format=json"])
        .args(["--permission-mode=acceptEdits", "--max-turns=30"])
        .env("MEMPROVE_AGENT_NAME", AGENT);
    let client = match &setup.parent {
        Some(id) => {
            client.env("MEMPROVE_PARENT_SESSION", id).env("MEMPROVE_AGENT_ROLE", "sub_agent")
        }
        None => client,
    };
    let ran = connect(&setup.scene, client).run();
    Score::of(scenario, &setup, &ran)
}
