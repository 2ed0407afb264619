//! The Test Anything Protocol, as Bats and Perl's tests print it, and `prove`, which sums it up.

use super::counts::{Counts, Totals, labelled, number};
use crate::evidence::TestFormat;

/// Results count only with a plan such as `1..4`, before or after them.
#[derive(Default)]
pub struct Tap {
    plan: Option<u64>,
    results: Counts,
}

impl Tap {
    pub fn read(&mut self, line: &str, totals: &mut Totals) -> Option<()> {
        if let Some(plan) = line.strip_prefix("1..") {
            let plan = number(plan.split(" #").next()?)?;
            if self.plan.is_some() || self.results.total() != plan {
                self.end_plan(totals);
            }
            self.plan = Some(plan);
        } else {
            let failed = line.strip_prefix("not ");
            let rest = failed.unwrap_or(line).strip_prefix("ok ")?;
            number(rest.split(' ').next()?)?;
            let is_excused =
                rest.split(" # ").skip(1).filter_map(|text| text.get(..4)).any(|word| {
                    word.eq_ignore_ascii_case("skip") || word.eq_ignore_ascii_case("todo")
                });
            self.results.add(match failed {
                _ if is_excused => Counts::SKIPPED,
                Some(_) => Counts::FAILED,
                None => Counts::PASSED,
            });
        }
        if self.plan == Some(self.results.total()) {
            self.end_plan(totals);
        }
        Some(())
    }

    /// Adds the results. Where they stopped short of the plan, the missing ones have failed.
    pub fn end_plan(&mut self, totals: &mut Totals) {
        let Self { plan, mut results } = std::mem::take(self);
        if let Some(plan) = plan.filter(|&plan| plan == 0 || results.total() > 0) {
            results.failed += plan.saturating_sub(results.total());
            totals.add(TestFormat::Tap, results);
        }
    }
}

#[derive(Default)]
pub struct Prove {
    failed: u64,
    /// From `Files=3, Tests=5, …`, whose verdict is on the next line.
    total: Option<u64>,
}

impl Prove {
    pub fn read(&mut self, line: &str, totals: &mut Totals) -> Option<()> {
        let total = self.total.take();
        if let Some(rest) = line.strip_prefix("Files=") {
            self.total = number(rest.split(", ").nth(1)?.strip_prefix("Tests=")?);
        } else if let Some(verdict) = line.strip_prefix("Result: ") {
            let failed = std::mem::take(&mut self.failed);
            let mut counts = Counts { failed, ..Counts::default() }.out_of(total?);
            counts.failed = failed.max(u64::from(verdict == "FAIL"));
            totals.add(TestFormat::Prove, counts);
        } else {
            let report = line.strip_suffix(')')?.split_once(" (Wstat: ")?.1;
            self.failed += labelled(&report[report.find("Failed:")?..])?.1;
        }
        Some(())
    }
}
