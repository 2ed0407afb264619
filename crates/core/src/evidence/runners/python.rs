//! pytest and unittest. A test that fails as expected proves nothing, so it counts as skipped.

use super::counts::{Counts, Totals, number, numbered};
use crate::evidence::TestFormat;

const PYTEST: [&[&str]; 3] = [
    &["passed", "xpassed"],
    &["failed", "error", "errors", "subtests failed"],
    &["skipped", "xfailed"],
];

/// Reads `== 1 failed, 2 passed in 65.10s (0:01:05) ==`, which `-q` prints without the rules.
pub fn pytest(line: &str, totals: &mut Totals) -> Option<()> {
    if !line.starts_with(|c| matches!(c, '=' | 'n' | '0'..='9')) || !line.ends_with(['=', 's', ')'])
    {
        return None;
    }
    let (counts, time) = line.trim_matches(['=', ' ']).split_once(" in ")?;
    time.split(" (").next()?.strip_suffix('s')?.parse::<f64>().ok()?;

    let known = |(_, label)| {
        PYTEST.iter().any(|labels| labels.contains(&label))
            || matches!(label, "deselected" | "warning" | "warnings")
    };
    let ran_nothing = counts == "no tests ran"
        || counts.contains(" test collected")
        || counts.contains(" tests collected");
    if ran_nothing || numbered(counts.split(',').next()?).is_some_and(known) {
        totals.add(TestFormat::Pytest, Counts::read(counts.split(','), PYTEST));
    }
    Some(())
}

#[derive(Default)]
pub struct Unittest {
    /// From `Ran 5 tests in 0.001s`, whose verdict is on the next line.
    ran: Option<u64>,
}

impl Unittest {
    pub fn read(&mut self, line: &str, totals: &mut Totals) -> Option<()> {
        if let Some((ran, rest)) = line.strip_prefix("Ran ").and_then(numbered) {
            self.ran =
                (rest.starts_with("test in ") || rest.starts_with("tests in ")).then_some(ran);
            return None;
        }
        let ran = self.ran.take()?;
        let (verdict, details) = line.split_once(" (").unwrap_or((line, ""));
        let mut sum = Counts::default();
        for detail in details.trim_end_matches(')').split(", ") {
            match detail.split_once('=') {
                Some(("skipped" | "expected failures", count)) => sum.skipped += number(count)?,
                Some(("failures" | "errors" | "unexpected successes", count)) => {
                    sum.failed += number(count)?;
                }
                _ => {}
            }
        }
        sum.passed = ran.saturating_sub(sum.total());
        matches!(verdict, "OK" | "FAILED" | "NO TESTS RAN")
            .then(|| totals.add(TestFormat::Unittest, sum))
    }
}
