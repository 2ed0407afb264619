//! PHPUnit.

use super::counts::{Counts, Totals, number, numbered};
use crate::evidence::TestFormat;

const LABELS: [&[&str]; 3] = [&[], &["Failures", "Errors"], &["Skipped", "Incomplete"]];

/// Reads `OK (2 tests, 2 assertions)` and `Tests: 4, Assertions: 3, Failures: 1, Skipped: 1.`
pub fn phpunit(line: &str, totals: &mut Totals) -> Option<()> {
    let counts = if line == "No tests executed!" {
        Counts::default()
    } else if let Some(rest) = line.strip_prefix("OK (") {
        let (total, _) = numbered(rest).filter(|_| rest.contains(" assertion"))?;
        Counts::default().out_of(total)
    } else {
        let (total, rest) = line.strip_prefix("Tests: ")?.split_once(", Assertions: ")?;
        Counts::read_labelled(rest.strip_suffix('.')?, LABELS).out_of(number(total)?)
    };
    totals.add(TestFormat::Phpunit, counts);
    Some(())
}
