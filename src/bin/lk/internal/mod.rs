//! The hidden verbs, which Baton and the engine start and no person types.

pub mod hook;
pub mod keep;
pub mod status_line;
pub mod tools;

use baton_core::failure::Failure;
use baton_keeper::agent::{Line, Request};

fn ask_keeper(request: &Request) -> Result<String, Failure> {
    Line::find().ok_or_else(|| Failure::new("this only works inside a run"))?.ask(request)
}
