//! Putting a workflow's effect to the policy, as a call.

use baton_config::{Gate, GateContext};
use baton_core::failure::Failure;
use baton_core::run::{Event, PullRequestTarget, Run, SafeOutput, SafeOutputKind, SafeOutputStage};

use super::error::Attempt;
use super::state::Connected;
use crate::Runs;

impl Runs {
    /// Judges by the policy as it is now, and has the keeper act on the ruling. `place` is the
    /// repository or the issue that the effect is on.
    pub(super) fn judge_safe_output(
        &mut self,
        run: &Run,
        output: SafeOutput,
        place: &str,
    ) -> Result<Run, Failure> {
        let context = GateContext::of_run(&run.spec, &self.env);
        let gate = Gate::load(&self.home, &run.spec.project, context)?;
        let call = output.as_call(place, &run.spec.workdir);
        let ruling = gate.judge(&call, &run.inbox.granted);
        self.record(run.spec.id, vec![Event::SafeOutputJudged { output, call, ruling }])
    }
}

impl Connected<'_> {
    /// Whether policy lets the pull request be opened now. One that the person ordered needs no
    /// ruling, nor does a later push to one that is open.
    pub fn may_open(&mut self, target: &PullRequestTarget, title: &str) -> Attempt<bool> {
        let stage =
            |run: &Run| run.safe_outputs.pending.get(&SafeOutputKind::CreatePullRequest).cloned();
        if stage(&self.run) == Some(SafeOutputStage::Unjudged) {
            let (branch, base) = (target.branch.clone(), target.base.clone());
            let output = SafeOutput::CreatePullRequest { title: title.into(), branch, base };
            self.run = self.runs.judge_safe_output(&self.run, output, &target.repo.to_string())?;
        }
        let is_allowed = matches!(stage(&self.run), None | Some(SafeOutputStage::Allowed(_)));
        Ok(is_allowed && self.run.pull_request.automatic.is_some())
    }
}
