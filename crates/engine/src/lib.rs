//! The agent programs that a run can use. An adapter turns what its engine does into the machine's
//! signals, and the machine's responses into what the engine understands.

pub mod check;
mod claude;
mod programs;
pub mod self_test;
pub mod setup;
mod traits;

pub use programs::{Programs, find_on_path};
pub use traits::*;

/// Every engine that Baton has an adapter for.
pub fn all() -> &'static [&'static dyn Engine] {
    &[&claude::Claude]
}

/// The engine of a run or a client that names none.
pub fn default_engine() -> &'static dyn Engine {
    &claude::Claude
}
