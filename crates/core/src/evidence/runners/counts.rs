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

    /// Reads a list such as `Passed: 2, Failed: 1`, with `words` as for [`Self::read`].
    pub fn read_labelled(list: &str, words: [&[&str]; 3]) -> Self {
        let sum = |labels: &[&str]| {
            let items = list.split(',').filter_map(labelled);
            items.filter(|(label, _)| labels.contains(label)).map(|(_, number)| number).sum()
        };
        let [passed, failed, skipped] = words.map(sum);
        Self { passed, failed, skipped }
    }

    /// Counts as passed the rest of `total` tests.
    pub fn out_of(self, total: u64) -> Self {
        Self { passed: total.saturating_sub(self.failed + self.skipped), ..self }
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
    let item = item.trim();
    let (digits, rest) = item.split_at(item.bytes().take_while(u8::is_ascii_digit).count());
    Some((number(digits)?, rest.strip_prefix(' ')?))
}

/// Splits `Passed: 2` into its label and its number.
pub fn labelled(item: &str) -> Option<(&str, u64)> {
    let (label, digits) = item.split_once(':')?;
    Some((label.trim(), number(digits.trim())?))
}

/// Pairs of a runner and the format of output that it repeats from the tests that it counts.
const ECHOES: [(TestFormat, TestFormat); 3] = [
    (TestFormat::Ctest, TestFormat::Gtest),
    (TestFormat::Node, TestFormat::Tap),
    (TestFormat::Prove, TestFormat::Tap),
];

/// The sum of the summaries on both streams.
#[derive(Default)]
pub struct Totals {
    formats: Vec<(TestFormat, Counts)>,
    /// libtest summaries of exactly one test, which under nextest repeat what it counts itself.
    pub single_test: Option<Counts>,
    /// Test binaries that cargo reported as failed, with or without a summary.
    pub failed_binaries: u64,
    /// Gradle's lines on single tests, which a summary, on the other stream, may count again.
    pub gradle_logged: Counts,
    /// A runner that ran tests without saying how many.
    pub uncounted: Option<TestFormat>,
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
        if let logged @ Counts { passed: 1.., .. } = self.gradle_logged {
            let gradle = self.of(TestFormat::Gradle);
            gradle.passed = gradle.passed.max(logged.passed);
            gradle.failed = gradle.failed.max(logged.failed);
            gradle.skipped = gradle.skipped.max(logged.skipped);
        }
        self.formats.retain(|&(format, _)| {
            only.is_none_or(|only| {
                only == format || (only, format) == (TestFormat::Go, TestFormat::GoPackages)
            })
        });
        for (runner, echoed) in ECHOES {
            if let Some(&(_, own)) = self.formats.iter().find(|(format, _)| *format == runner) {
                let ran_apart = |counts: &Counts| own.total() == 0 && counts.total() > 0;
                self.formats.retain(|(format, counts)| *format != echoed || ran_apart(counts));
            }
        }
        let largest =
            self.formats.iter().max_by_key(|(format, counts)| (counts.total(), format.name()));
        let format = largest.map(|&(format, _)| format).or(only)?;
        let mut sum = Counts::default();
        self.formats.iter().for_each(|&(_, counts)| sum.add(counts));
        // Beside tests that ran uncounted, a sum of none would wrongly say that none ran.
        let uncounted = self.uncounted.is_some_and(|runner| only.is_none_or(|only| only == runner));
        if uncounted && sum.passed + sum.failed == 0 {
            return None;
        }
        Some(TestCounts { format, passed: sum.passed, failed: sum.failed, skipped: sum.skipped })
    }
}
