//! How a run's check stands on the run's files as they are now.

use baton_core::run::{Goal, ProofReport, Run};
use baton_tasks::run_bridge::is_proved;
use baton_workspace::Workspace;
use serde::Serialize;

use crate::{RunReader, worktrees};

#[derive(Clone, Debug, Default)]
pub struct CheckStatus {
    pub proof: Option<ProofReport>,
    /// The last result was a pass, and files have changed since.
    pub pass_is_outdated: bool,
}

impl CheckStatus {
    pub fn is_proved(&self) -> bool {
        self.proof.as_ref().is_some_and(|proof| proof.current)
    }

    /// Reads the run's workdir, or the tip of its branch once that is gone.
    pub fn read(run: &Run, runs: &RunReader) -> Self {
        let Some(goal) = &run.goal else { return Self::default() };
        let pass = goal.last.as_ref().or(goal.baseline.as_ref()).filter(|it| it.flaw.is_none());
        if pass.is_none() && goal.proof.is_none() {
            return Self::default();
        }
        let files = present_files(run).map(|files| files.with_hashes(runs.home.hashes()));
        let files = files.and_then(|files| Some((files.snapshot(&[]).ok()?, files)));
        let proof = goal.proof.as_ref().map(|proof| {
            let files = files.as_ref();
            proof.report(files.is_some_and(|(now, it)| is_proved(it, proof, Some(now.clone()))))
        });
        let is_current = proof.as_ref().is_some_and(|proof| proof.current)
            || pass.zip(files).is_some_and(|(pass, (now, _))| pass.ran_on(&now));
        Self { proof, pass_is_outdated: pass.is_some() && !is_current }
    }
}

fn present_files(run: &Run) -> Option<Workspace> {
    let Some(worktree) = &run.spec.worktree else { return Some(worktrees::workdir(&run.spec)) };
    worktrees::worktree(&run.spec).or_else(|| {
        let checkout = worktrees::checkout(&run.spec);
        Some(checkout.as_of(&worktrees::last_commit(run, worktree, &checkout).ok()?))
    })
}

/// Why the last check failed, in the workdir or on the fresh copy.
#[derive(Clone, Debug, Serialize)]
pub struct CheckFailure {
    pub reason: String,
    /// The end of the output.
    pub output: String,
}

impl CheckFailure {
    pub fn of(goal: &Goal) -> Option<Self> {
        let failed = goal.last.as_ref().filter(|last| last.flaw.is_some());
        let reason = goal.refutation().or(failed.map(|last| last.result()))?;
        Some(Self { reason, output: goal.telling_output().to_owned() })
    }
}
