//! Merging the moved base into a run.

use baton_core::failure::Failure;
use baton_core::ids::{CommitId, RunId};
use baton_core::run::Update;
use baton_core::run::wire::Order;
use baton_workspace::Workspace;

use crate::bases::Bases;
use crate::{Outcome, RunReader, Runs, worktrees};

impl Runs {
    /// Merges `onto`, else the branch that the run started from, else the main checkout's `HEAD`.
    pub fn update(&mut self, id: RunId, onto: Option<String>) -> Result<Outcome, Failure> {
        let run = self.read(id)?;
        run.require_started()?;
        let checkout = worktrees::checkout(&run.spec);
        let Some(worktree) = &run.spec.worktree else {
            return Err(Failure::new(format!(
                "{id} works in a plain folder, so it has no base to merge"
            )));
        };
        let started_on = worktree.from.clone().filter(|from| {
            checkout.has_branch(from).unwrap_or(false)
                || matches!(checkout.remote_branch(from), Ok(Some(_)))
        });
        let name = onto.or(started_on).or(checkout.branch()?).unwrap_or_else(|| "HEAD".into());
        let commit = self.resolve_fetched(&checkout, &name)?;
        let work = worktrees::last_commit(&run, worktree, &checkout)?;
        self.warn_if_behind_upstream(id, &name, &commit, &checkout)?;
        let update = self.plan_update(id, &work, Update::new(commit, name), &checkout)?;
        self.order(id, Order::Update(update))
    }
}

impl RunReader {
    /// Adds what the run's `work` builds on and the update's commit lacks.
    pub(crate) fn plan_update(
        &self,
        id: RunId,
        work: &CommitId,
        update: Update,
        checkout: &Workspace,
    ) -> Result<Update, Failure> {
        let runs = self.runs_behind(self.read(id)?.spec.task, checkout)?;
        Ok(Update { bases: Bases::find(&runs, work, &update.commit, checkout)?.all, ..update })
    }
}
