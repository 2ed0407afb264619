//! A keeper's start: the lock, the sockets, the record, and an engine that outlived the last keeper.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use baton_config::Home;
use baton_core::failure::{Context, Failure};
use baton_core::ids::RunId;
use baton_core::launch::{Environment, TerminalKind};
use baton_core::run::Run;
use baton_core::run::machine::{Input, Machine};
use baton_core::run::wire::{Order, Reply};
use baton_ledger::{Ledger, RunError, RunLog};

use super::clients::Clients;
use super::context::{Adapters, RunContext};
use super::events::{EventSender, LauncherEvent, LoopEvent};
use super::jobs::Jobs;
use super::journal::Journal;
use super::launchers::Launchers;
use super::outbox::OutboxWorker;
use super::pipes::{StartLauncher, spawn_launcher};
use super::ref_guard::RefGuard;
use super::settings::Settings;
use super::sockets;
use super::state::{Keeper, now};
use crate::{Programs, launcher};

/// How long the command that started this keeper has to give its order, and a launcher that
/// outlived the last keeper to show up or go.
const STARTUP_TIMEOUT: Duration = Duration::from_secs(10);

/// Keeps the run until it needs no keeper. Returns at once if it has one.
pub fn keep(home: Home, id: RunId, env: Environment) -> Result<(), Failure> {
    keep_with(home, id, env, baton_engine::get, Box::new(spawn_launcher))
}

pub(super) fn keep_with(
    home: Home,
    id: RunId,
    env: Environment,
    engines: Adapters,
    start_launcher: StartLauncher,
) -> Result<(), Failure> {
    let files = home.run(id);
    let locking = format!("could not lock {}", files.keeper_lock().display());
    let Some(_lock) = baton_platform::lock::try_take(&files.keeper_lock()).context(&locking)?
    else {
        return Ok(());
    };
    if baton_platform::Platform::is_portable() {
        super::log::log("the keeper uses the portable platform");
    }
    std::fs::write(files.keeper_lock(), std::process::id().to_string()).context(&locking)?;
    let (events, receiver) = EventSender::new();
    sockets::listen(&files, &events)?;
    let mut queue = StartupQueue { receiver, clients: Clients::default(), early: VecDeque::new() };
    // A command that only wanted the run recovered may have stopped waiting.
    let order = queue.first_order().unwrap_or(Order::Recover);

    let (journal, run) = open_record(&home, id, order)
        .inspect_err(|failure| queue.clients.tell_all(&Reply::Refused(failure.clone())))?;
    let programs = Programs::locate()?;
    let context = RunContext { home, files, spec: run.spec.clone(), programs, engines };
    let settings = Arc::new(Settings::load(Arc::new(context), env));
    let mut launchers = Launchers::default();
    let survivor = queue.survivor(&run, &settings, &mut launchers);
    let ref_guard = RefGuard::open(settings.context.clone(), &run, events.clone());
    let began = Instant::now();
    let keeper = Keeper {
        machine: Machine::new(run, survivor, settings.for_engine(), now(began)),
        began,
        inputs: [Input::Tick].into_iter().chain(ref_guard.unsent_notes()).collect(),
        ref_guard,
        sleep_inhibitor: Default::default(),
        journal,
        fingerprint: settings.gate.fingerprint(),
        settings,
        carrying_out: Default::default(),
        jobs: Jobs::new(events.clone()),
        events,
        outbox: OutboxWorker::new(),
        clients: queue.clients,
        asks: Default::default(),
        launchers,
        start_launcher,
    };
    keeper.run(queue.early, queue.receiver)
}

fn open_record(home: &Home, id: RunId, order: Order) -> Result<(Journal, Run), Failure> {
    let ledger = Ledger::open(&home.ledger())?;
    let mut log = RunLog::new(&ledger, id)?;
    log.catch_up(&ledger, |_| ())?;
    match (log.run(), order) {
        (Some(run), _) => Ok((Journal::continuing(ledger, run)?, run.clone())),
        (None, Order::Start(spec) | Order::Queue { spec, .. }) => {
            Ok((Journal::blank(ledger, spec.clone()), Run::new(log.stream(), *spec)))
        }
        (None, _) => Err(RunError::Unknown(id).into()),
    }
}

/// Holds what arrives before there is a machine to give it to.
struct StartupQueue {
    receiver: Receiver<LoopEvent>,
    clients: Clients,
    early: VecDeque<LoopEvent>,
}

impl StartupQueue {
    fn receive(&mut self, timeout: Duration) -> Option<()> {
        match self.receiver.recv_timeout(timeout).ok()? {
            LoopEvent::Connected(client, stream) => self.clients.greet(client, stream),
            event => self.early.push_back(event),
        }
        Some(())
    }

    fn first_order(&mut self) -> Option<Order> {
        loop {
            self.receive(STARTUP_TIMEOUT)?;
            if let Some(LoopEvent::Ordered(_, request)) = self.early.back() {
                return Some(request.order.clone());
            }
        }
    }

    /// Waits until the conversation's lock is free, or its holder has attached.
    fn survivor(
        &mut self,
        run: &Run,
        settings: &Settings,
        launchers: &mut Launchers,
    ) -> Option<TerminalKind> {
        let (files, engine) = (&settings.context.files, settings.engine(run.engine));
        let is_survivor = |event: &LoopEvent| {
            matches!(event, LoopEvent::Launcher(_, LauncherEvent::Attached { running: true, .. }))
        };
        let began = Instant::now();
        while run.conversation.engine.is_some()
            && launcher::engine_is_open(files)
            && began.elapsed() < STARTUP_TIMEOUT
        {
            let found =
                self.early.iter().position(is_survivor).and_then(|at| self.early.remove(at));
            if let Some(LoopEvent::Launcher(link, attached)) = found
                && let LauncherEvent::Attached { stream, terminal_kind, .. } = attached
            {
                let connection =
                    engine.reconnect(&run.spec.start_folder(), settings.status_folder());
                launchers.adopt(link, stream, connection);
                return Some(terminal_kind);
            }
            self.receive(Duration::from_millis(10));
        }
        if run.needs_keeper() {
            launcher::kill_leftovers(files);
        }
        None
    }
}
