//! The state machine of a run: one input in, events and effects out.
//!
//! It works from where the run stands, not from how it got there. Each input only notes what
//! happened; [`Machine::advance`] then takes the next step towards what the record asks for. So a
//! keeper that takes over from a dead one needs no recovery code of its own.

mod changes;
mod checks;
mod clock;
mod gate;
mod io;
mod orders;
mod recovery;
mod signals;
mod staffing;
#[cfg(test)]
mod tests;
mod tools;
mod workdir;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

pub use io::{
    AskId, Call, ClientId, Effect, EngineSettings, Fault, Flushed, Input, Now, Opening, Prompter,
    Response, Settlement, Signal, Stage, Start, Step, WhichConversation,
};

use super::wire::{Order, Reply};
use super::{CallId, Change, Ending, Event, Item, ItemId, Mode, PaneOutcome, Phase, Run, Usage};
use crate::failure::Failure;
use crate::launch::TerminalKind;

pub struct Machine {
    run: Run,
    step: Step,
    clock: clock::Clock,
    engine_settings: EngineSettings,

    terminal: Terminal,
    engine: Option<Engine>,
    /// The engine's requests that wait on inbox items.
    holds: BTreeMap<ItemId, Hold>,

    /// The order being carried out. Orders take turns, so each sees a run at rest.
    errand: Option<Errand>,
    queue: VecDeque<(ClientId, Order)>,
    settling: bool,
    /// The check or the furnishing under way, by the position at which it started.
    chore: Option<u64>,
    bare: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Terminal {
    None,
    Awaited { until: Duration },
    Open(TerminalKind),
}

struct Engine {
    status: Status,
    /// The position of the last message that it was given.
    handed: u64,
    /// Notes for the launch prompt of an engine in a pane.
    notes: String,
    /// When a headless run completes, unless the agent wakes first.
    rests_until: Option<Duration>,
    /// Whether the person typed in this turn.
    typed_turn: bool,
    /// Calls that the gate has recorded and that have not finished.
    calls: BTreeSet<CallId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Starting,
    Running,
    Stopping,
}

#[derive(Clone, Copy)]
struct Hold {
    ask: AskId,
    dialog: bool,
}

struct Errand {
    /// `None` once the command has gone. What it set in motion goes on.
    client: Option<ClientId>,
    /// The order, while the keeper prepares for it.
    preparing: Option<Order>,
    /// The conversation is still to be opened for the person.
    opens: bool,
    failure: Option<Failure>,
}

impl Engine {
    fn new(status: Status) -> Self {
        Self {
            status,
            handed: 0,
            notes: String::new(),
            rests_until: None,
            typed_turn: false,
            calls: BTreeSet::new(),
        }
    }
}

impl Machine {
    /// Takes a run on. `survivor` is the seat of an engine that outlived the last keeper.
    /// The first input brings out whatever that keeper left undone.
    pub fn new(
        run: Run,
        survivor: Option<TerminalKind>,
        engine_settings: EngineSettings,
        now: Now,
    ) -> Self {
        let mut machine = Self {
            step: Step::default(),
            clock: clock::Clock::new(now),
            engine_settings,
            terminal: survivor.clone().map_or(Terminal::None, Terminal::Open),
            engine: None,
            holds: BTreeMap::new(),
            errand: None,
            queue: VecDeque::new(),
            settling: false,
            chore: None,
            bare: false,
            run,
        };
        match (&machine.run.conversation.engine, survivor) {
            (Some(_), Some(_)) => {
                let handed = machine.run.position;
                machine.engine = Some(Engine { handed, ..Engine::new(Status::Running) });
            }
            (Some(_), None) => machine.record(Event::EngineExited { exit: None }),
            (None, _) => {}
        }
        let would_go_on = matches!(
            machine.run.status.change,
            None | Some(Change::Check | Change::Restart { .. })
        );
        if machine.run.status.phase == Phase::Live && would_go_on {
            machine.record(Event::KeeperLost);
            // A person's pane is never closed for a keeper's fault.
            let end =
                Change::end_with(Ending::Interrupted, "its keeper died", PaneOutcome::Blocked);
            machine.request(end);
        }
        machine
    }

    pub fn run(&self) -> &Run {
        &self.run
    }

    /// Whether policy applies. Otherwise only the floor does.
    pub fn supervises(&self) -> bool {
        self.run.status.phase == Phase::Live
    }

    /// The command whose order is being carried out, if it is still there.
    pub fn client(&self) -> Option<ClientId> {
        self.errand.as_ref()?.client
    }

    pub fn awaits_terminal(&self) -> bool {
        matches!(self.terminal, Terminal::Awaited { .. })
    }

    /// Whether the keeper has nothing left to do, but for what the run owes its Task.
    pub fn is_done(&self) -> bool {
        !self.run.is_active() && self.terminal == Terminal::None && self.errand.is_none()
    }

    pub fn step(&mut self, now: Now, input: Input) -> Step {
        self.pass_time(now);
        match input {
            Input::Order(client, order) => self.queue.push_back((client, order)),
            Input::Prepared(result) => self.prepared(result),
            Input::ClientLeft(client) => self.client_left(client),
            Input::Configured(engine_settings) => self.engine_settings = engine_settings,
            Input::TerminalOpened(terminal_kind) => self.terminal = Terminal::Open(terminal_kind),
            Input::TerminalClosed => self.terminal = Terminal::None,
            Input::KeyPressed => self.clock.stir(),
            Input::Launched => self.launched(),
            Input::LaunchFailed(failure) => self.launch_failed(failure),
            Input::Exited { exit, closed, complaint } => self.exited(exit, closed, &complaint),
            Input::Engine(signal) => self.signal(signal),
            Input::Settled(settlement) => self.settled(settlement),
            Input::Bare => self.bare = true,
            Input::Furnished { id, result } => self.furnished(id, result),
            Input::Checked { id, result } => self.checked(id, result),
            Input::CarriedOut { ask, call, ok, output } => self.carried_out(ask, call, ok, &output),
            Input::Flushed(payment) => self.paid(payment),
            Input::Pushed { commit, failure } => {
                failure.iter().for_each(|failure| self.note(failure.clone()));
                self.record(Event::Pushed { commit, failure });
            }
            Input::SessionInDoubt if self.is_steady() && self.run.outbox.entries.is_empty() => {
                self.record(Event::KeeperAlive)
            }
            Input::SessionInDoubt => {}
            Input::Noticed(text) => self.note(text),
            Input::Tick => {}
        }
        self.check_clock();
        self.advance();
        std::mem::take(&mut self.step)
    }

    /// Goes as far as it can without another input.
    fn advance(&mut self) {
        while self.errand.as_ref().is_none_or(|errand| errand.preparing.is_none()) {
            if self.run.status.change.is_none() {
                self.staff();
            }
            if let Some(change) = self.run.status.change.clone() {
                return self.carry(change);
            }
            let status = self.engine.as_ref().map(|engine| engine.status);
            if matches!(status, Some(Status::Starting | Status::Stopping)) || self.awaits_terminal()
            {
                return;
            }
            // The command that is to bring a terminal stays, unless another has something to say.
            let attended = self.run.spec.mode == Mode::Attended;
            if attended && self.chore.is_some() && self.client().is_some() && self.queue.is_empty()
            {
                return;
            }
            self.finish_errand();
            let Some((client, order)) = self.queue.pop_front() else { return };
            self.begin_errand(client, order);
        }
    }

    fn paid(&mut self, payment: Result<Flushed, Failure>) {
        let Flushed { through, task, ended, complaints } = match payment {
            Ok(payment) => payment,
            Err(_) if self.run.outbox.is_blocked => return,
            Err(failure) => {
                self.record(Event::TaskUnreachable { cause: failure.to_string() });
                return self.note(format!(
                    "The run's Task will be brought up to date once it can be reached: {failure}"
                ));
            }
        };
        self.record(Event::TaskSynced { through, task });
        complaints.into_iter().for_each(|complaint| self.note(complaint));
        if let Some((_, who)) =
            ended.filter(|(ended, _)| self.is_steady() && self.run.outbox.session == Some(*ended))
        {
            let reason = format!("its Session was ended by {who}");
            self.note(format!("The run is paused: {reason}."));
            self.request(Change::pause(reason));
        }
    }

    /// The run is live, and nothing is about to change that.
    fn is_steady(&self) -> bool {
        self.run.status.phase == Phase::Live && self.run.status.change.is_none()
    }

    fn record(&mut self, event: Event) {
        let usage = std::mem::take(&mut self.clock.unrecorded);
        if usage != Usage::default() {
            self.record(Event::UsageRecorded(usage));
        }
        self.run.apply(&event);
        self.step.events.push(event);
    }

    fn effect(&mut self, effect: Effect) {
        self.step.effects.push(effect);
    }

    fn respond(&mut self, ask: AskId, response: Response) {
        self.effect(Effect::Respond(ask, response));
    }

    fn reply(&mut self, reply: Reply) {
        if let Some(client) = self.client() {
            self.effect(Effect::Reply(client, reply));
        }
    }

    fn fail_errand(&mut self, failure: Failure) {
        if let Some(errand) = &mut self.errand {
            errand.opens = false;
            errand.failure.get_or_insert(failure);
        }
    }

    /// Leaves a note in the inbox, unless the same one is still there.
    fn note(&mut self, text: String) {
        let note = Item::Note { text };
        if !self.run.inbox.items.values().any(|item| *item == note) {
            self.record(Event::ItemOpened(note));
        }
    }

    /// Tells the person now, and in the inbox in case nobody is looking.
    fn warn(&mut self, text: String) {
        self.reply(Reply::Warned(text.clone()));
        self.note(text);
    }
}
