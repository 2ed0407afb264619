//! Runs as the reading commands show them, with their secrets masked.

use std::collections::{BTreeMap, BTreeSet};

use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::{ProofLevel, ProofReport, Run, State, Summary};
use baton_core::task::NEVER_CONFIRMED;
use baton_keeper::control;
use baton_keeper::sandbox::Sandbox;
use baton_ledger::{RunError, RunFilter, RunRow};
use baton_workspace::Workspace;
use jiff::Timestamp;
use serde::Serialize;

use crate::{CheckStatus, RunReader};

/// What `lk show --json` prints.
#[derive(Clone, Debug, Serialize)]
pub struct RunView {
    #[serde(flatten)]
    pub summary: Summary,
    /// Files have changed since the check last passed. A listing does not look.
    #[serde(skip)]
    pub pass_is_outdated: bool,
    pub keeper_pid: Option<u32>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl RunReader {
    /// Lists the runs, the newest first.
    pub fn list(&self, limit: Option<u32>) -> Result<Vec<RunView>, Failure> {
        self.views(RunFilter::All, limit)
    }

    pub fn not_ended(&self) -> Result<Vec<RunView>, Failure> {
        self.views(RunFilter::NotEnded, None)
    }

    pub(crate) fn views(
        &self,
        filter: RunFilter<'_>,
        limit: Option<u32>,
    ) -> Result<Vec<RunView>, Failure> {
        let view = |row: RunRow| {
            Ok(self.view(RunRow { summary: self.masked_summary(&row.summary)?, ..row }))
        };
        self.ledger.runs(filter, limit)?.into_iter().map(view).collect()
    }

    /// Reads a run from its verified stream. Only its times come from the listing.
    pub fn show(&self, id: RunId) -> Result<(RunView, Run), Failure> {
        let run = self.masked_run(id)?;
        let row = self.ledger.runs(RunFilter::Id(id), None)?.pop().ok_or(RunError::Unknown(id))?;
        let CheckStatus { proof, pass_is_outdated } = CheckStatus::read(&run, self);
        let mut view = self.view(RunRow { summary: run.summary(), ..row });
        (view.summary.proof, view.pass_is_outdated) = (proof, pass_is_outdated);
        Ok((view, run))
    }

    fn view(&self, row: RunRow) -> RunView {
        let RunRow { mut summary, created, updated } = row;
        // The record has the working time up to its last event.
        if summary.working {
            let since = Timestamp::now().duration_since(updated).as_millis();
            summary.usage.active_ms += u64::try_from(since).unwrap_or(0);
        }
        // An earlier release listed a completed run without its proof.
        let has_passed = summary.check.as_ref().is_some_and(|check| check.passed == Some(true));
        if summary.state == State::Completed && has_passed {
            summary.proof.get_or_insert_with(never_confirmed);
        }
        let keeper_pid = control::keeper_pid(&self.home.run(summary.id));
        RunView {
            summary,
            pass_is_outdated: false,
            keeper_pid,
            created_at: created,
            updated_at: updated,
        }
    }

    /// Those of these runs whose work is in their project's HEAD with no landing on record, as after
    /// a `git merge`. It takes one git command for each project.
    pub fn merged_by_hand(&self, views: &[RunView]) -> BTreeSet<RunId> {
        let mut by_project = BTreeMap::new();
        let is_merged = |run: &&Summary| {
            let merged = by_project.entry(run.project.clone()).or_insert_with(|| {
                Workspace::containing(&run.project)
                    .and_then(|it| it.merged_branches())
                    .unwrap_or_default()
            });
            merged.iter().any(|(name, tip)| {
                Some(name) == run.branch.as_ref() && Some(tip) != run.base.as_ref()
            })
        };
        let runs = views.iter().map(|view| &view.summary);
        let unlanded = runs
            .filter(|run| run.state.has_ended() && run.branch.is_some() && run.landed.is_none());
        unlanded.filter(is_merged).map(|run| run.id).collect()
    }

    /// Why the kernel can't enforce the floor on this machine, with the fix.
    pub fn floor_obstacle(&self) -> Option<Failure> {
        Sandbox::probe(&self.env).err().map(Failure::from)
    }
}

fn never_confirmed() -> ProofReport {
    ProofReport {
        level: ProofLevel::Unconfirmed,
        current: true,
        new_tests: None,
        new_test_counts: None,
        commit: None,
        reason: Some(NEVER_CONFIRMED.into()),
        test_changes: None,
        lent: Vec::new(),
    }
}
