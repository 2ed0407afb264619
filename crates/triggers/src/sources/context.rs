//! Reading and moving a trigger's mark, and recording its firings.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use baton_config::workflow::{self, Coalesce, TriggerEntry};
use baton_core::failure::Failure;
use baton_core::run::Run;
use baton_ledger::Ledger;
use baton_ledger::firings::{Fired, Outcome, Source};
use baton_runs::{COALESCED_COUNT, TriggerEvent};
use baton_workspace::Workspace;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::context::DaemonContext;
use crate::due::Due;
use crate::watcher::FolderWatcher;

/// The most runs in a chain, where each triggers the next.
const MAX_DEPTH: u32 = 5;

/// What a source needs in order to poll one trigger once.
pub struct PollContext<'a> {
    pub host: &'a DaemonContext,
    pub ledger: &'a mut Ledger,
    pub watch: &'a mut FolderWatcher,
    pub checkout: &'a Workspace,
    pub source: &'a Source,
    pub entry: &'a TriggerEntry,
    pub folders: BTreeSet<PathBuf>,
    /// When to poll again, if no event comes first.
    pub again: Due,
}

impl PollContext<'_> {
    pub fn watch(&mut self, folder: &Path) -> Result<(), Failure> {
        self.folders.insert(folder.to_owned());
        self.watch.add(folder)
    }

    /// What the last poll saw. `None` at the first, which only sets the mark.
    pub fn mark<M: DeserializeOwned>(&self) -> Result<Option<M>, Failure> {
        Ok(self.ledger.mark(self.source)?)
    }

    /// Stores the mark and the firings, and returns whether there were any. A workflow whose file
    /// was deleted gets none.
    pub fn advance(&mut self, mark: &impl Serialize, fired: Vec<Fired>) -> Result<bool, Failure> {
        let mut fired: Vec<_> = fired.into_iter().map(|it| self.with_condition(it)).collect();
        let Source { project, workflow: name, trigger } = self.source;
        if !fired.is_empty() {
            let all = workflow::list(&self.host.home, self.checkout.project(), &mut Vec::new())?;
            fired.retain(|_| all.iter().any(|written| written.name == *name));
        }
        self.ledger.advance(self.source, mark, &fired)?;
        for Fired { outcome, .. } in &fired {
            self.host.log(format_args!("{name} in {}, on {trigger}: {outcome}", project.display()));
        }
        Ok(!fired.is_empty())
    }

    /// Skips a firing that does not meet the trigger's `if`.
    pub fn with_condition(&self, fired: Fired) -> Fired {
        let refusal = self.entry.condition.as_ref().and_then(|condition| {
            let event = TriggerEvent::deserialize(&fired.trigger).ok()?;
            condition.refusal(&event.fields(&fired.trigger, &self.source.workflow))
        });
        match refusal.filter(|_| fired.outcome == Outcome::Queued) {
            Some(reason) => Fired { outcome: Outcome::Skipped { reason }, ..fired },
            None => fired,
        }
    }

    /// Of the firings that piled up, the oldest first, leaves one that stands for all, unless the
    /// trigger asks for each. That is the latest which may fire, or else the latest.
    pub fn collapse(&self, piled: impl IntoIterator<Item = Fired>) -> Vec<Fired> {
        let piled = piled.into_iter().map(|it| self.with_condition(it));
        if self.entry.coalesce == Some(Coalesce::All) {
            return piled.collect();
        }
        let (mut queued, mut skipped): (Vec<_>, Vec<_>) =
            piled.partition(|it| it.outcome == Outcome::Queued);
        let count = queued.len();
        let Some(mut latest) = queued.pop().or(skipped.pop()) else { return Vec::new() };
        if count > 1 {
            latest.trigger[COALESCED_COUNT] = count.into();
        }
        vec![latest]
    }

    fn is_own(&self, run: &Run) -> bool {
        run.spec.workflow.as_ref().is_some_and(|workflow| workflow.name == self.source.workflow)
    }

    /// The firing for a change to the project. It is skipped if this workflow's own run made it.
    pub fn changed_by(&self, author: Option<&Run>, trigger: &TriggerEvent) -> Fired {
        let fired = fired(trigger, author);
        let Some(own) = author.filter(|run| self.is_own(run)) else { return fired };
        let reason = format!("it is the work of {}, a run of this workflow", own.spec.id);
        Fired { outcome: Outcome::Skipped { reason }, ..fired }
    }
}

/// The firing for an event. `cause` is the run that led to it, if one did.
pub fn fired(trigger: &TriggerEvent, cause: Option<&Run>) -> Fired {
    let depth = cause.map_or(0, |run| run.spec.workflow.as_ref().map_or(0, |w| w.depth) + 1);
    let outcome = if depth < MAX_DEPTH {
        Outcome::Queued
    } else {
        Outcome::Skipped { reason: format!("a chain stops at {MAX_DEPTH} runs") }
    };
    Fired { trigger: trigger.to_json(), depth, outcome }
}
