//! The daemon's loop: look at the triggers that are due, start what has fired, and sleep.

use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use baton_config::workflow::{self, Trigger, Workflow};
use baton_core::failure::{Context, Failure};
use baton_core::text;
use baton_keeper::Programs;
use baton_ledger::Ledger;
use jiff::Timestamp;

use crate::context::DaemonContext;
use crate::daemon::FOREGROUND;
use crate::dispatch::{DispatchState, dispatch};
use crate::due::{DEBOUNCE, Due, MAX_SLEEP};
use crate::keepers::KeeperWatch;
use crate::sources::{ActiveTrigger, ForgeSources};
use crate::watcher::{FolderWatcher, Wake};

/// How long the loop waits for a new run to be recorded, before it turns to the other triggers.
const START_WAIT: Duration = Duration::from_millis(500);

pub struct EventLoop {
    host: DaemonContext,
    ledger: Ledger,
    watch: FolderWatcher,
    /// The program's file, as it was called when the daemon started.
    lk: PathBuf,
    /// When that file was first found replaced or missing.
    replaced: Option<Instant>,
    started: Timestamp,
    active: Vec<ActiveTrigger>,
    forges: ForgeSources,
    /// The commands that wait for the next round.
    callers: Vec<UnixStream>,
    dispatching: DispatchState,
    keepers: KeeperWatch,
    look_at_keepers: Due,
    reload: Due,
    dispatch: Due,
    upgrade: Due,
}

impl EventLoop {
    /// Loads the trusted triggers. Any event after this returns is going to fire them.
    pub fn new(host: DaemonContext, wake: Sender<Wake>) -> Result<Self, Failure> {
        let trust = workflow::trust_folder(&host.home);
        std::fs::create_dir_all(&trust)
            .context(format_args!("could not create {}", trust.display()))?;
        let mut event_loop = Self {
            ledger: Ledger::open(&host.home.ledger())?,
            forges: ForgeSources::new(host.clone(), wake.clone()),
            watch: FolderWatcher::new(wake)?,
            lk: Programs::locate()?.lk,
            replaced: None,
            started: Timestamp::now(),
            active: Vec::new(),
            callers: Vec::new(),
            dispatching: DispatchState::new(START_WAIT),
            keepers: KeeperWatch::default(),
            look_at_keepers: Due::after(Duration::ZERO),
            reload: Due::default(),
            dispatch: Due::default(),
            upgrade: Due::default(),
            host,
        };
        event_loop.load()?;
        Ok(event_loop)
    }

    /// Returns when it is told to stop, or its program is gone for good.
    pub fn run(mut self, woken: &Receiver<Wake>) -> Result<(), Failure> {
        loop {
            if self.upgrade.take() && baton_platform::program::is_replaced() {
                self.start_again()?;
            }
            if let Err(failure) = self.work() {
                self.host.log(failure);
                self.reload.within(MAX_SLEEP);
            }
            self.callers.clear();
            let own = [self.look_at_keepers, self.reload, self.dispatch, self.upgrade];
            let own = own.into_iter().chain(self.forges.due());
            let next =
                self.active.iter().map(|active| active.due).chain(own).flat_map(|due| due.0).min();
            let first = match next.map(|time| time.duration_since(Timestamp::now())) {
                Some(wait) => woken
                    .recv_timeout(Duration::try_from(wait).unwrap_or_default().min(MAX_SLEEP))
                    .ok(),
                None => woken.recv().ok(),
            };
            for wake in first.into_iter().chain(woken.try_iter()) {
                match wake {
                    Wake::Stop => return Ok(()),
                    Wake::Asked { caller, reloads } => {
                        self.callers.push(caller);
                        let due = if reloads { &mut self.reload } else { &mut self.dispatch };
                        due.within(Duration::ZERO);
                    }
                    Wake::Polled => {}
                    Wake::Overflow => self.reload.within(DEBOUNCE),
                    Wake::Changed(path) => self.on_file_event(&path),
                    Wake::Replaced(path) => {
                        self.watch.forget_under(&path);
                        self.on_file_event(&path);
                    }
                }
            }
        }
    }

    fn on_file_event(&mut self, path: &Path) {
        let home = &self.host.home;
        if path.starts_with(workflow::trust_folder(home)) {
            self.reload.within(Duration::ZERO);
        } else if path == self.lk {
            self.upgrade = Due::after(DEBOUNCE);
        } else if path == home.ledger().with_extension("db-wal") {
            self.look_at_keepers.within(DEBOUNCE);
            self.dispatch.within(DEBOUNCE);
            self.active.iter_mut().for_each(ActiveTrigger::on_ledger_write);
        } else {
            self.active.iter_mut().for_each(|active| active.on_file_event(path));
        }
    }

    /// Becomes the new program. It returns only if that is not there, or is still being written.
    fn start_again(&mut self) -> Result<(), Failure> {
        if self.replaced.is_none() {
            self.host.log("lk was replaced, so the daemon starts again as the new one");
        }
        let error = Command::new(&self.lk).args(FOREGROUND).exec();
        if self.replaced.get_or_insert_with(Instant::now).elapsed() > MAX_SLEEP {
            let failure = Failure::caused(format!("could not start {}", self.lk.display()), &error);
            return Err(failure.hint("`lk daemon start` starts the one that is installed now"));
        }
        self.upgrade.within(DEBOUNCE);
        Ok(())
    }

    fn work(&mut self) -> Result<(), Failure> {
        if self.reload.take() {
            self.load()?;
        }
        self.poll();
        // A program whose file is gone can't start a keeper. Its firings stay queued for the next.
        let dispatches = self.dispatch.take();
        // First, so that a run which is resumed counts against its workflow's limit.
        if (self.look_at_keepers.take() || dispatches) && !baton_platform::program::is_replaced() {
            let next = self.keepers.look(&self.host, &mut self.ledger).unwrap_or_else(|failure| {
                self.host.log(failure);
                Some(MAX_SLEEP)
            });
            next.into_iter().for_each(|wait| self.look_at_keepers.within(wait));
        }
        if dispatches && !baton_platform::program::is_replaced() {
            let done = dispatch(&self.host, &mut self.ledger, &mut self.dispatching, |_| true)?;
            done.again.into_iter().for_each(|wait| self.dispatch.within(wait));
            self.prune_watches();
        }
        Ok(())
    }

    /// Loads the triggers from the trusted copies of the workflows, so editing a file changes none.
    fn load(&mut self) -> Result<(), Failure> {
        self.own_folders().iter().try_for_each(|folder| self.watch.add(folder))?;
        let trusted = workflow::watched(&self.host.home);
        self.active.clear();
        for (root, workflows) in &trusted {
            for Workflow { name, triggers, .. } in workflows {
                let local = triggers.iter().filter(|it| !matches!(it.trigger, Trigger::Forge(_)));
                self.active.extend(local.map(|trigger| ActiveTrigger::new(root, name, trigger)));
            }
        }
        let mut sources = self.forges.load(&mut self.ledger, &trusted)?;
        sources.extend(self.active.iter().map(|active| active.source.clone()));
        self.ledger.keep_marks(&sources)?;
        self.poll();
        self.dispatch.within(Duration::ZERO);
        self.upgrade.within(DEBOUNCE);
        let [triggers, projects] = [(sources.len(), "trigger"), (trusted.len(), "project")]
            .map(|(number, noun)| text::count(number, noun));
        self.host.log(format_args!("watching {triggers} in {projects}"));
        Ok(())
    }

    fn poll(&mut self) {
        if self.forges.poll(&mut self.ledger, &mut self.watch) {
            self.dispatch.within(Duration::ZERO);
        }
        let mut polled = false;
        for active in &mut self.active {
            if active.due.take() {
                polled = true;
                if active.poll(&self.host, &mut self.ledger, &mut self.watch, self.started) {
                    self.dispatch.within(Duration::ZERO);
                }
            }
        }
        if polled {
            self.prune_watches();
        }
    }

    fn own_folders(&self) -> Vec<PathBuf> {
        let mut folders =
            vec![workflow::trust_folder(&self.host.home), self.host.home.state.clone()];
        folders.extend(self.lk.parent().map(Path::to_owned));
        folders
    }

    fn prune_watches(&mut self) {
        let own = self.own_folders();
        self.watch.retain(|folder| {
            own.iter().any(|own| own == folder) || self.active.iter().any(|a| a.watches(folder))
        });
    }
}
