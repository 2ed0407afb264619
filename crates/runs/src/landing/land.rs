//! Landing: a run's or a Task's work becomes a commit of the person's.

use std::fs::{File, TryLockError};

use baton_core::failure::{Context, Failure};
use baton_core::ids::CommitId;
use baton_workspace::{LandRequest, LandingCommit, Recovery, Workspace};

use super::plan::Plan;
use super::refusals::refusal;
use super::request::{Land, LandStrategy, Landed};
use super::series::Series;
use super::{description, messages};
use crate::Runs;
use crate::orders::check_text;

impl Runs {
    /// Lands the work, after those before it in `series`. An error means that its Task stays as it
    /// is. What fails after the commit is only a warning.
    pub fn land(&mut self, land: &Land, series: &mut Series) -> Result<Landed, Failure> {
        land.message.iter().try_for_each(|message| check_text("message", message))?;
        series.stop_if_interrupted()?;
        let here = self.here()?;
        let _lock = self.begin_landing(land, &here)?;
        let (mut plan, mut landed) = self.plan_landing(land, series, &here)?;
        let mut edited = Vec::new();
        if !land.is_to_new_branch() {
            edited = here.plan_leftovers(&mut plan.landing, &plan.bases.handed_over)?;
        }
        self.warn_about_credentials(&landed.kept_out, &plan.work, &here);
        // The commit looks for obstacles too, but nobody should wait for a check to hear of one.
        if (land.dry_run || series.checks) && !land.is_to_new_branch() && !landed.files.is_empty() {
            plan.refuse_obstacle(series, &here)?;
        }
        if series.checks {
            let merged = here.merged_commit(&plan.landing)?;
            landed.checks = Some(self.check_merged(&plan, &merged, series, &here)?);
        }
        series.stop_if_interrupted()?;
        let result = if land.dry_run {
            self.simulate(&plan, series, &here)?
        } else {
            self.carry_out(land, &plan, &mut landed, &here)?;
            self.warn_about_edited_leftovers(&edited, &plan.work);
            self.conclude(land, &plan, &mut landed, &here)
        };
        series.landed.extend(landed.run.map(|run| (run, result)));
        Ok(landed)
    }

    /// Has the next landing of a dry run start from this one's result, and returns that.
    fn simulate(
        &mut self,
        plan: &Plan,
        series: &mut Series,
        here: &Workspace,
    ) -> Result<CommitId, Failure> {
        self.warn_about_changes(&plan.landing, &plan.work);
        self.warn_about_earlier_commits(&plan.earlier_commits, &plan.work);
        series.simulated_bases.extend_from_slice(&plan.bases.all);
        Ok(series.simulated_head.insert(here.merged_commit(&plan.landing)?).clone())
    }

    /// Makes the commit, unless the branch has all of the work.
    fn carry_out(
        &mut self,
        land: &Land,
        plan: &Plan,
        landed: &mut Landed,
        here: &Workspace,
    ) -> Result<(), Failure> {
        if landed.files.is_empty() {
            return Ok(here.clear_leftovers(&plan.landing)?);
        }
        let made = commit(land, plan, &landed.branch, here)?;
        let checks = landed.checks.as_deref_mut().unwrap_or_default();
        if !made.changed_by_hooks.is_empty() {
            checks.iter_mut().for_each(|check| check.current = false);
            self.warn_about_hooks(&made.changed_by_hooks, !checks.is_empty());
        }
        (landed.commit, landed.files) = (Some(made.commit), made.files);
        self.warn_about_changes(&plan.landing, &plan.work);
        self.warn_about_earlier_commits(&plan.earlier_commits, &plan.work);
        Ok(())
    }

    /// Tells the Task and the runs, and returns the commit that has the work.
    fn conclude(
        &mut self,
        land: &Land,
        plan: &Plan,
        landed: &mut Landed,
        here: &Workspace,
    ) -> CommitId {
        let result = landed.commit.clone().unwrap_or_else(|| plan.landing.onto.clone());
        if let Err(failure) = self.end_task(landed, &land.strategy, &result, &plan.work, here) {
            self.frontend.warn(&format!("the work has landed, but not in its Task: {failure}"));
        }
        self.warn_about_missing_proof(landed);
        if land.is_to_new_branch() {
            landed.description =
                Some(description::for_branch(landed, &plan.work, plan.commits.len()));
        } else {
            self.record_landed(&plan.work, &result, landed.commit.is_some(), here);
        }
        result
    }

    /// Keeps other landings out of this checkout while the file is open, and deals with what a
    /// killed one has left.
    fn begin_landing(&mut self, land: &Land, here: &Workspace) -> Result<File, Failure> {
        let top = here.top().display();
        let lock = File::open(here.top()).context(format_args!("could not open {top}"))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                return Err(Failure::new(format!("another landing is under way in {top}"))
                    .hint("land again when that one is done"));
            }
            Ok(()) if here.project().is_git() && !land.dry_run => {}
            // Without the lock, a landing that is under way would pass for a killed one.
            _ => return Ok(lock),
        }
        for recovery in here.recover_landings()? {
            self.frontend.warn(&match recovery {
                Recovery::Finished(commit) => format!(
                    "an earlier landing was cut short after its commit, {}, and is now finished",
                    commit.short()
                ),
                Recovery::Undone => "an earlier landing was cut short, and is now undone".into(),
            });
        }
        Ok(lock)
    }
}

fn commit(
    land: &Land,
    plan: &Plan,
    branch: &str,
    here: &Workspace,
) -> Result<LandingCommit, Failure> {
    let Plan { work, landing, bases, commits, task, .. } = plan;
    let written = || messages::message(&land.strategy, work, task.as_ref(), commits);
    let message = &land.message.clone().unwrap_or_else(written);
    if let Some(worktree) = work.worktree() {
        here.fetch_submodule_commits(landing, &worktree)?;
    }
    let result = if land.is_to_new_branch() {
        here.land_on_new_branch(landing, branch, message)?
    } else {
        let squash = land.strategy == LandStrategy::Squash;
        here.land(landing, &LandRequest { branch, message, squash, handed_over: &bases.all })?
    };
    result.map_err(|obstacle| refusal(obstacle, work))
}
