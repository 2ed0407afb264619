//! The hidden verbs, which Baton and the engine start and no person types.

pub mod follow;
pub mod hook;
pub mod keep;
pub mod self_test;
pub mod status_line;
pub mod tools;

use baton_core::failure::Failure;
use baton_keeper::agent::{AgentClient, Request};

fn ask_keeper(request: &Request) -> Result<String, Failure> {
    AgentClient::find().ok_or_else(|| Failure::new("this only works inside a run"))?.ask(request)
}
