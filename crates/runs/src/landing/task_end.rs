//! Judging the landed content, and ending its Task.

use baton_core::failure::Failure;
use baton_core::ids::CommitId;
use baton_core::run::Run;
use baton_core::task::{TaskState, Verdict};
use baton_workspace::Workspace;

use super::proof::LandedCheck;
use super::request::{LandStrategy, Landed, PassedCheck};
use super::task::{OpenTask, TaskReport};
use super::work::Work;
use crate::{CheckStatus, Runs};

impl Runs {
    /// Judges the landed content, and ends the Task if nothing else is working on it. Work on a new
    /// branch has yet to be accepted, so its Task stays open.
    pub(super) fn end_task(
        &mut self,
        landed: &mut Landed,
        strategy: &LandStrategy,
        result: &CommitId,
        work: &Work,
        here: &Workspace,
    ) -> Result<(), Failure> {
        let opened = work.task.as_ref().map(|task| -> Result<_, Failure> {
            let mut task = self.open_task(task, here)?;
            Ok((task.read(result)?, task))
        });
        // The run's own proof is reported also where its Task can't be read.
        let record = opened.iter().flatten().map(|(record, _)| record).next();
        let passed = landed.own_check().filter(|check| check.current && !check.skipped).cloned();
        let check = LandedCheck::read(work, record, &here.as_of(result), passed.is_some());
        (landed.proof, landed.refutation) = (check.proof.clone(), check.refutation.clone());
        landed.check_failure.clone_from(&check.failure);
        let Some((record, mut task)) = opened.transpose()? else { return Ok(()) };
        let record = landed.task.insert(record);
        let mut evidence_on = result;
        if let Some(passed) = passed.filter(|_| check.is_proved())
            && carry_evidence_over(record, &mut task, &passed, work)?
        {
            evidence_on = &work.commit;
        }
        check.limit_verdicts(record);
        if record.state != TaskState::Open || matches!(strategy, LandStrategy::Branch(_)) {
            return Ok(());
        }
        let stream = work.task.as_ref().map(|task| task.stream);
        let mut on_task = work.runs.iter().filter(|run| Some(run.spec.task) == stream);
        let why = if let Some(run) = on_task.find(|run| !run.state().has_ended()) {
            format!("{} is on it, and is {}", run.spec.id, run.state())
        } else if let Some(held) = self.held(&mut task, &work.runs)? {
            format!("{}; {}", held.message, held.hint.unwrap_or_default())
        } else if let Some(later) = later_checkpoint(&mut task, work, result, here)? {
            let (later, number) = (later.short(), record.number);
            format!(
                "its last checkpoint commit, {later}, is not in this work; `lk land --task {number}` lands it"
            )
        } else {
            return task.end(record, evidence_on, result);
        };
        self.frontend.warn(&format!("the Task stays open, because {why}"));
        Ok(())
    }

    /// Ends the Task of a run whose commit `work` was merged on a forge as `merge`, unless something
    /// else is at work on it. Evidence on `work` counts only if that was merged as it was pushed.
    pub(super) fn end_task_of_merged(
        &mut self,
        run: &Run,
        work: &CommitId,
        (merge, is_as_pushed): (&CommitId, bool),
        here: &Workspace,
    ) -> Result<(), Failure> {
        let Some(location) = self.task_of(run, here)? else { return Ok(()) };
        let (mut task, runs) =
            (self.open_task(&location, here)?, self.runs_on(run.spec.task, here)?);
        let mut record = task.read(work)?;
        let is_last = runs.first().is_none_or(|newest| newest.spec.id == run.spec.id);
        if record.state != TaskState::Open || !is_last || self.held(&mut task, &runs)?.is_some() {
            return Ok(());
        }
        // A pass in the agent's own folder completes nothing where the run has a check.
        let is_proved = CheckStatus::read(run, self).is_proved();
        record.proof.take_if(|_| !is_as_pushed || (run.goal.is_some() && !is_proved));
        task.end(&mut record, work, merge)
    }
}

/// The Task's last checkpoint commit, if it holds work that is still to land after `result`.
fn later_checkpoint(
    task: &mut OpenTask,
    work: &Work,
    result: &CommitId,
    here: &Workspace,
) -> Result<Option<CommitId>, Failure> {
    // The person may have rewritten the run's own.
    let own = work.run.as_ref().and_then(|run| run.work.last_commit.as_ref());
    let last = task.checkpoint_commits()?.pop().filter(|last| Some(last) != own);
    let Some(last) = last else { return Ok(None) };
    let is_later =
        !here.has_commit(&last)? || here.is_unreachable_from(&last, [&work.commit, result])?;
    Ok(is_later.then_some(last))
}

/// Takes the Task's Evidence on the work for Evidence on the landed content, where the command that
/// it is of has just passed there. Returns whether it did.
fn carry_evidence_over(
    record: &mut TaskReport,
    task: &mut OpenTask,
    passed: &PassedCheck,
    work: &Work,
) -> Result<bool, Failure> {
    let on_work = task.read(&work.commit)?.proof;
    let Some(mut proof) =
        on_work.filter(|it| it.verdict == Verdict::Verified && it.command == passed.command)
    else {
        return Ok(false);
    };
    proof.result = passed.result();
    record.proof = Some(proof);
    Ok(true)
}
