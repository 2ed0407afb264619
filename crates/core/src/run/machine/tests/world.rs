//! A keeper, an engine and a terminal in miniature, which check each effect that they are given.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use jiff::Timestamp;
use uuid::Uuid;

use crate::call::{Action, Level, Ruling, ToolCall, ToolName};
use crate::content::ContentId;
use crate::evidence::Outcome;
use crate::failure::Failure;
use crate::ids::{CommitId, RunId, SessionId, StreamId, TaskNumber};
use crate::launch::{Exit, FloorLevel, TerminalKind};
use crate::project::{Project, ProjectKey};
use crate::run::machine::*;
use crate::run::wire::{Order, Reply};
use crate::run::*;
use crate::task::{Entry, Invocation, Observation};

const SETTINGS: EngineSettings = EngineSettings {
    floor: FloorLevel::Kernel,
    accepts_conversation_id: true,
    idle_timeout: Some(Duration::from_secs(3600)),
    stall_timeout: Some(Duration::from_secs(900)),
};

pub fn spec(mode: Mode, until: bool) -> Spec {
    Spec {
        id: RunId(1),
        name: "run".into(),
        prompt: "Work.".into(),
        mode,
        model: None,
        project: Project { key: ProjectKey("p".into()), root: "/p".into(), git_dir: None },
        workdir: "/w".into(),
        worktree: None,
        task: StreamId(Uuid::nil()),
        agent: "agent".into(),
        budget: Budget::default(),
        on_ask: OnAsk::Wait,
        until: until.then(|| "check".into()),
        workflow: None,
        continues_task: false,
        shared_ledger: false,
        adopted: None,
    }
}

pub struct World {
    pub machine: Machine,
    spec: Spec,
    pub now: Duration,
    pub events: Vec<Event>,
    /// All that the Task was told.
    pub told: Vec<Entry>,
    /// Answers to effects, which come in their own time and in order.
    pub pending: VecDeque<Input>,
    pub engine: Option<TerminalKind>,
    /// The commands that still wait for their answer.
    pub clients: BTreeSet<ClientId>,
    /// The calls that the engine waits on.
    asks: BTreeMap<AskId, Level>,
    /// How the outside world goes.
    pub settles: bool,
    pub check_passes: bool,
    pub files: u64,
    ids: u64,
}

impl World {
    pub fn new(spec: Spec) -> Self {
        let run = Run::new(StreamId(Uuid::nil()), spec.clone());
        let mut world = Self {
            machine: Machine::new(run, None, SETTINGS, at(Duration::ZERO)),
            spec: spec.clone(),
            now: Duration::ZERO,
            events: Vec::new(),
            told: Vec::new(),
            pending: VecDeque::new(),
            engine: None,
            clients: BTreeSet::new(),
            asks: BTreeMap::new(),
            settles: true,
            check_passes: false,
            files: 0,
            ids: 0,
        };
        world.order(Order::Start(Box::new(spec)));
        world
    }

    pub fn run(&self) -> &Run {
        self.machine.run()
    }

    pub fn id(&mut self) -> u64 {
        self.ids += 1;
        self.ids
    }

    pub fn order(&mut self, order: Order) {
        let client = ClientId(self.id());
        self.clients.insert(client);
        self.feed(Input::Order(client, order));
    }

    /// Does nothing without an engine that has started.
    pub fn signal(&mut self, signal: Signal) {
        if self.engine.is_some() && self.pending.is_empty() {
            self.feed(Input::Engine(signal));
        }
    }

    pub fn call(&mut self, level: Level) {
        let ask = AskId(self.id());
        let action = Action::Shell { command: "x".into() };
        let call = ToolCall { tool: ToolName("bash".into()), cwd: "/w".into(), action };
        let ruling = Ruling { level, rule: None, reason: None, floor: false };
        let (id, stage) = (CallId(ask.0.to_string()), Stage::Proposed);
        self.asks.insert(ask, level);
        self.signal(Signal::Call(Box::new(Call { ask, id, call, subagent: None, ruling, stage })));
    }

    /// The agent reads its mail, and stops.
    pub fn finish_turn(&mut self) {
        self.signal(Signal::Read { through: self.run().position });
        self.signal(Signal::Idle { linger: Duration::ZERO });
    }

    pub fn engine_exits(&mut self, exit: Exit, closed: bool) {
        if let Some(terminal_kind) = self.engine.as_ref().filter(|_| self.pending.is_empty()) {
            let closed = closed && *terminal_kind != TerminalKind::Headless;
            self.feed(Input::Exited { exit: Some(exit), closed, complaint: String::new() });
        }
    }

    /// The next keeper has only the record, and an engine in a terminal.
    pub fn keeper_dies(&mut self) {
        let mut run = Run::new(StreamId(Uuid::nil()), self.spec.clone());
        for event in &self.events {
            let stored = serde_json::from_str(&event.draft().unwrap().body).unwrap();
            assert_eq!(*event, stored);
            run.apply(&stored);
        }
        assert_eq!(run.summary(), self.run().summary());
        self.engine.take_if(|terminal_kind| *terminal_kind == TerminalKind::Headless);
        self.pending.clear();
        self.clients.clear();
        self.machine = Machine::new(run, self.engine.clone(), SETTINGS, at(self.now));
        self.feed(Input::Tick);
    }

    /// Lets every answer come.
    pub fn rest(&mut self) {
        for _ in 0..1_000 {
            let Some(input) = self.pending.pop_front() else { return };
            self.feed(input);
        }
        panic!("the machine never comes to rest");
    }

    /// Ticks at each deadline on the way, as a keeper does.
    pub fn pass(&mut self, seconds: u64) {
        let end = self.now + Duration::from_secs(seconds);
        self.rest();
        while let Some(deadline) = self.machine.deadline().filter(|deadline| *deadline <= end) {
            assert!(deadline > self.now, "a deadline that has passed would make the keeper spin");
            self.now = deadline;
            self.feed(Input::Tick);
            self.rest();
        }
        self.now = end;
        self.feed(Input::Tick);
    }

    pub fn feed(&mut self, input: Input) {
        if matches!(input, Input::Exited { .. }) {
            self.engine = None;
        }
        let Step { events, effects } = self.machine.step(at(self.now), input);
        let approved = events.iter().any(|event| {
            matches!(
                event,
                Event::ItemClosed { closing: Closing::Answered(Answer::Approve { .. }), .. }
            )
        });
        self.events.extend(events);
        let at_once: Vec<Input> =
            effects.into_iter().filter_map(|effect| self.perform(effect, approved)).collect();
        if let Some(through) = self.run().outbox.entries.last().map(|owed| owed.position) {
            self.told
                .extend(self.machine.run().outbox.entries.iter().map(|owed| owed.entry.clone()));
            self.feed(Input::Flushed(Ok(Flushed {
                through,
                task: Some(TaskNumber(1)),
                ..Flushed::default()
            })));
        }
        at_once.into_iter().for_each(|input| self.feed(input));
    }

    /// Returns an answer that must come before any other input.
    fn perform(&mut self, effect: Effect, approved: bool) -> Option<Input> {
        let later = match effect {
            Effect::Prepare(..) => return Some(Input::Prepared(Ok(()))),
            Effect::Settle(change) => {
                let stays =
                    matches!(&change, Change::End(end) if end.conversation != PaneOutcome::Closed);
                assert!(self.engine.is_none() || stays, "a commit beside a working engine");
                self.pending.retain(|input| !matches!(input, Input::Checked { .. }));
                let saved =
                    Some(Saved { commit: CommitId(self.files.to_string()), subject: "s".into() });
                let settled = self.settles.then(|| Settlement { saved, ..Settlement::default() });
                return Some(Input::Settled(settled.ok_or_else(|| Failure::new("git failed"))));
            }
            Effect::Reply(client, Reply::Done | Reply::Refused(_)) => {
                assert!(self.clients.remove(&client), "a second answer");
                return None;
            }
            // Invariant: silence never allows.
            Effect::Respond(ask, response) => {
                let level = self.asks.remove(&ask);
                let may_run =
                    level < Some(Level::AskFirst) || (approved && level == Some(Level::AskFirst));
                assert!(
                    response != Response::Allow || (level.is_some() && may_run),
                    "{level:?} ran"
                );
                return None;
            }
            // Invariant: one driver.
            Effect::Launch(start) => {
                assert_eq!(self.engine.replace(start.terminal_kind), None, "a second engine");
                assert!(!self.pending.iter().any(|input| matches!(input, Input::Checked { .. })));
                Input::Launched
            }
            Effect::Stop => Input::Exited {
                exit: Some(Exit::Code(143)),
                closed: false,
                complaint: String::new(),
            },
            Effect::CloseTerminal(_)
                if self
                    .engine
                    .as_ref()
                    .is_some_and(|terminal_kind| *terminal_kind != TerminalKind::Headless) =>
            {
                assert!(
                    matches!(self.run().status.change, Some(Change::TakeOver)),
                    "a pane closed under its engine"
                );
                return None;
            }
            Effect::Reply(_, Reply::NeedTerminal) => Input::TerminalOpened(TerminalKind::Here),
            Effect::Check { id } => {
                assert_eq!(self.engine, None, "a check beside an engine");
                Input::Checked { id, result: Ok(self.check()) }
            }
            _ => return None,
        };
        self.pending.push_back(later);
        None
    }

    fn check(&self) -> Checked {
        let exit = Exit::Code((!self.check_passes).into());
        let observed = Observation {
            invocation: Invocation {
                command: vec!["check".into()],
                folder: String::new(),
                scope: Vec::new(),
            },
            content: ContentId(self.files.to_string()),
            content_after: None,
            edited: Vec::new(),
            created: Vec::new(),
            outcome: Outcome { exit, duration_ms: 0, tests: None, tail: String::new() },
        };
        Checked { observed, touched: Vec::new(), tests_removed: 0 }
    }

    pub fn count(&self, is: impl Fn(&Event) -> bool) -> usize {
        self.events.iter().filter(|event| is(event)).count()
    }

    /// Also checks that no two were ever open at once.
    pub fn open_session(&self) -> Option<SessionId> {
        self.told.iter().fold(None, |open, entry| match entry {
            Entry::BeginSession { session, .. } => {
                assert_eq!(open, None);
                Some(*session)
            }
            Entry::EndSession { session, .. } => {
                assert_eq!(open, Some(*session));
                None
            }
            _ => open,
        })
    }
}

fn at(steady: Duration) -> Now {
    Now { steady, wall: Timestamp::UNIX_EPOCH + steady }
}
