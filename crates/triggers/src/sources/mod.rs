//! One trigger of one workflow: when to look at it, and recording what it finds.

mod commits;
mod endings;
mod files;
mod schedule;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use baton_config::workflow::{self, Trigger};
use baton_core::failure::Failure;
use baton_core::run::Run;
use baton_ledger::Ledger;
use baton_ledger::firings::{Fired, Outcome, Source};
use baton_workspace::Workspace;
use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::cycle::{Due, SETTLE};
use crate::host::Host;
use crate::watch::Watch;

/// The most runs in a chain, where each triggers the next.
const MAX_DEPTH: u32 = 5;
/// Git writes a few files to move one branch.
const GIT_SETTLE: Duration = Duration::from_millis(100);
const FIRST_RETRY: Duration = Duration::from_secs(5);
const LAST_RETRY: Duration = Duration::from_secs(15 * 60);

pub struct Armed {
    pub source: Source,
    pub due: Due,
    trigger: Trigger,
    /// Kept only for a repository, since a plain folder may become one.
    checkout: Option<Workspace>,
    folders: BTreeSet<PathBuf>,
    /// When the last file event came.
    stirred: Timestamp,
    /// Why the last look failed, and how long the next is put off.
    setback: Option<(Failure, Duration)>,
}

impl Armed {
    pub fn new(root: &Path, workflow: &str, trigger: &Trigger) -> Self {
        Self {
            source: Source {
                project: root.to_owned(),
                workflow: workflow.to_owned(),
                trigger: trigger.to_string(),
            },
            due: Due::after(Duration::ZERO),
            trigger: trigger.clone(),
            checkout: None,
            folders: BTreeSet::new(),
            stirred: Timestamp::now(),
            setback: None,
        }
    }

    pub fn watches(&self, folder: &Path) -> bool {
        self.folders.contains(folder)
    }

    pub fn hear(&mut self, path: &Path) {
        let is_folder = self.watches(path);
        if !is_folder && !path.parent().is_some_and(|folder| self.watches(folder)) {
            return;
        }
        match &self.trigger {
            Trigger::Commit { .. } => self.due.within(GIT_SETTLE),
            Trigger::FileWatch { paths, debounce }
                if is_folder || files::concerns(paths, &self.source.project, path) =>
            {
                (self.stirred, self.due) = (Timestamp::now(), Due::after(*debounce));
            }
            _ => {}
        }
    }

    pub fn hear_ledger(&mut self) {
        if matches!(self.trigger, Trigger::RunCompleted { .. }) {
            self.due.within(SETTLE);
        }
    }

    /// Says whether it fired. One that fails is tried again, less and less often.
    pub fn look(
        &mut self,
        host: &Host,
        ledger: &mut Ledger,
        watch: &mut Watch,
        daemon_started: Timestamp,
    ) -> bool {
        let looked = self.try_look(host, ledger, watch, daemon_started);
        let before = self.setback.take();
        looked.unwrap_or_else(|failure| {
            let Source { project, workflow, .. } = &self.source;
            if before.as_ref().is_none_or(|(before, _)| *before != failure) {
                host.log(format_args!("{workflow} in {}: {failure}", project.display()));
            }
            let wait = before.map_or(FIRST_RETRY, |(_, wait)| LAST_RETRY.min(wait * 2));
            (self.due, self.setback) = (Due::after(wait), Some((failure, wait)));
            self.checkout = None;
            self.folders.clear();
            false
        })
    }

    fn try_look(
        &mut self,
        host: &Host,
        ledger: &mut Ledger,
        watch: &mut Watch,
        daemon_started: Timestamp,
    ) -> Result<bool, Failure> {
        let checkout = match self.checkout.take() {
            Some(checkout) => checkout,
            None => Workspace::containing(&self.source.project)?,
        };
        let mut look = Look {
            host,
            ledger,
            watch,
            checkout: &checkout,
            source: &self.source,
            folders: BTreeSet::new(),
            again: Due::default(),
        };
        let fired = match &self.trigger {
            Trigger::Schedule(schedule) => schedule::look(&mut look, schedule),
            Trigger::Commit { branches } => commits::look(&mut look, branches.as_ref()),
            Trigger::FileWatch { paths, debounce } => {
                files::look(&mut look, paths, *debounce, self.stirred)
            }
            Trigger::RunCompleted { workflows, states } => {
                endings::look(&mut look, workflows, states, daemon_started)
            }
        }?;
        (self.folders, self.due) = (look.folders, look.again);
        self.checkout = Some(checkout).filter(|checkout| checkout.project().is_git());
        Ok(fired)
    }
}

/// One look at one trigger.
struct Look<'a> {
    host: &'a Host,
    ledger: &'a mut Ledger,
    watch: &'a mut Watch,
    checkout: &'a Workspace,
    source: &'a Source,
    folders: BTreeSet<PathBuf>,
    /// When to look again, if no event comes first.
    again: Due,
}

impl Look<'_> {
    fn watch(&mut self, folder: &Path) -> Result<(), Failure> {
        self.folders.insert(folder.to_owned());
        self.watch.add(folder)
    }

    /// `None` at the first look, which only sets the mark.
    fn mark<M: DeserializeOwned>(&self) -> Result<Option<M>, Failure> {
        Ok(self.ledger.mark(self.source)?)
    }

    /// Says whether anything was recorded. A workflow whose file was deleted leaves no record.
    fn advance(&mut self, mark: &impl Serialize, mut fired: Vec<Fired>) -> Result<bool, Failure> {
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

    fn is_own(&self, run: &Run) -> bool {
        run.spec.workflow.as_ref().is_some_and(|workflow| workflow.name == self.source.workflow)
    }

    /// For a change to the project, which does not fire the workflow whose run made it.
    fn changed_by(&self, author: Option<&Run>, trigger: Value) -> Fired {
        let fired = fired(trigger, author);
        let Some(own) = author.filter(|run| self.is_own(run)) else { return fired };
        let reason = format!("it is the work of {}, a run of this workflow", own.spec.id);
        Fired { outcome: Outcome::Skipped { reason }, ..fired }
    }
}

/// `cause` is the run that led to it, if one did.
fn fired(trigger: Value, cause: Option<&Run>) -> Fired {
    let depth = cause.map_or(0, |run| run.spec.workflow.as_ref().map_or(0, |w| w.depth) + 1);
    let outcome = if depth < MAX_DEPTH {
        Outcome::Queued
    } else {
        Outcome::Skipped { reason: format!("a chain stops at {MAX_DEPTH} runs") }
    };
    Fired { trigger, depth, outcome }
}
