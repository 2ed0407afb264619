//! One run of the check's command, in the workdir or in a copy.

use baton_core::evidence::Outcome;
use baton_core::failure::Failure;
use baton_core::run::{Goal, Run};
use baton_core::task::Observation;
use baton_process::Limit;
use baton_tasks::ContentObserver;
use baton_workspace::Workspace;

use super::redirect::Redirect;
use crate::keep::settings::{Settings, Shell};

pub struct CheckJob<'a> {
    pub settings: &'a Settings,
    pub run: &'a Run,
    pub goal: &'a Goal,
    pub limit: &'a Limit,
    /// The checkout stands in for a worktree that was removed, where a given commit is checked.
    pub workdir: Workspace,
}

impl CheckJob<'_> {
    /// Runs the check at the top of `code`, which every path to the project then leads to.
    pub fn run_in(&self, code: &Workspace) -> Result<Outcome, Failure> {
        let redirect = Redirect::to(code.top(), self.settings, self.limit)?;
        let shell = Shell {
            folder: code.top(),
            covers: redirect.covers.clone(),
            junit: self.run.spec.check.junit.clone(),
        };
        let outcome = self.settings.run_shell(&self.goal.command, shell, self.limit)?;
        self.limit.check()?;
        Ok(outcome)
    }

    /// Also notes the content that it ran on, and the files that it changed.
    pub fn observe_in(&self, code: &Workspace) -> Result<Observation, Failure> {
        let words = vec!["sh".into(), "-c".into(), self.goal.command.clone()];
        let observer = ContentObserver::start(code.clone(), code.top(), words, &[])?;
        let report = self.run.spec.check.junit.as_ref().map(|report| code.top().join(report));
        observer.finish(self.run_in(code)?, report.as_deref())
    }
}
