//! Setting up a new worktree, and merging a moved base into one.

use super::{Effect, JobId, Machine};
use crate::failure::Failure;
use crate::run::wire::Reply;
use crate::run::{Ending, Event, Holder, Merged, Phase, Saved, Update};
use crate::text;

impl Machine {
    /// Whether the worktree is not ready yet. Starts on it if nothing has.
    pub(super) fn setup_comes_first(&mut self) -> bool {
        if self.needs_setup && !self.jobs.contains_key(&JobId::SetUp) {
            self.record(Event::SetupStarted { floor: self.engine_settings.floor });
            self.start_job(JobId::SetUp, Effect::SetUp);
        }
        self.needs_setup
    }

    pub(super) fn set_up_finished(&mut self, result: Result<Vec<String>, Failure>) {
        if !self.finish_job(JobId::SetUp) {
            return;
        }
        match result {
            Ok(warnings) => {
                self.needs_setup = false;
                warnings.into_iter().for_each(|warning| self.warn(None, warning));
            }
            Err(failure) => {
                self.cannot_check(format!("its worktree could not be set up: {failure}"));
                self.fail_order(failure);
            }
        }
    }

    pub(super) fn updated(&mut self, update: Update, merge: Option<Saved>, conflicts: Vec<String>) {
        let (id, name) = (self.run.spec.id, text::one_line(&update.name).into_owned());
        let words = match (&merge, conflicts.len()) {
            (None, 0) => format!("{id} has all of {name} already."),
            (_, 0) => format!("Merged {name} into {id}."),
            (_, files) => format!(
                "Merging {name} leaves {} in conflict, for the agent to resolve.",
                text::count(files, "file")
            ),
        };
        self.reply(Reply::Said(words));
        let completed = self.run.status.phase == Phase::Ended(Ending::Completed);
        let checks_again = completed && self.run.goal.is_some() && merge.is_some();
        if self.run.status.phase != Phase::Live && (checks_again || !conflicts.is_empty()) {
            self.record(Event::Resumed { budget: self.run.budget });
        }
        if let Some(saved) = merge {
            self.record(Event::Committed { by: Holder::Agent, saved, earlier: Vec::new() });
        }
        self.record(Event::Updated(Merged { update, conflicts, checks_again }));
    }
}
