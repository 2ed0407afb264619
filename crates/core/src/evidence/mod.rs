//! What a command that ran has to show: its result, its test counts and the end of its output.

use serde::{Deserialize, Serialize};

use crate::launch::Exit;

/// A command's result, as `memprove run` or a keeper saw it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    pub exit: Exit,
    pub duration_ms: u64,
    /// `None` when the output held no test runner's summary.
    pub tests: Option<TestCounts>,
    /// The end of the output, bounded, without colour and with secrets masked.
    pub tail: String,
}

/// The sum of every summary in a command's output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestCounts {
    pub format: TestFormat,
    pub passed: u64,
    /// Errors count as failures.
    pub failed: u64,
    pub skipped: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TestFormat {
    Cargo,
    Nextest,
    Pytest,
    Unittest,
    Go,
    Jest,
    Vitest,
    Node,
    Junit,
}
