//! Merging the moved base into a run.

use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::Update;
use baton_core::run::wire::Order;

use crate::bases::Bases;
use crate::origin::resolve;
use crate::{Outcome, Runs, worktrees};

impl Runs {
    /// Merges `onto`, else the branch that the run started from, else the main checkout's `HEAD`.
    pub fn update(&mut self, id: RunId, onto: Option<String>) -> Result<Outcome, Failure> {
        let run = self.read(id)?;
        let checkout = worktrees::checkout(&run.spec);
        let Some(worktree) = &run.spec.worktree else {
            return Err(Failure::new(format!(
                "{id} works in a plain folder, so it has no base to merge"
            )));
        };
        let started_on =
            worktree.from.clone().filter(|branch| checkout.has_branch(branch).unwrap_or(false));
        let name = onto.or(started_on).or(checkout.branch()?).unwrap_or_else(|| "HEAD".into());
        let (commit, work) =
            (resolve(&checkout, &name)?, worktrees::last_commit(&run, worktree, &checkout)?);
        let runs = self.runs_on(run.spec.task, &checkout)?;
        let bases = Bases::find(&runs, &work, &commit, &checkout)?.all;
        self.order(id, Order::Update(Update { bases, ..Update::new(commit, name) }))
    }
}
