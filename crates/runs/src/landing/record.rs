//! Recording in a run's stream that its work has landed.

use baton_core::failure::Failure;
use baton_core::ids::CommitId;
use baton_core::run::wire::Order;
use baton_core::run::{Event, Run};
use baton_workspace::Workspace;

use super::work::Work;
use crate::Runs;

impl Runs {
    /// Tells the work's run, and the Task's other runs whose work is in it. `result` has the work,
    /// and `is_new` if the landing made it. A failure is only a warning.
    pub(super) fn record_landed(
        &mut self,
        work: &Work,
        result: &CommitId,
        is_new: bool,
        here: &Workspace,
    ) {
        let own = work.run.as_ref().map(|run| run.spec.id);
        let others = work.runs.iter().filter(|run| Some(run.spec.id) != own);
        for run in work.run.iter().chain(others) {
            let id = run.spec.id;
            // The commit that first brought it in stays on record.
            let landed = match Some(id) == own {
                true => Ok((is_new || run.work.landed.is_none()).then(|| work.commit.clone())),
                false => unrecorded_part(run, &work.commit, here),
            };
            let recorded = landed.and_then(|landed| {
                let event = landed.map(|work| Event::Landed { commit: result.clone(), work });
                event.map(|event| self.order(id, Order::Record(vec![event]))).transpose()
            });
            if let Err(failure) = recorded {
                self.frontend.warn(&format!(
                    "the work has landed, but {id} has no record of that: {failure}"
                ));
            }
        }
    }
}

/// The last commit of an ended run that has changed something and not landed, if `work` has it.
fn unrecorded_part(
    run: &Run,
    work: &CommitId,
    here: &Workspace,
) -> Result<Option<CommitId>, Failure> {
    let is_due = run.state().has_ended() && run.work.landed.is_none();
    let last = run.work.last_commit.as_ref().filter(|last| Some(*last) != run.work.base.as_ref());
    let Some(last) = last.filter(|_| is_due) else { return Ok(None) };
    Ok((here.has_commit(last)? && here.reaches(work, last)?).then(|| last.clone()))
}
