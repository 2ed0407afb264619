//! CTest and GoogleTest.

use super::counts::{Counts, Totals, number, numbered};
use crate::evidence::TestFormat;

#[derive(Default)]
pub struct Ctest {
    /// The summary counts these among the passed tests.
    skipped: u64,
    /// The summary leaves these out.
    disabled: u64,
}

impl Ctest {
    /// Reads `75% tests passed, 1 tests failed out of 4`, and the results before it.
    pub fn read(&mut self, line: &str, totals: &mut Totals) -> Option<()> {
        if matches!(line, "No tests were found!!!" | "No test configuration file found!") {
            *self = Self::default();
            totals.add(TestFormat::Ctest, Counts::default());
        }
        let rest = line.strip_prefix(|c: char| c.is_ascii_digit())?;
        let rest = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        if rest.starts_with('/') && rest.ends_with(" sec") {
            self.skipped += u64::from(rest.contains("***Skipped"));
            self.disabled += u64::from(rest.contains("***Not Run (Disabled)"));
            return None;
        }
        let (failures, total) = rest.strip_prefix("% tests passed")?.split_once(" out of ")?;
        let failed = numbered(failures.trim_start_matches(',')).map_or(0, |(failed, _)| failed);
        let Self { skipped, disabled } = std::mem::take(self);
        let counts = Counts { passed: 0, failed, skipped: skipped + disabled };
        totals.add(TestFormat::Ctest, counts.out_of(number(total)? + disabled));
        Some(())
    }
}

/// GoogleTest, whose summary says how many tests ran, passed and were skipped. With
/// `--gtest_brief` it does not say how many failed, so those are the rest.
#[derive(Default)]
pub struct Gtest {
    /// The summary that is being read, in which `failed` is still the number that ran.
    open: Option<Counts>,
}

impl Gtest {
    pub fn read(&mut self, line: &str, totals: &mut Totals) -> Option<()> {
        let summary = line.strip_prefix('[').and_then(|line| line.split_once("] "));
        let summary = summary.and_then(|(tag, rest)| Some((tag.trim(), numbered(rest)?)));
        match (summary, &mut self.open) {
            (Some(("PASSED", (count, _))), Some(open)) => open.passed = count,
            (Some(("SKIPPED", (count, _))), Some(open)) => open.skipped = count,
            _ => self.end_summary(totals),
        }
        let (tag, (ran, rest)) = summary?;
        if tag == "==========" && rest.contains(" ran.") {
            self.open = Some(Counts { failed: ran, ..Counts::default() });
        }
        Some(())
    }

    pub fn end_summary(&mut self, totals: &mut Totals) {
        if let Some(open) = self.open.take() {
            let failed = open.failed.saturating_sub(open.passed + open.skipped);
            totals.add(TestFormat::Gtest, Counts { failed, ..open });
        }
    }
}
