//! `on.github`. Each project has a thread that polls its forge, and the daemon's loop records what
//! that reports.

mod approval;
mod connection;
mod mark;
mod poller;
mod selection;
mod subscription;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use baton_config::workflow::{TriggerEntry, Workflow};
use baton_core::evidence::Secrets;
use baton_core::failure::Failure;
use baton_ledger::Ledger;
use baton_ledger::firings::{Fired, Source};
use baton_runs::workflows::forge_source;
use baton_workspace::Workspace;
use jiff::Timestamp;

use self::poller::{Pause, Poller};
use self::subscription::{Found, Subscription, filters};
use super::context::PollContext;
use crate::context::DaemonContext;
use crate::due::Due;
use crate::watcher::{FolderWatcher, Wake};

pub struct ForgeSources {
    host: DaemonContext,
    wake: Sender<Wake>,
    projects: BTreeMap<PathBuf, ProjectSource>,
}

/// Dropping it ends its thread, once that has finished its poll.
struct ProjectSource {
    /// With the marks that the ledger has.
    subscriptions: Vec<Subscription>,
    requests: Sender<Vec<Subscription>>,
    reports: Receiver<(Vec<Subscription>, Pause)>,
    state: State,
}

enum State {
    Waiting {
        due: Due,
        earliest: Due,
    },
    /// It is outdated if the workflows have been loaded again meanwhile.
    Polling {
        is_outdated: bool,
    },
}

impl ForgeSources {
    pub fn new(host: DaemonContext, wake: Sender<Wake>) -> Self {
        Self { host, wake, projects: BTreeMap::new() }
    }

    /// Returns the sources whose marks are in use. What is new counts from now, whether or not its
    /// forge can be reached.
    pub fn load(
        &mut self,
        ledger: &mut Ledger,
        watched: &BTreeMap<PathBuf, Vec<Workflow>>,
    ) -> Result<Vec<Source>, Failure> {
        let (mut before, mut sources, mut start) =
            (std::mem::take(&mut self.projects), vec![], None);
        for (root, workflows) in watched {
            let mut subscriptions: Vec<_> = workflows.iter().filter_map(Subscription::of).collect();
            for subscription in &mut subscriptions {
                let source = forge_source(root, &subscription.workflow);
                read_mark(ledger, &source, subscription, &mut start)?;
                sources.push(source);
            }
            if !subscriptions.is_empty() {
                let mut project = before.remove(root).unwrap_or_else(|| self.spawn(root));
                project.replace(subscriptions);
                self.projects.insert(root.clone(), project);
            }
        }
        Ok(sources)
    }

    fn spawn(&self, root: &Path) -> ProjectSource {
        let (requests, asked) = mpsc::channel::<Vec<Subscription>>();
        let (report, reports) = mpsc::channel();
        let (host, root, wake) = (self.host.clone(), root.to_owned(), self.wake.clone());
        thread::spawn(move || {
            let mut poller = Poller::new(host, root);
            for mut subscriptions in asked {
                let pause = poller.poll(&mut subscriptions);
                _ = report.send((subscriptions, pause));
                _ = wake.send(Wake::Polled);
            }
        });
        let now = Due::after(Duration::ZERO);
        let state = State::Waiting { due: now, earliest: now };
        ProjectSource { subscriptions: Vec::new(), requests, reports, state }
    }

    pub fn due(&self) -> impl Iterator<Item = Due> {
        self.projects.values().filter_map(|project| match project.state {
            State::Waiting { due, .. } => Some(due),
            State::Polling { .. } => None,
        })
    }

    /// Records what the threads have reported, and starts the polls that are due. Returns whether
    /// anything fired.
    pub fn poll(&mut self, ledger: &mut Ledger, watch: &mut FolderWatcher) -> bool {
        let mut has_fired = false;
        for (root, project) in &mut self.projects {
            let polled = project.take_report();
            for (known, polled) in project.subscriptions.iter_mut().zip(polled) {
                let source = forge_source(root, &known.workflow);
                // With the old mark, the next poll finds the same again.
                match record(&self.host, ledger, watch, &source, known, polled) {
                    Ok(fired) => has_fired |= fired,
                    Err(failure) => log(&self.host, &source, &failure.to_string()),
                }
            }
            project.start_if_due();
        }
        has_fired
    }
}

impl ProjectSource {
    fn replace(&mut self, subscriptions: Vec<Subscription>) {
        self.subscriptions = subscriptions;
        match &mut self.state {
            State::Waiting { due, earliest } => *due = *earliest,
            State::Polling { is_outdated } => *is_outdated = true,
        }
    }

    /// Empty unless a poll has ended, and was for the present subscriptions.
    fn take_report(&mut self) -> Vec<Subscription> {
        let Ok((polled, Pause { usual, least })) = self.reports.try_recv() else { return vec![] };
        let is_outdated = matches!(self.state, State::Polling { is_outdated: true });
        let (wait, polled) = if is_outdated { (least, Vec::new()) } else { (usual, polled) };
        self.state = State::Waiting { due: Due::after(wait), earliest: Due::after(least) };
        polled
    }

    fn start_if_due(&mut self) {
        if let State::Waiting { due, .. } = &mut self.state
            && due.take()
        {
            _ = self.requests.send(self.subscriptions.clone());
            self.state = State::Polling { is_outdated: false };
        }
    }
}

/// `start` is when the new filters of this load start, once there is one.
fn read_mark(
    ledger: &mut Ledger,
    source: &Source,
    subscription: &mut Subscription,
    start: &mut Option<Timestamp>,
) -> Result<(), Failure> {
    subscription.mark = ledger.mark(source)?.unwrap_or_default();
    let sets: Vec<_> = subscription.entries.iter().filter_map(filters).cloned().collect();
    if !subscription.mark.is_for(&sets) {
        subscription.mark.set_filters(sets, *start.get_or_insert_with(wait_for_next_second));
        ledger.advance(source, &subscription.mark, &[])?;
    }
    Ok(())
}

/// A forge's times are whole seconds, so only the start of one parts earlier events from later ones.
fn wait_for_next_second() -> Timestamp {
    let passed = Duration::from_nanos(Timestamp::now().subsec_nanosecond().unsigned_abs().into());
    thread::sleep(Duration::from_secs(1) - passed);
    Timestamp::now()
}

/// Stores a poll's mark and firings in one transaction, and then takes that mark for `known`'s.
fn record(
    host: &DaemonContext,
    ledger: &mut Ledger,
    watch: &mut FolderWatcher,
    source: &Source,
    known: &mut Subscription,
    Subscription { mut mark, found, .. }: Subscription,
) -> Result<bool, Failure> {
    let secrets = Secrets::of(&host.env);
    mark.status.problems.iter_mut().for_each(|problem| *problem = secrets.mask_prose(problem));
    if mark == known.mark && found.is_empty() {
        return Ok(false);
    }
    let mut context = PollContext {
        host,
        ledger,
        watch,
        checkout: &Workspace::containing(&source.project)?,
        source,
        // Each entry's own `if` has been applied.
        entry: &TriggerEntry::from(known.entries[0].trigger.clone()),
        folders: BTreeSet::new(),
        again: Due::default(),
    };
    let fired = found.into_iter().map(|Found { event, cause, refusal }| {
        let fired = context.changed_by(cause.as_ref(), &event);
        Fired { outcome: refusal.unwrap_or(fired.outcome), ..fired }
    });
    let has_fired = context.advance(&mark, fired.collect())?;
    let new = mark.status.problems.iter().filter(|it| !known.mark.status.problems.contains(it));
    new.for_each(|problem| log(host, source, problem));
    known.mark = mark;
    Ok(has_fired)
}

fn log(host: &DaemonContext, Source { project, workflow, .. }: &Source, problem: &str) {
    host.log(format_args!("{workflow} in {}: {problem}", project.display()));
}
