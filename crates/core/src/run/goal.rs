//! The check of a run that was started with `--until`: its results so far, and what is to run next.

use super::{
    Change, Checked, CommitCheck, Confirmation, Event, Finding, Holder, Proof, ProofLevel, Work,
    affects_check,
};
use crate::content::FileChange;
use crate::ids::SessionId;
use crate::task::{Evidence, EvidenceLog, Flaw, NEVER_CONFIRMED, Observation};

/// One of the keeper's ways to run a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckStep {
    /// In the workdir. Before the agent has started, that gives the baseline.
    Workdir,
    /// On a fresh copy of the commit that has just passed in the workdir.
    Confirm,
    /// On a fresh copy of the person's files, after the base or the check has changed.
    Baseline,
}

#[derive(Clone, Debug, Default)]
pub struct Goal {
    pub command: String,
    /// The check is to run before the agent does again.
    pub due: bool,
    /// The person has asked for the check to run now, whatever state the run is in.
    pub requested: bool,
    /// The step that is to give the baseline.
    pub baseline_due: Option<CheckStep>,
    /// A copy has been started on, and has not been removed yet.
    pub copy_exists: bool,

    /// The result on the person's files. `None` if it is still to come, or could not be had.
    pub baseline: Option<Evidence>,
    /// How many tests the person's version has, where the baseline still shows that.
    pub expected_tests: u64,
    /// The last round's result, and the one before it.
    pub last: Option<Evidence>,
    pub(super) before: Option<Evidence>,
    /// The end of the last output, the baseline's included.
    pub tail: String,
    /// These two are as in the last [`Checked`].
    pub touched: Vec<FileChange>,
    pub(super) tests_removed: u32,
    /// The confirmation of `last`.
    pub confirmation: Option<Confirmation>,
    /// Why the check that the person asked for could not run.
    pub dropped: Option<String>,
    /// The results on commits that are not the run's own, oldest first.
    pub commit_checks: Vec<CommitCheck>,

    pub proof: Option<Proof>,
    /// No checkpoint commit has changed the content since `proof` was recorded.
    pub proof_is_of_last_commit: bool,
    /// The agent has been told that its changes to the tests don't count.
    pub(super) warned: bool,
    /// The id of the changes to the tests that the person has accepted.
    pub(super) accepted_changes: Option<String>,
    /// The checks since the person last had a say, and how many of those in a row were the same.
    pub(super) rounds: u32,
    pub(super) same_rounds: u32,
    /// The keeper's own runs of the check. Nothing of the agent's is in here.
    log: EvidenceLog,
}

impl Goal {
    pub fn new(command: String, baseline: CheckStep) -> Self {
        Self { command, baseline_due: Some(baseline), ..Self::default() }
    }

    /// Whether the keeper is still at a check that the person asked for, or at its copy.
    pub fn is_checking(&self) -> bool {
        self.requested || self.copy_exists
    }

    /// `work` and `change` are as they were before the event.
    pub(super) fn apply(&mut self, event: &Event, work: &Work, change: Option<&Change>) {
        match event {
            Event::ChangeRequested(change) => {
                self.due |= *change == Change::Check;
                self.requested = *change == Change::CheckNow;
                self.dropped = None;
            }
            Event::ChangeClosed { refusal: Some(cause) } | Event::CheckDropped { cause } => {
                self.dropped = std::mem::take(&mut self.requested).then(|| cause.clone());
            }
            Event::Updated(merged) => {
                self.due = merged.checks_again;
                if work.base.as_ref() != Some(&merged.update.commit) {
                    self.baseline_due.get_or_insert(CheckStep::Baseline);
                    self.confirmation = None;
                }
            }
            Event::TakeoverEnded { files, .. } => self.person_changed(files),
            Event::EngineStarted { driver: Holder::Agent, .. } => self.due = false,
            Event::CheckFinished(checked) => self.record(checked),
            Event::BaselineTaken { observed } => self.set_baseline(observed.as_deref()),
            Event::CopyStarted { .. } => self.copy_exists = true,
            Event::CopyRemoved => self.copy_exists = false,
            Event::ConfirmFinished(confirmation) => {
                self.warned &= confirmation.finding != Finding::Passed;
                if confirmation.finding.failure().is_some() {
                    self.withdraw_proof();
                }
                self.confirmation = Some((**confirmation).clone());
            }
            Event::CommitChecked(check) => self.commit_checks.push((**check).clone()),
            Event::CheckJudged => (self.due, self.requested) = (false, false),
            Event::MessageQueued(_) => {
                self.warned |= self.confirmation.as_ref().is_some_and(|it| it.finding.is_suspect());
            }
            Event::Proved(proof) => self.set_proof((**proof).clone()),
            // The first release recorded no proof, and confirmed nothing.
            Event::GoalMet if !self.proof_is_of_last_commit => {
                let proof = self.proof_at(ProofLevel::Unconfirmed, Some(NEVER_CONFIRMED.into()));
                proof.into_iter().for_each(|proof| self.set_proof(proof));
            }
            // The commit that follows a pass holds only what the check itself created.
            Event::Committed { .. } => {
                self.proof_is_of_last_commit &=
                    matches!(change, Some(change @ Change::End(_)) if change.may_complete());
            }
            _ => {}
        }
    }

    fn record(&mut self, Checked { observed, touched, tests_removed }: &Checked) {
        if self.baseline_due == Some(CheckStep::Workdir) {
            return self.set_baseline(Some(observed));
        }
        let now = self.log_result(observed);
        let before = self.last.take().or(self.baseline.clone());
        let is_same_content = before.as_ref().is_some_and(|before| before.ran_on(&now.content));
        let is_same = is_same_content && before.as_ref().is_some_and(|it| it.tests == now.tests);
        self.rounds += 1;
        self.same_rounds = if is_same { self.same_rounds + 1 } else { 0 };
        (self.touched, self.tests_removed) = (touched.clone(), *tests_removed);
        // The same commit is confirmed once, unless what it lacked may have been lent since.
        self.confirmation.take_if(|it| {
            let holds = matches!(it.finding, Finding::Passed | Finding::TestsDiffer { .. });
            !(is_same && holds && now.flaw.is_none()) || self.requested
        });
        let failed = now.flaw.is_some();
        (self.before, self.last) = (before, Some(now));
        if failed {
            self.withdraw_proof();
        }
    }

    fn log_result(&mut self, observed: &Observation) -> Evidence {
        self.log.record(SessionId(uuid::Uuid::nil()), observed.clone());
        self.tail.clone_from(&observed.outcome.tail);
        self.log.all().last().cloned().expect("it was just recorded")
    }

    fn set_baseline(&mut self, observed: Option<&Observation>) {
        self.log = EvidenceLog::default();
        self.baseline = observed.map(|observed| self.log_result(observed));
        self.expected_tests = self.baseline.as_ref().map_or(0, Evidence::tests_run);
        (self.baseline_due, self.last, self.confirmation) = (None, None, None);
    }

    /// The person may have removed tests, so earlier counts say nothing against the run.
    fn person_changed(&mut self, files: &[FileChange]) {
        let may_hold_tests =
            |file: &FileChange| affects_check(file, &self.command) || file.path.ends_with(".rs");
        if files.iter().any(may_hold_tests) {
            (self.log, self.expected_tests) = (EvidenceLog::default(), 0);
        }
        self.confirmation.take_if(|_| !files.is_empty());
    }

    fn set_proof(&mut self, proof: Proof) {
        if proof.level == ProofLevel::Accepted {
            self.accepted_changes = proof.test_changes.as_ref().map(|changes| changes.id.clone());
        }
        (self.proof, self.proof_is_of_last_commit) = (Some(proof), true);
    }

    /// A failure on the very content that had passed takes that proof away. What the person
    /// accepted was a doubt, and never a check that fails in the workdir.
    fn withdraw_proof(&mut self) {
        let Some(last) = &self.last else { return };
        let has_failed = last.flaw.as_ref().is_some_and(Flaw::is_failure);
        self.proof.take_if(|proof| {
            proof.is_of(&last.content) && (has_failed || proof.level != ProofLevel::Accepted)
        });
        // Somebody may have edited the files between the pass and the commit that followed it.
        self.proof_is_of_last_commit &=
            self.proof.as_ref().is_some_and(|it| it.is_of(&last.content));
    }

    /// Whether the proof is of the content that the last round ran on.
    pub fn is_last_proved(&self) -> bool {
        let both = self.proof.as_ref().zip(self.last.as_ref());
        both.is_some_and(|(proof, last)| proof.is_of(&last.content))
    }

    /// The proof that the last result gives at `level`.
    pub fn proof_at(&self, level: ProofLevel, reason: Option<String>) -> Option<Proof> {
        let (last, confirmation) = (self.last.as_ref()?, self.confirmation.as_ref());
        Some(Proof {
            level,
            content: last.content.clone(),
            content_after: last.content_after.clone(),
            commit: confirmation.and_then(|it| it.commit.clone()),
            reason,
            test_changes: confirmation.and_then(|it| it.finding.test_changes()).cloned(),
            lent: confirmation.map(|it| it.lent.clone()).unwrap_or_default(),
            new_tests: confirmation.and_then(|it| it.new_tests),
        })
    }

    /// The person has had a say, so the counts start again.
    pub(super) fn renew(&mut self) {
        (self.rounds, self.same_rounds) = (0, 0);
    }
}
