//! One trigger of one workflow: when to poll it, and which source does so.

mod commits;
mod context;
mod endings;
mod files;
mod forge;
mod schedule;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use baton_config::workflow::{FileWatch, Trigger, TriggerEntry};
use baton_core::failure::Failure;
use baton_ledger::Ledger;
use baton_ledger::firings::Source;
use baton_workspace::Workspace;
use jiff::Timestamp;

use self::context::PollContext;
pub use self::forge::ForgeSources;
use crate::context::DaemonContext;
use crate::due::{DEBOUNCE, Due};
use crate::watcher::FolderWatcher;

/// Git writes a few files to move one branch.
const GIT_DEBOUNCE: Duration = Duration::from_millis(100);
const FIRST_RETRY: Duration = Duration::from_secs(5);
const LAST_RETRY: Duration = Duration::from_secs(15 * 60);

pub struct ActiveTrigger {
    pub source: Source,
    pub due: Due,
    entry: TriggerEntry,
    /// Kept only for a repository, since a plain folder may become one.
    checkout: Option<Workspace>,
    folders: BTreeSet<PathBuf>,
    /// When the last file event came.
    last_event: Timestamp,
    /// Why the last poll failed, and how long the next is put off.
    retry: Option<(Failure, Duration)>,
}

impl ActiveTrigger {
    pub fn new(root: &Path, workflow: &str, entry: &TriggerEntry) -> Self {
        Self {
            source: Source {
                project: root.to_owned(),
                workflow: workflow.to_owned(),
                trigger: entry.to_string(),
            },
            due: Due::after(Duration::ZERO),
            entry: entry.clone(),
            checkout: None,
            folders: BTreeSet::new(),
            last_event: Timestamp::now(),
            retry: None,
        }
    }

    pub fn watches(&self, folder: &Path) -> bool {
        self.folders.contains(folder)
    }

    pub fn on_file_event(&mut self, path: &Path) {
        let is_folder = self.watches(path);
        if !is_folder && !path.parent().is_some_and(|folder| self.watches(folder)) {
            return;
        }
        match &self.entry.trigger {
            Trigger::Git(_) => self.due.within(GIT_DEBOUNCE),
            Trigger::FileWatch(FileWatch { paths, debounce, .. })
                if is_folder || files::concerns(paths, &self.source.project, path) =>
            {
                (self.last_event, self.due) = (Timestamp::now(), Due::after(*debounce));
            }
            _ => {}
        }
    }

    pub fn on_ledger_write(&mut self) {
        if matches!(self.entry.trigger, Trigger::RunCompleted(_)) {
            self.due.within(DEBOUNCE);
        }
    }

    /// Polls the trigger, and returns whether it fired. A failure is retried with a backoff.
    pub fn poll(
        &mut self,
        host: &DaemonContext,
        ledger: &mut Ledger,
        watch: &mut FolderWatcher,
        daemon_started: Timestamp,
    ) -> bool {
        let polled = self.try_poll(host, ledger, watch, daemon_started);
        let before = self.retry.take();
        polled.unwrap_or_else(|failure| {
            let Source { project, workflow, .. } = &self.source;
            if before.as_ref().is_none_or(|(before, _)| *before != failure) {
                host.log(format_args!("{workflow} in {}: {failure}", project.display()));
            }
            let wait = before.map_or(FIRST_RETRY, |(_, wait)| LAST_RETRY.min(wait * 2));
            (self.due, self.retry) = (Due::after(wait), Some((failure, wait)));
            self.checkout = None;
            self.folders.clear();
            false
        })
    }

    fn try_poll(
        &mut self,
        host: &DaemonContext,
        ledger: &mut Ledger,
        watch: &mut FolderWatcher,
        daemon_started: Timestamp,
    ) -> Result<bool, Failure> {
        let checkout = match self.checkout.take() {
            Some(checkout) => checkout,
            None => Workspace::containing(&self.source.project)?,
        };
        let mut context = PollContext {
            host,
            ledger,
            watch,
            checkout: &checkout,
            source: &self.source,
            entry: &self.entry,
            folders: BTreeSet::new(),
            again: Due::default(),
        };
        let fired = match &self.entry.trigger {
            Trigger::Schedule(schedule) => schedule::poll(&mut context, schedule),
            Trigger::Git(git) => commits::poll(&mut context, git),
            Trigger::FileWatch(watch) => files::poll(&mut context, watch, self.last_event),
            Trigger::RunCompleted(wanted) => endings::poll(&mut context, wanted, daemon_started),
            Trigger::Forge(_) => unreachable!("ForgeSources polls those"),
        }?;
        (self.folders, self.due) = (context.folders, context.again);
        self.checkout = Some(checkout).filter(|checkout| checkout.project().is_git());
        Ok(fired)
    }
}
