//! Test counts as events store them.
//!
//! Version 0.1.0 can't read an event with a format that it does not know, and may share a server
//! with this one. So a later format is stored as `junit`, which stands for any runner, and its own
//! name goes into `runner`, which that version ignores.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::counts::{TestCounts, TestFormat};

#[derive(Serialize, Deserialize)]
struct Stored {
    format: TestFormat,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    runner: Option<String>,
    passed: u64,
    failed: u64,
    skipped: u64,
}

fn is_known_to_every_version(format: TestFormat) -> bool {
    use TestFormat::{Cargo, Go, GoPackages, Jest, Junit, Nextest, Node, Pytest, Unittest, Vitest};
    [Cargo, Nextest, Pytest, Unittest, Go, GoPackages, Jest, Vitest, Node, Junit].contains(&format)
}

pub fn serialize<S: Serializer>(tests: &Option<TestCounts>, to: S) -> Result<S::Ok, S::Error> {
    let stored = tests.as_ref().map(|&TestCounts { format, passed, failed, skipped }| {
        let runner = (!is_known_to_every_version(format)).then(|| format.name().to_owned());
        let format = if runner.is_some() { TestFormat::Junit } else { format };
        Stored { format, runner, passed, failed, skipped }
    });
    stored.serialize(to)
}

pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<TestCounts>, D::Error> {
    let stored = Option::<Stored>::deserialize(from)?;
    Ok(stored.map(|Stored { format, runner, passed, failed, skipped }| {
        let format = runner.and_then(|name| name.parse().ok()).unwrap_or(format);
        TestCounts { format, passed, failed, skipped }
    }))
}
