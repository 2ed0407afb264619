//! How many tests passed, failed and were skipped, and which runner said so.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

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
    Ctest,
    Gtest,
    Rspec,
    Minitest,
    Maven,
    Gradle,
    Dotnet,
    Phpunit,
    Mocha,
    Tap,
    Prove,
}

impl TestFormat {
    /// What `--test-format` takes. `go` covers `go-packages`, and JUnit comes from a file.
    const CHOICES: [Self; 19] = [
        Self::Cargo,
        Self::Nextest,
        Self::Pytest,
        Self::Unittest,
        Self::Go,
        Self::Jest,
        Self::Vitest,
        Self::Node,
        Self::Ctest,
        Self::Gtest,
        Self::Rspec,
        Self::Minitest,
        Self::Maven,
        Self::Gradle,
        Self::Dotnet,
        Self::Phpunit,
        Self::Mocha,
        Self::Tap,
        Self::Prove,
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
            Self::Ctest => "ctest",
            Self::Gtest => "gtest",
            Self::Rspec => "rspec",
            Self::Minitest => "minitest",
            Self::Maven => "maven",
            Self::Gradle => "gradle",
            Self::Dotnet => "dotnet",
            Self::Phpunit => "phpunit",
            Self::Mocha => "mocha",
            Self::Tap => "tap",
            Self::Prove => "prove",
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
