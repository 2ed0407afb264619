//! What the runs of a check on a copy show, beside its baseline and its pass in the worktree.

use super::{FailedRun, Goal, NewTests};
use crate::content::ContentId;
use crate::evidence::Outcome;
use crate::ids::SessionId;
use crate::launch::Exit;
use crate::task::{Evidence, EvidenceLog, Flaw, Invocation, Observation};
use crate::text;

pub fn tests_run(outcome: &Outcome) -> u64 {
    outcome.tests.as_ref().map_or(0, |tests| tests.passed.saturating_add(tests.failed))
}

impl FailedRun {
    /// `None` for a pass of at least `expected` tests.
    pub fn of(outcome: &Outcome, expected: u64) -> Option<Self> {
        let mut log = EvidenceLog::default();
        let invocation =
            Invocation { command: Vec::new(), folder: String::new(), scope: Vec::new() };
        let observed = Observation {
            invocation,
            content: ContentId(String::new()),
            content_after: None,
            edited: Vec::new(),
            created: Vec::new(),
            outcome: outcome.clone(),
        };
        log.record(SessionId(uuid::Uuid::nil()), observed);
        let evidence = log.all().last()?;
        let result = match evidence.tests_run() {
            _ if evidence.flaw.is_some() => evidence.result(),
            ran if ran < expected => {
                format!("it ran {} of {expected}", text::count(ran as usize, "test"))
            }
            _ => return None,
        };
        Some(Self { result, tail: outcome.tail.clone() })
    }
}

impl Goal {
    /// Whether the person's files did not fail the check. With no baseline, that is not known.
    pub fn baseline_passed(&self) -> bool {
        let failed = |it: &Evidence| matches!(it.flaw, Some(Flaw::Exit(_) | Flaw::FailedTests));
        self.baseline.as_ref().is_some_and(|baseline| !failed(baseline))
    }

    /// `None` if the commit does as well on the copy as it did in the worktree.
    pub fn failure_of_commit(&self, outcome: &Outcome) -> Option<FailedRun> {
        let last = self.last.as_ref()?;
        // Tests that vanished in the worktree too are not the commit's lack.
        let is_as_empty =
            last.tests_run() == 0 && outcome.exit == Exit::Code(0) && outcome.tests == last.tests;
        FailedRun::of(outcome, self.expected_tests.min(last.tests_run())).filter(|_| !is_as_empty)
    }

    /// `None` if a commit that is not the run's own passes. A last round without a proof excuses no
    /// missing test.
    pub fn failure_of_other_commit(&self, outcome: &Outcome) -> Option<FailedRun> {
        match self.is_last_proved() {
            true => self.failure_of_commit(outcome),
            false => FailedRun::of(outcome, self.expected_tests),
        }
    }

    /// `None` if a commit that passes `as_it_is` also passes the `earlier` version of its tests, and
    /// has kept as many.
    pub fn failure_of_changed_tests(
        &self,
        earlier: &Outcome,
        as_it_is: &Outcome,
        has_lent: bool,
    ) -> Option<FailedRun> {
        let failure = self.failure_under_persons_tests(earlier, has_lent);
        // The person may have accepted a lower count than the baseline's.
        let failure = failure.and(self.failure_of_other_commit(earlier));
        failure
            .map(|it| FailedRun { result: format!("without them, {}", it.result), ..it })
            .or_else(|| {
                FailedRun::of(as_it_is, tests_run(earlier)).filter(|_| tests_run(earlier) > 0)
            })
    }

    /// `has_lent` says that the copy has dependencies which the baseline may have lacked.
    pub fn failure_under_persons_tests(
        &self,
        outcome: &Outcome,
        has_lent: bool,
    ) -> Option<FailedRun> {
        // Where the person had no tests, those that the run was to write are all there is.
        let had_none = self.baseline.as_ref().is_some_and(|baseline| {
            let could_not_start = matches!(baseline.flaw, Some(Flaw::Exit(Exit::Code(126 | 127))));
            baseline.tests_run() == 0 && (baseline.tests.is_some() || could_not_start || has_lent)
        });
        let finds_none =
            outcome.tests.as_ref().is_some_and(|it| it.passed + it.failed + it.skipped == 0);
        FailedRun::of(outcome, self.expected_tests).filter(|_| !(had_none && finds_none))
    }

    /// How the run's `count` new tests fare without its change. `None` where the failures that were
    /// there before hide that.
    pub fn new_tests(&self, count: u64, with: &Outcome, without: &Outcome) -> Option<NewTests> {
        let baseline = self.baseline.as_ref();
        let failed_before = match baseline.and_then(|it| it.tests.as_ref()) {
            _ if self.baseline_passed() => Some(0),
            tests => tests.map(|tests| tests.failed),
        };
        let failing = if FailedRun::of(without, 0).is_none() {
            0
        } else {
            let failed = without.tests.as_ref().map_or(0, |tests| tests.failed);
            let more = failed.saturating_sub(failed_before?);
            let ran_fewer_than_before =
                tests_run(without) < baseline.map_or(0, Evidence::tests_run);
            let has_counts = tests_run(without) > 0;
            match more {
                _ if has_counts && tests_run(without) >= tests_run(with) => more.min(count),
                // The new tests keep the suite from building, or from being collected.
                _ if ran_fewer_than_before || !has_counts && failed_before == Some(0) => count,
                1.. if tests_run(without) <= baseline.map_or(0, Evidence::tests_run) + 1 => count,
                1.. => more.min(count),
                0 => return None,
            }
        };
        Some(NewTests { count: count as u32, failing: failing as u32 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::{TestCounts, TestFormat};
    use crate::run::{CheckStep, Event, Work};

    /// `None` is a failure to build.
    fn outcome(counts: Option<(u64, u64)>) -> Outcome {
        let tests = counts.map(|(passed, failed)| TestCounts {
            format: TestFormat::Junit,
            passed,
            failed,
            skipped: 0,
        });
        let exit = Exit::Code(counts.is_none_or(|(_, failed)| failed > 0).into());
        Outcome { exit, duration_ms: 0, tests, tail: String::new() }
    }

    fn goal(baseline: Option<(u64, u64)>) -> Goal {
        let observed = Observation {
            invocation: Invocation {
                command: Vec::new(),
                folder: String::new(),
                scope: Vec::new(),
            },
            content: ContentId("0".into()),
            content_after: None,
            edited: Vec::new(),
            created: Vec::new(),
            outcome: outcome(baseline),
        };
        let mut goal = Goal::new("check".into(), CheckStep::Baseline);
        goal.apply(
            &Event::BaselineTaken { observed: Some(Box::new(observed)) },
            &Work::default(),
            None,
        );
        goal
    }

    #[test]
    fn old_failures_are_not_taken_for_those_of_new_tests() {
        for (baseline, without, failing) in [
            (Some((5, 0)), Some((7, 0)), Some(0)),
            (Some((5, 0)), Some((6, 1)), Some(1)),
            (Some((5, 0)), Some((0, 1)), Some(2)),
            (Some((5, 0)), None, Some(2)),
            (Some((4, 1)), Some((6, 1)), Some(0)),
            (Some((4, 1)), Some((4, 3)), Some(2)),
            (Some((4, 1)), Some((4, 1)), None),
            (None, None, None),
        ] {
            let found = goal(baseline).new_tests(2, &outcome(Some((7, 0))), &outcome(without));
            assert_eq!(found.map(|it| it.failing), failing, "{baseline:?} then {without:?}");
        }
    }

    #[test]
    fn the_persons_tests_must_all_run_unless_there_were_none() {
        let fails = |baseline, now| {
            goal(baseline).failure_under_persons_tests(&outcome(now), false).is_some()
        };
        assert!(!fails(Some((4, 1)), Some((5, 0))) && fails(Some((4, 1)), Some((4, 0))));
        assert!(!fails(Some((0, 0)), Some((0, 0))) && fails(None, Some((0, 0))));
    }
}
