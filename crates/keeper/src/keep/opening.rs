//! A keeper's start: the lock, the sockets, the record, and an engine that outlived the last keeper.

use std::collections::VecDeque;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use baton_config::{Home, RunFiles};
use baton_core::failure::{Context, Failure};
use baton_core::ids::RunId;
use baton_core::launch::{Environment, TerminalKind};
use baton_core::run::Run;
use baton_core::run::machine::{Input, Machine};
use baton_core::run::wire::{Order, Reply};
use baton_ledger::{Ledger, RunError, RunLog};

use super::Keeper;
use super::arrivals::{Arrival, News, Post};
use super::clients::Clients;
use super::engines::Engines;
use super::journal::Journal;
use super::site::Site;
use crate::{launcher, os};

/// How long the command that started this keeper has to give its order, and a launcher that
/// outlived the last keeper to show up or go.
const PATIENCE: Duration = Duration::from_secs(10);

/// Keeps the run until it needs no keeper. Returns at once if it has one.
pub fn keep(home: Home, id: RunId, env: Environment) -> Result<(), Failure> {
    let files = home.run(id);
    let locking = format!("could not lock {}", files.keeper_lock().display());
    let Some(_lock) = os::lock::try_take(&files.keeper_lock()).context(&locking)? else {
        return Ok(());
    };
    std::fs::write(files.keeper_lock(), std::process::id().to_string()).context(&locking)?;
    let (post, arrivals) = Post::open(&files)?;
    let mut lobby =
        Lobby { arrivals: &arrivals, clients: Clients::default(), early: VecDeque::new() };
    let Some(order) = lobby.first_order() else { return Ok(()) };

    let (journal, run) = match open_record(&home, id, order) {
        Ok(opened) => opened,
        Err(failure) => {
            lobby.clients.tell_all(&Reply::Refused(failure.clone()));
            return Err(failure);
        }
    };
    let site = Site::new(home, run.spec.clone(), env)?;
    let mut engines = Engines::default();
    let survivor = lobby.survivor(&files, &run, &site, &mut engines);
    let began = Instant::now();
    let keeper = Keeper {
        inputs: VecDeque::from([Input::Tick]),
        machine: Machine::new(run, survivor, site.engine_settings(), super::now(began)),
        began,
        chore: None,
        clerk: super::clerk::Clerk::new(),
        journal,
        site,
        post,
        clients: lobby.clients,
        asks: Default::default(),
        engines,
        carried: Default::default(),
    };
    keeper.run(lobby.early, &arrivals)
}

fn open_record(home: &Home, id: RunId, order: Order) -> Result<(Journal, Run), Failure> {
    let ledger = Ledger::open(&home.ledger())?;
    let mut log = RunLog::new(&ledger, id)?;
    log.catch_up(&ledger, |_| ())?;
    match (log.run(), order) {
        (Some(run), _) => Ok((Journal::continuing(ledger, run)?, run.clone())),
        (None, Order::Start(spec)) => {
            Ok((Journal::blank(ledger, spec.clone()), Run::new(log.stream(), *spec)))
        }
        (None, _) => Err(RunError::Unknown(id).into()),
    }
}

/// Holds what arrives before there is a machine to give it to.
struct Lobby<'a> {
    arrivals: &'a Receiver<Arrival>,
    clients: Clients,
    early: VecDeque<Arrival>,
}

impl Lobby<'_> {
    fn admit(&mut self, patience: Duration) -> Option<()> {
        match self.arrivals.recv_timeout(patience).ok()? {
            Arrival::Connected(client, stream) => self.clients.welcome(client, stream),
            arrival => self.early.push_back(arrival),
        }
        Some(())
    }

    fn first_order(&mut self) -> Option<Order> {
        loop {
            self.admit(PATIENCE)?;
            if let Some(Arrival::Ordered(_, request)) = self.early.back() {
                return Some(request.order.clone());
            }
        }
    }

    /// Waits until the conversation's lock is free, or its holder has attached.
    fn survivor(
        &mut self,
        files: &RunFiles,
        run: &Run,
        site: &Site,
        engines: &mut Engines,
    ) -> Option<TerminalKind> {
        let is_survivor =
            |a: &Arrival| matches!(a, Arrival::Launcher(_, News::Attached { running: true, .. }));
        let began = Instant::now();
        while run.conversation.engine.is_some()
            && launcher::engine_is_open(files)
            && began.elapsed() < PATIENCE
        {
            let attached =
                self.early.iter().position(is_survivor).and_then(|at| self.early.remove(at));
            if let Some(Arrival::Launcher(link, News::Attached { stream, terminal_kind, .. })) =
                attached
            {
                engines.adopt(link, stream, site.dialogue_in_terminal(false));
                return Some(terminal_kind);
            }
            self.admit(Duration::from_millis(10));
        }
        if run.needs_keeper() {
            launcher::kill_leftovers(files);
        }
        None
    }
}
