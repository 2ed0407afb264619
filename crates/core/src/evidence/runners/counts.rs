//! Adding up the test counts that the runners' summaries give.

use crate::evidence::{TestCounts, TestFormat};

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
}

impl Counts {
    pub const PASSED: Self = Self { passed: 1, failed: 0, skipped: 0 };
    pub const FAILED: Self = Self { passed: 0, failed: 1, skipped: 0 };
    pub const SKIPPED: Self = Self { passed: 0, failed: 0, skipped: 1 };

    /// Reads a list such as `2 passed, 1 failed`. Each of `words` lists the labels that mean
    /// passed, failed and skipped; other labels count for nothing.
    pub fn read<'a>(items: impl Iterator<Item = &'a str>, words: [&[&str]; 3]) -> Self {
        let mut sums = [0; 3];
        for (number, label) in items.filter_map(numbered) {
            if let Some(kind) = words.iter().position(|labels| labels.contains(&label)) {
                sums[kind] += number;
            }
        }
        let [passed, failed, skipped] = sums;
        Self { passed, failed, skipped }
    }

    pub fn add(&mut self, other: Self) {
        self.passed += other.passed;
        self.failed += other.failed;
        self.skipped += other.skipped;
    }

    pub fn total(self) -> u64 {
        self.passed + self.failed + self.skipped
    }
}

/// Parses a count. It is read as 32 bits, so that sums of them have room.
pub fn number(digits: &str) -> Option<u64> {
    digits.parse::<u32>().ok().map(u64::from)
}

/// Splits `2 passed` into its number and its label.
pub fn numbered(item: &str) -> Option<(u64, &str)> {
    let (digits, label) = item.trim().split_once(' ')?;
    Some((number(digits)?, label))
}

/// The sum of the summaries on both streams.
#[derive(Default)]
pub struct Totals {
    formats: Vec<(TestFormat, Counts)>,
    /// libtest summaries of exactly one test, which under nextest repeat what it counts itself.
    pub single_test: Option<Counts>,
    /// Test binaries that cargo reported as failed, with or without a summary.
    pub failed_binaries: u64,
}

impl Totals {
    fn of(&mut self, format: TestFormat) -> &mut Counts {
        let known = self.formats.iter().position(|(known, _)| *known == format);
        let at = known.unwrap_or_else(|| {
            self.formats.push((format, Counts::default()));
            self.formats.len() - 1
        });
        &mut self.formats[at].1
    }

    pub fn add(&mut self, format: TestFormat, counts: Counts) {
        self.of(format).add(counts);
    }

    /// Adds up the counts. Where several runners ran, the sum carries the name of the one with the
    /// most tests.
    pub fn sum(mut self, only: Option<TestFormat>) -> Option<TestCounts> {
        let nextest = self.formats.iter().any(|(format, _)| *format == TestFormat::Nextest);
        if let Some(single_test) = self.single_test.filter(|_| !nextest) {
            self.add(TestFormat::Cargo, single_test);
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
            self.formats.iter().max_by_key(|(format, counts)| (counts.total(), format.name()));
        let format = largest.map(|&(format, _)| format).or(only)?;
        let mut sum = Counts::default();
        self.formats.iter().for_each(|&(_, counts)| sum.add(counts));
        Some(TestCounts { format, passed: sum.passed, failed: sum.failed, skipped: sum.skipped })
    }
}
