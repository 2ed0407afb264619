//! Furnishing a new worktree, and merging a moved base into one.

use super::{Effect, Machine};
use crate::failure::Failure;
use crate::run::wire::Reply;
use crate::run::{Ending, Event, Holder, Merged, Phase, Saved, Update};
use crate::text;

impl Machine {
    /// Whether the worktree is not ready yet. Starts on it if nothing has.
    pub(super) fn furnish(&mut self) -> bool {
        if self.bare && self.chore.is_none() {
            self.record(Event::SetupStarted { floor: self.engine_settings.floor });
            self.chore = Some(self.run.position);
            self.effect(Effect::Furnish { id: self.run.position });
        }
        self.bare
    }

    pub(super) fn furnished(&mut self, id: u64, result: Result<Vec<String>, Failure>) {
        if self.chore.take_if(|chore| *chore == id).is_none() {
            return;
        }
        match result {
            Ok(warnings) => {
                self.bare = false;
                warnings.into_iter().for_each(|warning| self.warn(warning));
            }
            Err(failure) => {
                self.give_up(format!("its worktree could not be set up: {failure}"));
                self.fail_errand(failure);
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
            self.record(Event::Committed { by: Holder::Agent, saved });
        }
        self.record(Event::Updated(Merged { update, conflicts, checks_again }));
    }
}
