//! RSpec and Minitest.

use super::counts::{Counts, Totals, numbered};
use crate::evidence::TestFormat;

const RSPEC: [&[&str]; 3] = [&[], &["failure", "failures"], &["pending"]];
const RSPEC_ERRORS: [&[&str]; 3] =
    [&[], &["error occurred outside of examples", "errors occurred outside of examples"], &[]];
const MINITEST: [&[&str]; 3] = [&[], &["failures", "errors"], &["skips"]];

/// Reads `4 examples, 1 failure, 1 pending` and `4 runs, 3 assertions, 1 failures, 0 errors, 1 skips`.
pub fn summary(line: &str, totals: &mut Totals) -> Option<()> {
    let (total, rest) = numbered(line).filter(|_| !line.starts_with(' '))?;
    let mut items = rest.split(", ");
    let (unit, (_, second)) = (items.next()?, numbered(items.next()?)?);
    let read = |labels| Counts::read(rest.split(", "), labels);
    match (unit, second) {
        ("example" | "examples", "failure" | "failures") => {
            totals.add(TestFormat::Rspec, read(RSPEC).out_of(total));
            totals.add(TestFormat::Rspec, read(RSPEC_ERRORS));
        }
        ("runs" | "tests", "assertions") if rest.ends_with(" skips") => {
            totals.add(TestFormat::Minitest, read(MINITEST).out_of(total));
        }
        _ => {}
    }
    Some(())
}
