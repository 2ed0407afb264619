//! `go test`, which prints no totals: plain, with `-v`, and with `-json`.
//!
//! A test with subtests is not counted itself, since it passes even when they are all skipped.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::counts::{Counts, Totals};
use crate::evidence::TestFormat;

/// At most this many unfinished packages or parent tests are tracked, which bounds memory.
const MAX_OPEN: usize = 256;

#[derive(Default)]
pub struct Go {
    /// The current package's tests; `None` without `-v`.
    tests: Option<Counts>,
    /// The latest result, held back because any subtests are printed after it.
    held: Option<(String, Counts)>,
    /// With `-json`, the events of packages interleave.
    packages: BTreeMap<String, Counts>,
    /// With `-json`, subtests end first. These packages' tests have had some.
    parents: BTreeSet<(String, String)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: Option<String>,
    #[serde(default)]
    output: String,
}

fn result(word: &str) -> Option<Counts> {
    match word {
        "PASS" | "pass" => Some(Counts::PASSED),
        "FAIL" | "fail" => Some(Counts::FAILED),
        "SKIP" | "skip" => Some(Counts::SKIPPED),
        _ => None,
    }
}

/// Counts a failed package as one failure at least, since it may not have built, or have crashed.
fn with_verdict(tests: Counts, package: Counts) -> Counts {
    Counts { failed: tests.failed.max(package.failed), ..tests }
}

impl Go {
    pub fn read(&mut self, line: &str, totals: &mut Totals) -> Option<()> {
        if line.starts_with("{\"Time\":") || line.starts_with("{\"Action\":") {
            return self.event(serde_json::from_str(line).ok()?, totals);
        }
        if line.starts_with("=== RUN ") {
            self.tests.get_or_insert_default();
        } else if let Some(report) = line.trim_ascii_start().strip_prefix("--- ") {
            let (word, name) = report.split_once(": ")?;
            let (name, result) = (name.split(' ').next()?, result(word)?);
            let tests = self.tests.as_mut()?;
            let (earlier, held) = self.held.replace((name.to_owned(), result))?;
            if !name.strip_prefix(&earlier).is_some_and(|rest| rest.starts_with('/')) {
                tests.add(held);
            }
        } else if line.starts_with("FAIL\t") {
            self.end_package(Counts::FAILED, totals);
        } else if line.starts_with("?   \t") && line.ends_with("[no test files]") {
            totals.add(TestFormat::Go, Counts::default());
        } else if line.starts_with("ok  \t") {
            if line.contains("[no tests to run]") {
                (self.tests, self.held) = (Some(Counts::default()), None);
            }
            self.end_package(Counts::PASSED, totals);
        }
        Some(())
    }

    /// Adds the tests of any package that never ended, so that its failures still count.
    pub fn finish(mut self, totals: &mut Totals) {
        if self.held.is_some() {
            self.end_package(Counts::default(), totals);
        }
        self.packages.into_values().for_each(|tests| totals.add(TestFormat::Go, tests));
    }

    fn end_package(&mut self, package: Counts, totals: &mut Totals) {
        let Some(mut tests) = self.tests.take() else {
            return totals.add(TestFormat::GoPackages, package);
        };
        tests.add(self.held.take().unwrap_or_default().1);
        totals.add(TestFormat::Go, with_verdict(tests, package));
    }

    fn event(&mut self, event: Event, totals: &mut Totals) -> Option<()> {
        let Event { action, package, test, output } = event;
        if output.starts_with("ok  \t") && output.contains("[no tests to run]") {
            self.packages.remove(&package);
        }
        let result = result(&action)?;
        let Some(test) = test else {
            let tests = self.packages.remove(&package).unwrap_or_default();
            self.parents.retain(|(owner, _)| *owner != package);
            totals.add(TestFormat::Go, with_verdict(tests, result));
            return Some(());
        };
        for (slash, _) in test.match_indices('/') {
            if self.parents.len() < MAX_OPEN {
                self.parents.insert((package.clone(), test[..slash].to_owned()));
            }
        }
        // A subtest's own name may hold slashes, so some of the noted parents never end.
        let inside = format!("{test}/");
        self.parents.retain(|(owner, name)| *owner != package || !name.starts_with(&inside));
        if self.parents.remove(&(package.clone(), test)) {
            return Some(());
        }
        if self.packages.len() < MAX_OPEN {
            self.packages.entry(package).or_default().add(result);
        } else {
            totals.add(TestFormat::Go, result);
        }
        Some(())
    }
}
