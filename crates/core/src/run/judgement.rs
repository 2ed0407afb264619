//! What the last result of a run's check means for the run.

use serde::{Deserialize, Serialize};

use super::{Finding, Goal, Proof, ProofLevel};
use crate::content::FileChange;
use crate::task::{Evidence, Flaw};
use crate::text;

/// How many checks in a row may find the same files and the same result.
const SAME_ROUNDS: u32 = 3;
/// How many checks may fail before the person is asked whether to go on.
const ROUNDS: u32 = 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Judgement {
    /// It passed in the workdir, and has yet to on a copy.
    Confirm,
    Met(Box<Proof>),
    /// It passed, but changed files as it ran, so it has yet to pass on these.
    Again,
    /// The work goes back to the agent, since it fails in the workdir or on the copy.
    Failed,
    /// Only the person can say. With `passed`, they may accept the result.
    Inconclusive {
        passed: bool,
        why: String,
    },
}

/// The goal as the closing report and `lk show --json` give it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckReport {
    pub command: String,
    pub baseline: Option<String>,
    /// The last result, the baseline's included.
    pub result: Option<String>,
    pub passed: Option<bool>,
    /// See [`Goal::failure`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    pub changed_test_files: Vec<FileChange>,
}

impl Goal {
    /// `None` before the first round. `allow_no_change` is as in the run's options.
    pub fn judge(&self, allow_no_change: bool) -> Option<Judgement> {
        let now = self.last.as_ref()?;
        let stuck = self.stuck();
        let ask = |passed, why| Judgement::Inconclusive { passed, why };
        let doubt = self.doubt(now, allow_no_change);
        if let Some(flaw) = now.flaw.as_ref().filter(|_| doubt.is_none()) {
            let again = matches!(flaw, Flaw::Edited(_)).then_some(Judgement::Again);
            return Some(stuck.map(|why| ask(false, why)).or(again).unwrap_or(Judgement::Failed));
        }
        let Some(confirmation) = &self.confirmation else { return Some(Judgement::Confirm) };
        let met =
            |level, reason| self.proof_at(level, reason).map(|it| Judgement::Met(Box::new(it)));
        let is_accepted =
            confirmation.finding.test_changes().map(|it| &it.id) == self.accepted_changes.as_ref();
        let refuted = self.refutation();
        match (&confirmation.finding, doubt) {
            (Finding::TestsDiffer { .. }, _) if is_accepted && now.flaw.is_none() => {
                met(ProofLevel::Accepted, refuted)
            }
            (Finding::CommitFails { .. }, _) if stuck.is_none() => Some(Judgement::Failed),
            (finding, _) if finding.is_suspect() && !self.warned => Some(Judgement::Failed),
            (_, doubt) if refuted.is_some() || doubt.is_some() => {
                let reasons: Vec<String> = refuted.into_iter().chain(doubt).collect();
                Some(ask(true, reasons.join(", and ")))
            }
            (Finding::NoCopy { why }, _) => met(ProofLevel::Unconfirmed, Some(why.clone())),
            (Finding::TestsDiffer { .. }, _) => met(ProofLevel::TestsChanged, None),
            _ => met(ProofLevel::Confirmed, None),
        }
    }

    /// What speaks against a result that is no failure.
    fn doubt(&self, now: &Evidence, allow_no_change: bool) -> Option<String> {
        let tests = |count: u64| text::count(count as usize, "test");
        let edited_the_same_before = self.before.as_ref().is_some_and(|before| {
            matches!(before.flaw, Some(Flaw::Edited(_))) && before.ran_on(&now.content)
        });
        Some(match (&now.flaw, now.fell_from) {
            (_, Some(most)) if now.tests_run() == 0 => format!("its {} vanished", tests(most)),
            (_, Some(most)) => format!("its test count fell from {most} to {}", now.tests_run()),
            (None, _) if self.is_unchanged() && !allow_no_change => {
                "no file has changed since the run began".into()
            }
            (None, _) if self.tests_removed > 0 && !self.keeps_every_test(now) => {
                format!(
                    "the run's diff removes or switches off {}",
                    tests(self.tests_removed.into())
                )
            }
            (Some(flaw @ Flaw::Edited(_)), _) if edited_the_same_before => flaw.to_string(),
            _ => return None,
        })
    }

    /// Whether the counts show that tests were only rewritten, as into a table: the person's still
    /// pass, and the run's are no fewer.
    fn keeps_every_test(&self, now: &Evidence) -> bool {
        self.baseline_passed()
            && (1..=now.tests_run()).contains(&self.expected_tests)
            && self.confirmation.as_ref().is_some_and(|it| it.finding == Finding::Passed)
    }

    /// Whether the last round found the files as the baseline did.
    pub fn is_unchanged(&self) -> bool {
        let both = self.baseline.as_ref().zip(self.last.as_ref());
        both.is_some_and(|(baseline, now)| baseline.ran_on(&now.content))
    }

    /// Why more rounds are not worth trying unasked.
    fn stuck(&self) -> Option<String> {
        if self.same_rounds >= SAME_ROUNDS {
            return Some(format!("{SAME_ROUNDS} rounds have changed neither files nor result"));
        }
        (self.rounds >= ROUNDS).then(|| format!("{ROUNDS} rounds have passed"))
    }

    /// What the copy has shown against the last pass, where that keeps the run from completing.
    pub fn refutation(&self) -> Option<String> {
        match &self.confirmation.as_ref()?.finding {
            Finding::CommitFails { failure, .. } => Some(format!(
                "it passes only in the run's worktree: on a fresh copy of the commit, {}",
                failure.result
            )),
            finding @ Finding::TestsDiffer { failure, .. } if finding.is_suspect() => {
                Some(format!(
                    "it passes only with the run's version of the tests: with the original one, {}",
                    failure.result
                ))
            }
            _ => None,
        }
    }

    /// Why the last round failed, in the workdir or on the copy, unless the person accepted that.
    pub fn failure(&self) -> Option<String> {
        let failed = self.last.as_ref().filter(|last| last.flaw.is_some());
        self.refutation().or(failed.map(Evidence::result)).filter(|_| !self.is_last_proved())
    }

    /// The changed tests and check files that the last round or its confirmation found.
    pub fn changed_test_files(&self) -> Vec<FileChange> {
        let changes = self.confirmation.as_ref().and_then(|it| it.finding.test_changes());
        let is_more = |file: &&FileChange| self.touched.iter().all(|it| it.path != file.path);
        let more = changes.into_iter().flat_map(|changes| &changes.files).filter(is_more);
        self.touched.iter().chain(more).cloned().collect()
    }

    /// The end of the output that explains the last result best.
    pub fn telling_output(&self) -> &str {
        let failure = self.confirmation.as_ref().and_then(|it| it.finding.failure());
        failure.map_or(&self.tail, |failure| &failure.tail)
    }

    pub fn report(&self) -> CheckReport {
        let (last, refuted) = (self.last.as_ref().or(self.baseline.as_ref()), self.refutation());
        CheckReport {
            command: self.command.clone(),
            baseline: self.baseline.as_ref().map(Evidence::result),
            passed: last.map(|last| last.flaw.is_none() && refuted.is_none()),
            result: refuted.or(last.map(Evidence::result)),
            failure: self.failure(),
            changed_test_files: self.changed_test_files(),
        }
    }
}
