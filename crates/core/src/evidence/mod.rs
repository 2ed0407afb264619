//! What is kept of a command that ran: its result, its test counts and the end of its output.

mod lines;
mod runners;
mod secrets;
mod transcript;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::launch::Exit;

pub use secrets::{MASK, Secrets, mask};
pub use transcript::{MAX_TAIL_BYTES, Stream, Transcript};

/// A command's result, as `memprove run` or a keeper saw it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    pub exit: Exit,
    pub duration_ms: u64,
    /// The test counts, or `None` when the output had no test runner's summary.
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
    /// `go test` without `-v` or `-json` names no passed test, so these counts are of packages.
    GoPackages,
    Jest,
    Vitest,
    Node,
    Junit,
}

impl TestFormat {
    /// What `--test-format` takes. `go` covers `go-packages`, and JUnit comes from a file.
    const CHOICES: [Self; 8] = [
        Self::Cargo,
        Self::Nextest,
        Self::Pytest,
        Self::Unittest,
        Self::Go,
        Self::Jest,
        Self::Vitest,
        Self::Node,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Cargo => "cargo",
            Self::Nextest => "nextest",
            Self::Pytest => "pytest",
            Self::Unittest => "unittest",
            Self::Go => "go",
            Self::GoPackages => "go-packages",
            Self::Jest => "jest",
            Self::Vitest => "vitest",
            Self::Node => "node",
            Self::Junit => "junit",
        }
    }
}

impl fmt::Display for TestFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the formats are {}; for any other runner, use `--junit FILE`",
    TestFormat::CHOICES.map(TestFormat::name).join(", ")
)]
pub struct UnknownFormat;

impl FromStr for TestFormat {
    type Err = UnknownFormat;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let named = |format: &Self| format.name().eq_ignore_ascii_case(name);
        Self::CHOICES.into_iter().find(named).ok_or(UnknownFormat)
    }
}
