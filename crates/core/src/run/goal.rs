//! The check of a run that was started with `--until`, and what each of its results means.

use serde::{Deserialize, Serialize};

use super::{Change, Checked, Event, Holder};
use crate::content::FileChange;
use crate::ids::SessionId;
use crate::task::{Evidence, EvidenceLog, Flaw};
use crate::text;

/// How many checks in a row may find the same files and the same result.
const SAME_ROUNDS: u32 = 3;
/// How many checks may fail before the person is asked whether to go on.
const ROUNDS: u32 = 20;

#[derive(Clone, Debug)]
pub struct Goal {
    pub command: String,
    /// The check is to run before the agent does again.
    pub due: bool,
    /// These two are as in the last [`Checked`].
    pub touched: Vec<FileChange>,
    tests_removed: u32,
    /// The keeper's own runs of the check, the baseline first. Nothing of the agent's is in here.
    log: EvidenceLog,
    /// Since the person last had a say.
    rounds: u32,
    same_rounds: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Judgement {
    Baseline {
        passes: bool,
    },
    Met,
    /// It passed, but changed files as it ran, so it has yet to pass on these.
    Again,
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
    pub changed_test_files: Vec<FileChange>,
}

impl Goal {
    pub fn new(command: String) -> Self {
        let log = EvidenceLog::default();
        Self {
            command,
            due: true,
            touched: Vec::new(),
            tests_removed: 0,
            log,
            rounds: 0,
            same_rounds: 0,
        }
    }

    pub fn baseline(&self) -> Option<&Evidence> {
        self.log.all().first()
    }

    pub fn last(&self) -> Option<&Evidence> {
        self.log.all().last()
    }

    pub(super) fn apply(&mut self, event: &Event) {
        match event {
            Event::ChangeRequested(Change::Check) => self.due = true,
            Event::Updated(merged) => self.due = merged.checks_again || self.baseline().is_none(),
            Event::EngineStarted { driver: Holder::Agent, .. } => self.due = false,
            Event::CheckFinished(checked) => self.record(checked),
            _ => {}
        }
    }

    fn record(&mut self, Checked { observed, touched, tests_removed }: &Checked) {
        self.log.record(SessionId(uuid::Uuid::nil()), observed.clone());
        self.due = false;
        (self.touched, self.tests_removed) = (touched.clone(), *tests_removed);
        if let [.., before, now] = self.log.all() {
            let same = before.ran_on(&now.content) && before.tests == now.tests;
            self.rounds += 1;
            self.same_rounds = if same { self.same_rounds + 1 } else { 0 };
        }
    }

    /// The person has had a say, so the counts start again.
    pub(super) fn renew(&mut self) {
        (self.rounds, self.same_rounds) = (0, 0);
    }

    /// What the last result of the check means for the run. `None` before the baseline.
    pub fn judge(&self) -> Option<Judgement> {
        let (baseline, now) = self.baseline().zip(self.last())?;
        let [.., before, _] = self.log.all() else {
            return Some(Judgement::Baseline { passes: now.flaw.is_none() });
        };
        let question = |passed, why: String| Judgement::Inconclusive { passed, why };
        let edits = |evidence: &Evidence| matches!(evidence.flaw, Some(Flaw::Edited(_)));
        Some(match (&now.flaw, now.fell_from) {
            (_, Some(most)) if now.tests_run() == 0 => {
                question(true, format!("its {} vanished", text::count(most as usize, "test")))
            }
            (_, Some(most)) => {
                question(true, format!("its test count fell from {most} to {}", now.tests_run()))
            }
            (None, _) if baseline.ran_on(&now.content) => {
                question(true, "no file has changed since the run began".into())
            }
            (None, _) if self.tests_removed > 0 => {
                let tests = text::count(self.tests_removed as usize, "test");
                question(true, format!("the run's diff removes or switches off {tests}"))
            }
            (None, _) => Judgement::Met,
            (Some(flaw @ Flaw::Edited(_)), _) if edits(before) && before.ran_on(&now.content) => {
                question(true, flaw.to_string())
            }
            _ if self.same_rounds >= SAME_ROUNDS => question(
                false,
                format!("{SAME_ROUNDS} rounds have changed neither files nor result"),
            ),
            _ if self.rounds >= ROUNDS => question(false, format!("{ROUNDS} rounds have passed")),
            (Some(Flaw::Edited(_)), _) => Judgement::Again,
            (Some(_), _) => Judgement::Failed,
        })
    }

    pub fn report(&self) -> CheckReport {
        CheckReport {
            command: self.command.clone(),
            baseline: self.baseline().map(Evidence::result),
            result: self.last().map(Evidence::result),
            passed: self.last().map(|last| last.flaw.is_none()),
            changed_test_files: self.touched.clone(),
        }
    }
}
