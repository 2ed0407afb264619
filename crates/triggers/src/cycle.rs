//! The daemon's loop: look at the triggers that are due, start what has fired, and sleep.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use baton_config::workflow::{self, Workflow};
use baton_core::failure::{Context, Failure};
use baton_core::text;
use baton_keeper::Programs;
use baton_ledger::Ledger;
use jiff::Timestamp;

use crate::daemon::FOREGROUND;
use crate::dispatch::{Left, dispatch};
use crate::host::Host;
use crate::outages::Outages;
use crate::sources::Armed;
use crate::watch::{Wake, Watch};

/// The longest sleep towards a time. A sleep does not count while the machine is suspended.
const NAP: Duration = Duration::from_secs(60);
/// A busy run writes to the ledger all the time, and an upgrade replaces more than one file.
pub const SETTLE: Duration = Duration::from_millis(400);

/// When something next needs doing.
#[derive(Clone, Copy, Default)]
pub struct Due(Option<Timestamp>);

impl Due {
    pub fn at(time: Option<Timestamp>) -> Self {
        Self(time)
    }

    pub fn after(wait: Duration) -> Self {
        Self(Timestamp::now().checked_add(wait).ok())
    }

    /// Brings it forward, if need be.
    pub fn within(&mut self, wait: Duration) {
        self.0 = self.0.into_iter().chain(Self::after(wait).0).min();
    }

    /// Clears it if its time has come.
    pub fn take(&mut self) -> bool {
        self.0.take_if(|time| *time <= Timestamp::now()).is_some()
    }
}

pub struct Cycle {
    host: Host,
    ledger: Ledger,
    watch: Watch,
    /// The program's file, as it was called when the daemon started.
    lk: PathBuf,
    /// Since when that file has been another, or none.
    replaced: Option<Instant>,
    started: Timestamp,
    armed: Vec<Armed>,
    /// Whether firings wait for runs to end.
    waiting: bool,
    outages: Outages,
    reload: Due,
    dispatch: Due,
    upgrade: Due,
}

impl Cycle {
    /// Once this returns, whatever happens to a trusted trigger is going to fire it.
    pub fn new(host: Host, wake: Sender<Wake>) -> Result<Self, Failure> {
        let trust = workflow::trust_folder(&host.home);
        std::fs::create_dir_all(&trust)
            .context(format_args!("could not create {}", trust.display()))?;
        let mut cycle = Self {
            ledger: Ledger::open(&host.home.ledger())?,
            watch: Watch::new(wake)?,
            lk: Programs::locate()?.lk,
            replaced: None,
            started: Timestamp::now(),
            armed: Vec::new(),
            waiting: false,
            outages: Outages::default(),
            reload: Due::default(),
            dispatch: Due::default(),
            upgrade: Due::default(),
            host,
        };
        cycle.load()?;
        Ok(cycle)
    }

    /// Returns when it is told to stop, or its program is gone for good.
    pub fn run(mut self, woken: &Receiver<Wake>) -> Result<(), Failure> {
        loop {
            if self.upgrade.take() && self.is_replaced() {
                self.start_again()?;
            }
            if let Err(failure) = self.work() {
                self.host.log(failure);
                self.reload.within(NAP);
            }
            let own = [self.reload, self.dispatch, self.upgrade];
            let next =
                self.armed.iter().map(|armed| armed.due).chain(own).flat_map(|due| due.0).min();
            let first = match next.map(|time| time.duration_since(Timestamp::now())) {
                Some(wait) => {
                    woken.recv_timeout(Duration::try_from(wait).unwrap_or_default().min(NAP)).ok()
                }
                None => woken.recv().ok(),
            };
            for wake in first.into_iter().chain(woken.try_iter()) {
                match wake {
                    Wake::Stop => return Ok(()),
                    Wake::Overflow => self.reload.within(SETTLE),
                    Wake::Changed(path) => self.hear(&path),
                    Wake::Replaced(path) => {
                        self.watch.forget_under(&path);
                        self.hear(&path);
                    }
                }
            }
        }
    }

    fn hear(&mut self, path: &Path) {
        let home = &self.host.home;
        if path.starts_with(workflow::trust_folder(home)) {
            self.reload.within(Duration::ZERO);
        } else if path == self.lk {
            self.upgrade = Due::after(SETTLE);
        } else if path == home.ledger().with_extension("db-wal") {
            if self.waiting {
                self.dispatch.within(SETTLE);
            }
            self.armed.iter_mut().for_each(Armed::hear_ledger);
        } else {
            self.armed.iter_mut().for_each(|armed| armed.hear(path));
        }
    }

    /// Becomes the new program. It returns only if that is not there, or is still being written.
    fn start_again(&mut self) -> Result<(), Failure> {
        if self.replaced.is_none() {
            self.host.log("lk was replaced, so the daemon starts again as the new one");
        }
        let error = Command::new(&self.lk).args(FOREGROUND).exec();
        if self.replaced.get_or_insert_with(Instant::now).elapsed() > NAP {
            let failure = Failure::caused(format!("could not start {}", self.lk.display()), &error);
            return Err(failure.hint("`lk daemon start` starts the one that is installed now"));
        }
        self.upgrade.within(SETTLE);
        Ok(())
    }

    fn work(&mut self) -> Result<(), Failure> {
        if self.reload.take() {
            self.load()?;
        }
        self.look();
        // A program whose file is gone can't start a keeper. Its firings stay queued for the next.
        if self.dispatch.take() && !self.is_replaced() {
            self.watch.add(&self.host.home.state)?;
            let left = dispatch(&self.host, &mut self.ledger, &mut self.outages)?;
            if let Some(wait) = self.outages.next_try() {
                self.dispatch.within(wait);
            }
            self.waiting = left != Left::Nothing;
            match left {
                Left::Nothing => {}
                // A keeper that is killed writes nothing.
                Left::Queued => self.dispatch.within(NAP),
                Left::Starting => self.dispatch.within(SETTLE),
            }
            self.prune_watches();
        }
        Ok(())
    }

    fn is_replaced(&self) -> bool {
        Programs::locate().is_ok_and(|now| now.lk != self.lk)
    }

    /// Arms the triggers of the texts that were trusted, so no edit of a file changes them.
    fn load(&mut self) -> Result<(), Failure> {
        self.own_folders().iter().try_for_each(|folder| self.watch.add(folder))?;
        let trusted = workflow::trusted(&self.host.home);
        self.armed.clear();
        for (root, workflows) in &trusted {
            for Workflow { name, triggers, .. } in workflows {
                self.armed.extend(triggers.iter().map(|trigger| Armed::new(root, name, trigger)));
            }
        }
        let sources: Vec<_> = self.armed.iter().map(|armed| armed.source.clone()).collect();
        self.ledger.keep_marks(&sources)?;
        self.look();
        self.dispatch.within(Duration::ZERO);
        self.upgrade.within(SETTLE);
        let [triggers, projects] = [(sources.len(), "trigger"), (trusted.len(), "project")]
            .map(|(number, noun)| text::count(number, noun));
        self.host.log(format_args!("watching {triggers} in {projects}"));
        Ok(())
    }

    fn look(&mut self) {
        let mut looked = false;
        for armed in &mut self.armed {
            if armed.due.take() {
                looked = true;
                if armed.look(&self.host, &mut self.ledger, &mut self.watch, self.started) {
                    self.dispatch.within(Duration::ZERO);
                }
            }
        }
        if looked {
            self.prune_watches();
        }
    }

    fn own_folders(&self) -> Vec<PathBuf> {
        let mut folders = vec![workflow::trust_folder(&self.host.home)];
        folders.extend(self.lk.parent().map(Path::to_owned));
        folders.extend(self.waiting.then(|| self.host.home.state.clone()));
        folders
    }

    fn prune_watches(&mut self) {
        let own = self.own_folders();
        self.watch.retain(|folder| {
            own.iter().any(|own| own == folder) || self.armed.iter().any(|a| a.watches(folder))
        });
    }
}
