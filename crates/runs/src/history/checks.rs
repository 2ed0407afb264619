//! Each result of a run's check, with its output.

use baton_core::run::{CommitCheck, Event};
use baton_core::text;
use baton_ledger::LoggedEvent;
use jiff::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckKind {
    /// On the person's files. That it fails says nothing against the run.
    Baseline,
    /// Where the agent works.
    Attempt,
    /// On a fresh copy of the run's commit. Only a failure there has output on record.
    Confirmation,
    /// On a commit that is not the run's own, such as a landing's merge.
    Merge,
}

#[derive(Clone, Debug)]
pub struct CheckResult {
    /// That of its event in the run's stream.
    pub position: u64,
    pub time: Timestamp,
    pub kind: CheckKind,
    pub command: String,
    pub passed: bool,
    /// As in "it failed with exit code 1".
    pub result: String,
    /// The end of the output.
    pub output: String,
}

impl CheckResult {
    pub(super) fn of(LoggedEvent { record, event, run }: &LoggedEvent<'_>) -> Option<Self> {
        let goal = run.goal.as_ref()?;
        let (kind, passed, result, output) = match event {
            Event::CheckFinished(_) | Event::BaselineTaken { observed: Some(_) } => {
                let last = goal.last.as_ref().or(goal.baseline.as_ref())?;
                let kind =
                    if goal.last.is_none() { CheckKind::Baseline } else { CheckKind::Attempt };
                (kind, last.flaw.is_none(), last.result(), &goal.tail)
            }
            Event::ConfirmFinished(confirmation) => {
                let output = &confirmation.finding.failure()?.tail;
                (CheckKind::Confirmation, false, goal.refutation()?, output)
            }
            Event::CommitChecked(check) => {
                (CheckKind::Merge, check.failure.is_none(), result_of(check), &check.output)
            }
            _ => return None,
        };
        let (command, output) = (goal.command.clone(), output.clone());
        Some(Self {
            position: record.position,
            time: record.time,
            kind,
            command,
            passed,
            result,
            output,
        })
    }
}

fn result_of(check: &CommitCheck) -> String {
    let tests = check.tests_passed.map(|passed| text::count(passed as usize, "test"));
    check.failure.clone().unwrap_or_else(|| format!("{} passed", tests.as_deref().unwrap_or("it")))
}
