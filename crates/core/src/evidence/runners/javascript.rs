//! Jest, Vitest, Mocha and node's own runner.

use super::counts::{Counts, Totals, number, numbered};
use crate::evidence::TestFormat;

const LABELS: [&[&str]; 3] =
    [&["passed"], &["failed", "error", "errors"], &["skipped", "todo", "expected fail"]];

/// Jest and Vitest, which both print a line on files and then one on tests.
#[derive(Default)]
pub struct Suites(State);

#[derive(Default)]
enum State {
    #[default]
    Idle,
    /// A file that fails to load has no failed test, and shows only in this count.
    AfterFiles {
        format: TestFormat,
        failed: u64,
    },
    AfterVitest,
}

impl Suites {
    pub fn read(&mut self, line: &str, totals: &mut Totals) {
        let parsed = |counts: &str| Counts::read(counts.split([',', '|', '(']), LABELS);
        let files = |format, counts| State::AfterFiles { format, failed: parsed(counts).failed };
        self.0 = if let Some(counts) = line.strip_prefix("Test Suites: ") {
            files(TestFormat::Jest, counts)
        } else if let Some(counts) = line.strip_prefix("Test Files  ") {
            files(TestFormat::Vitest, counts)
        } else if let State::AfterFiles { format, failed } = self.0
            && let Some(counts) = line.strip_prefix("Tests")
        {
            let tests = parsed(counts.trim_start_matches(':'));
            totals.add(format, Counts { failed: tests.failed.max(failed), ..tests });
            if format == TestFormat::Vitest { State::AfterVitest } else { State::Idle }
        } else if let State::AfterVitest = self.0
            && let Some(counts) = line.trim_start_matches("Type ").strip_prefix("Errors  ")
        {
            // A type error is among the failed tests already; an unhandled error is not.
            if line.starts_with("Errors") {
                totals.add(TestFormat::Vitest, parsed(counts));
            }
            State::AfterVitest
        } else {
            if line.starts_with("No tests found, exiting with code") {
                totals.add(TestFormat::Jest, Counts::default());
            } else if line.starts_with("No test files found, exiting with code") {
                totals.add(TestFormat::Vitest, Counts::default());
            }
            State::Idle
        };
    }
}

/// The block from `tests 5` to `duration_ms 12.3`, as the tap and spec reporters print it.
#[derive(Default)]
pub struct Node(Option<Counts>);

impl Node {
    pub fn read(&mut self, line: &str, totals: &mut Totals) -> Option<()> {
        let so_far = self.0.take();
        let (label, value) =
            line.strip_prefix("# ").or_else(|| line.strip_prefix("ℹ "))?.split_once(' ')?;
        let mut parsed = if label == "tests" { Counts::default() } else { so_far? };
        match label {
            "pass" => parsed.passed += number(value)?,
            "fail" | "cancelled" => parsed.failed += number(value)?,
            "skipped" | "todo" => parsed.skipped += number(value)?,
            "duration_ms" => {
                totals.add(TestFormat::Node, parsed);
                return Some(());
            }
            _ => {}
        }
        self.0 = Some(parsed);
        Some(())
    }
}

/// `2 passing (3ms)`, and the lines on pending and failing tests that may follow it.
#[derive(Default)]
pub struct Mocha {
    in_summary: bool,
}

impl Mocha {
    pub fn read(&mut self, line: &str, totals: &mut Totals) -> Option<()> {
        let in_summary = std::mem::take(&mut self.in_summary);
        let (count, label) = numbered(line)?;
        let mut counts = Counts::default();
        match label {
            "pending" if in_summary => counts.skipped = count,
            "failing" if in_summary => counts.failed = count,
            _ => {
                let time = label.strip_prefix("passing (")?.strip_suffix(')')?;
                number(time.strip_suffix(['s', 'm', 'h'])?.trim_end_matches('m'))?;
                counts.passed = count;
            }
        }
        self.in_summary = true;
        totals.add(TestFormat::Mocha, counts);
        Some(())
    }
}
