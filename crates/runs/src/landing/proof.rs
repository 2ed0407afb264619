//! What a run's proof says about landed work. Without one, a pass of its check counts for nothing.

use baton_core::run::{Goal, ProofReport};
use baton_core::task::Verdict;
use baton_tasks::run_bridge::is_proved;
use baton_workspace::Workspace;

use super::task::TaskReport;
use super::work::Work;

/// How the check of some work stands on the landed content.
pub(super) struct LandedCheck {
    /// Whether a keeper had a check for the work, so that it needs a proof.
    needs_proof: bool,
    pub proof: Option<ProofReport>,
    /// What the last confirmation showed against the work, unless a proof has overruled that.
    pub refutation: Option<String>,
    /// Why the work's last check failed, where that is not in `refutation`.
    pub failure: Option<String>,
}

impl LandedCheck {
    /// `landed` is the checkout as of the landed commit. The Task speaks for a run on another machine.
    /// With `passed_again`, the check has just passed on it, so a proof of the work is one of it too.
    pub fn read(
        work: &Work,
        task: Option<&TaskReport>,
        landed: &Workspace,
        passed_again: bool,
    ) -> Self {
        let Some(goal) = deciding_goal(work) else {
            let needs_proof = work.run.is_none() && task.is_some_and(|task| task.checked_by_run);
            let proof = task.and_then(|task| task.recorded_proof.clone());
            let failure = task.filter(|_| needs_proof).and_then(|task| task.check_failure.clone());
            return Self { needs_proof, proof, refutation: None, failure };
        };
        let is_of_work = |proof| is_proved(&landed.as_of(&work.commit), proof, None);
        let is_current =
            |proof| is_proved(landed, proof, None) || passed_again && is_of_work(proof);
        // The edit that failed may have been undone since.
        let failure = goal.failure().filter(|_| !goal.proof.as_ref().is_some_and(is_of_work));
        let refutation = goal.refutation().filter(|_| failure.is_some());
        Self {
            needs_proof: true,
            proof: goal.proof.as_ref().map(|proof| proof.report(is_current(proof))),
            failure: failure.filter(|_| refutation.is_none()),
            refutation,
        }
    }

    pub fn is_proved(&self) -> bool {
        self.proof.as_ref().is_some_and(|proof| proof.current)
    }

    /// Takes `verified` away from whatever rests on a pass that no proof backs.
    pub fn limit_verdicts(&self, task: &mut TaskReport) {
        if !self.needs_proof || self.is_proved() {
            return;
        }
        if let Some(pass) = task.proof.as_mut().filter(|pass| pass.verdict == Verdict::Verified) {
            pass.verdict = Verdict::Unconfirmed;
            pass.result = "it passed where the agent worked, which is no proof".into();
        }
        // A proof of other content still speaks for a part of the files that has not changed.
        let was_proved =
            self.proof.is_some() && self.refutation.is_none() && self.failure.is_none();
        for fact in &mut task.facts {
            if was_proved && fact.evidence.iter().all(|cited| !cited.scope.is_empty()) {
                continue;
            }
            fact.passed_again = false;
            if fact.verdict == Verdict::Verified {
                fact.verdict = Verdict::Unconfirmed;
            }
        }
    }
}

/// The check of the work's run, or else that of an earlier run whose work failed its confirmation.
fn deciding_goal(work: &Work) -> Option<&Goal> {
    let run = work.run.as_ref()?;
    run.goal.as_ref().or_else(|| {
        let mut earlier = work.runs.iter().filter(|earlier| earlier.spec.id < run.spec.id);
        let goal = earlier.find_map(|earlier| earlier.goal.as_ref())?;
        (goal.proof.is_none() && goal.refutation().is_some()).then_some(goal)
    })
}
