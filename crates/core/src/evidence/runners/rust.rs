//! `cargo test` and `cargo nextest`.

use super::counts::{Counts, Totals, number, numbered};
use crate::evidence::TestFormat;

#[derive(Default)]
pub struct Libtest {
    /// Whether the latest test was a doctest, which nextest never runs.
    doctest: bool,
}

impl Libtest {
    pub fn read(&mut self, line: &str, totals: &mut Totals) -> Option<()> {
        if let Some(error) = line.strip_prefix("error: ") {
            let unbuilt = error.starts_with("could not compile")
                && (error.contains(" test)") || error.contains("(test \""));
            let failed = ["test failed, to rerun", "doctest failed, to rerun"];
            totals.failed_binaries +=
                u64::from(unbuilt || failed.iter().any(|text| error.starts_with(text)));
            return None;
        }
        let line = line.strip_prefix("test ")?;
        let Some(result) = line.strip_prefix("result: ") else {
            self.doctest = line.contains("(line ");
            return None;
        };
        let counts = result.strip_prefix("ok. ").or_else(|| result.strip_prefix("FAILED. "))?;
        let sum = Counts::read(counts.split(';'), [&["passed"], &["failed"], &["ignored"]]);
        if std::mem::take(&mut self.doctest) || sum.total() != 1 {
            totals.add(TestFormat::Cargo, sum);
        } else {
            totals.single_test.get_or_insert_default().add(sum);
        }
        Some(())
    }
}

/// Reads `Summary [ 0.2s] 3/4 tests run: 2 passed (1 slow), 1 timed out, 2 skipped`.
pub fn nextest(line: &str, totals: &mut Totals) -> Option<()> {
    let (_, summary) = line.strip_prefix("Summary [")?.split_once("] ")?;
    let (ran, counts) = summary.split_once(" run: ")?;
    let ran = number(ran.split(['/', ' ']).next()?)?;
    let (passed, _) = numbered(counts)?;
    let skipped = Counts::read(counts.split(','), [&[], &[], &["skipped"]]).skipped;
    totals.add(TestFormat::Nextest, Counts { passed, failed: ran.saturating_sub(passed), skipped });
    Some(())
}
