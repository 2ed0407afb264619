//! A run that starts from the work of an earlier one.

use std::cmp::Reverse;

use baton_core::failure::Failure;
use baton_core::ids::{CommitId, RunId, StreamId};
use baton_core::run::Run;
use baton_workspace::Workspace;

use crate::RunReader;

impl RunReader {
    /// Reads a run that a new one in `here` is to build on.
    pub(crate) fn earlier_run(&self, id: RunId, here: &Workspace) -> Result<Run, Failure> {
        let run = self.read(id)?;
        if run.spec.project.key != here.project().key {
            return Err(Failure::new(format!("{id} belongs to another project"))
                .hint(format!("build on it from {}", run.spec.project.root.display())));
        }
        Ok(run)
    }

    /// The runs on a Task and those whose work they build on, masked, the newest first.
    pub(crate) fn runs_behind(
        &self,
        task: StreamId,
        here: &Workspace,
    ) -> Result<Vec<Run>, Failure> {
        self.with_earlier(self.runs_on(task, here)?, here)
    }

    pub(crate) fn with_earlier(
        &self,
        mut runs: Vec<Run>,
        here: &Workspace,
    ) -> Result<Vec<Run>, Failure> {
        let mut next = 0;
        while let Some(run) = runs.get(next) {
            if let Some(id) = run.spec.builds_on {
                let mut found = self.runs_on(self.read(id)?.spec.task, here)?;
                found.retain(|it| {
                    it.spec.id <= id && runs.iter().all(|had| had.stream != it.stream)
                });
                runs.extend(found);
            }
            next += 1;
        }
        runs.sort_by_key(|run| Reverse(run.spec.id));
        Ok(runs)
    }

    /// The runs whose work this one builds on, the newest first.
    pub(crate) fn earlier_runs(&self, run: &Run, here: &Workspace) -> Result<Vec<Run>, Failure> {
        Ok(self.with_earlier(vec![run.clone()], here)?.split_off(1))
    }
}

/// The run's last checkpoint commit, or its landing once git has pruned that.
pub(crate) fn last_work(run: &Run, here: &Workspace) -> Result<CommitId, Failure> {
    for commit in run.work.last_commit.iter().chain(&run.work.landed) {
        if here.has_commit(commit)? {
            return Ok(commit.clone());
        }
    }
    Err(Failure::new(format!("the last commit of {} is gone", run.spec.id))
        .hint("fetch its branch from a clone that has it"))
}
