//! What is kept of a command that ran: its result, its test counts and the end of its output.

mod counts;
mod json_text;
mod lines;
mod marks;
mod masked_json;
mod runners;
mod secret_shapes;
mod secrets;
mod stored;
mod transcript;

use serde::{Deserialize, Serialize};

use crate::launch::Exit;

pub use counts::{TestCounts, TestFormat, UnknownFormat};
pub use secret_shapes::MASK;
pub use secrets::{Secrets, mask, mask_prose};
pub use transcript::{MAX_TAIL_BYTES, Stream, Transcript, is_go_progress};

/// A command's result, as `memprove run` or a keeper saw it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    pub exit: Exit,
    pub duration_ms: u64,
    /// The test counts, or `None` when the output had no test runner's summary.
    #[serde(default, with = "stored")]
    pub tests: Option<TestCounts>,
    /// The end of the output, bounded, without colour and with secrets masked.
    pub tail: String,
}
