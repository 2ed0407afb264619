//! Recognising test runners' summaries, a line at a time.
//!
//! Every line of output passes through here, so each reader gives up on its first few bytes.

mod go;
mod javascript;
mod python;
mod rust;

use super::{TestCounts, TestFormat};

/// The readers of one stream, for summaries that take several lines.
#[derive(Default)]
pub struct Runners {
    libtest: rust::Libtest,
    unittest: python::Unittest,
    go: go::Go,
    suites: javascript::Suites,
    node: javascript::Node,
}

impl Runners {
    pub fn read(&mut self, line: &str, totals: &mut Totals) {
        let unindented = line.trim_ascii_start();
        if unindented.is_empty() {
            return;
        }
        self.libtest.read(line, totals);
        rust::nextest(unindented, totals);
        python::pytest(line, totals);
        self.unittest.read(line, totals);
        self.go.read(line, totals);
        self.suites.read(unindented, totals);
        self.node.read(line, totals);
    }

    pub fn finish(self, totals: &mut Totals) {
        self.go.finish(totals);
    }
}

#[derive(Clone, Copy, Default)]
struct Tally {
    passed: u64,
    failed: u64,
    skipped: u64,
}

impl Tally {
    const PASSED: Self = Self { passed: 1, failed: 0, skipped: 0 };
    const FAILED: Self = Self { passed: 0, failed: 1, skipped: 0 };
    const SKIPPED: Self = Self { passed: 0, failed: 0, skipped: 1 };

    /// Reads a list such as `2 passed, 1 failed`. Each of `words` lists the labels that mean
    /// passed, failed and skipped; other labels count for nothing.
    fn read<'a>(items: impl Iterator<Item = &'a str>, words: [&[&str]; 3]) -> Self {
        let mut sums = [0; 3];
        for (number, label) in items.filter_map(numbered) {
            if let Some(kind) = words.iter().position(|labels| labels.contains(&label)) {
                sums[kind] += number;
            }
        }
        let [passed, failed, skipped] = sums;
        Self { passed, failed, skipped }
    }

    fn add(&mut self, other: Self) {
        self.passed += other.passed;
        self.failed += other.failed;
        self.skipped += other.skipped;
    }

    fn total(self) -> u64 {
        self.passed + self.failed + self.skipped
    }
}

/// A count. It is read as 32 bits, so that sums of them have room.
fn number(digits: &str) -> Option<u64> {
    digits.parse::<u32>().ok().map(u64::from)
}

/// Splits `2 passed`.
fn numbered(item: &str) -> Option<(u64, &str)> {
    let (digits, label) = item.trim().split_once(' ')?;
    Some((number(digits)?, label))
}

/// What the summaries of both streams come to.
#[derive(Default)]
pub struct Totals {
    formats: Vec<(TestFormat, Tally)>,
    /// libtest summaries of exactly one test, which under nextest are echoes.
    lone: Option<Tally>,
    /// Test binaries that cargo reported as failed, with or without a summary.
    failed_binaries: u64,
}

impl Totals {
    fn of(&mut self, format: TestFormat) -> &mut Tally {
        let known = self.formats.iter().position(|(known, _)| *known == format);
        let at = known.unwrap_or_else(|| {
            self.formats.push((format, Tally::default()));
            self.formats.len() - 1
        });
        &mut self.formats[at].1
    }

    fn add(&mut self, format: TestFormat, tally: Tally) {
        self.of(format).add(tally);
    }

    /// Where several runners ran, the sum carries the name of the one with the most tests.
    pub fn sum(mut self, only: Option<TestFormat>) -> Option<TestCounts> {
        let nextest = self.formats.iter().any(|(format, _)| *format == TestFormat::Nextest);
        if let Some(lone) = self.lone.filter(|_| !nextest) {
            self.add(TestFormat::Cargo, lone);
        }
        if let failed @ 1.. = self.failed_binaries {
            let cargo = self.of(TestFormat::Cargo);
            cargo.failed = cargo.failed.max(failed);
        }
        self.formats.retain(|&(format, _)| {
            only.is_none_or(|only| {
                only == format || (only, format) == (TestFormat::Go, TestFormat::GoPackages)
            })
        });
        let largest =
            self.formats.iter().max_by_key(|(format, tally)| (tally.total(), format.name()));
        let format = largest.map(|&(format, _)| format).or(only)?;
        let mut sum = Tally::default();
        self.formats.iter().for_each(|&(_, tally)| sum.add(tally));
        Some(TestCounts { format, passed: sum.passed, failed: sum.failed, skipped: sum.skipped })
    }
}
