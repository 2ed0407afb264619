//! A keeper, an engine and a terminal in miniature, which check each effect that they are given.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use jiff::Timestamp;
use uuid::Uuid;

use crate::call::{Action, Level, Ruling, ToolCall, ToolName};
use crate::content::ContentId;
use crate::evidence::Outcome;
use crate::failure::Failure;
use crate::ids::{CommitId, EngineId, PerEngine, RunId, SessionId, StreamId, TaskNumber};
use crate::launch::{Exit, FloorLevel, TerminalKind};
use crate::project::{Project, ProjectKey};
use crate::run::machine::*;
use crate::run::wire::{Order, Reply};
use crate::run::*;
use crate::task::{Entry, Invocation, Observation};

/// Only the default engine takes a conversation's id and reports a cost.
fn settings() -> EngineSettings {
    let is_default = PerEngine::from_fn(|engine| engine == EngineId::default());
    EngineSettings {
        floor: FloorLevel::Kernel,
        accepts_conversation_id: is_default,
        reports_cost: is_default,
        confirms: true,
        idle_timeout: Some(Duration::from_secs(3600)),
        stall_timeout: Some(Duration::from_secs(900)),
    }
}

pub fn spec(mode: Mode, until: bool) -> Spec {
    Spec {
        id: RunId(1),
        name: "run".into(),
        prompt: "Work.".into(),
        mode,
        engines: EngineChoice::default(),
        model: None,
        effort: None,
        project: Project { key: ProjectKey("p".into()), root: "/p".into(), git_dir: None },
        workdir: "/w".into(),
        worktree: Some(Worktree {
            kept_out: Vec::new(),
            branch: "work".into(),
            base: CommitId("0".into()),
            from: None,
            checkout: "/p".into(),
            subfolder: None,
        }),
        task: StreamId(Uuid::nil()),
        agent: "agent".into(),
        budget: Budget::default(),
        on_ask: OnAsk::Wait,
        until: until.then(|| "check".into()),
        check: CheckOptions::default(),
        recover: false,
        workflow: None,
        continues_task: false,
        shared_ledger: false,
        adopted: None,
        issue: None,
        pull_request: None,
        builds_on: None,
        mux: Default::default(),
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
    pub saves: bool,
    /// A checkpoint commit ends only when it is cancelled.
    pub git_hangs: bool,
    is_stuck: bool,
    /// Whether an engine shows its gate, as it starts and to each new keeper.
    pub shows_gate: bool,
    /// How many batches headless engines were given.
    pub delivered: usize,
    pub check_passes: bool,
    pub finding: Finding,
    pub files: u64,
    /// How far the wall clock is ahead of the steady one.
    pub slept: Duration,
    /// A Session that somebody else has ended.
    pub taken: Option<SessionId>,
    ids: u64,
}

impl World {
    pub fn new(spec: Spec) -> Self {
        Self::after_order(spec.clone(), Order::Start(Box::new(spec)))
    }

    /// `first` is the order that creates the run.
    pub fn after_order(spec: Spec, first: Order) -> Self {
        let run = Run::new(StreamId(Uuid::nil()), spec.clone());
        let mut world = Self {
            machine: Machine::new(run, None, settings(), at(Duration::ZERO)),
            spec,
            now: Duration::ZERO,
            events: Vec::new(),
            told: Vec::new(),
            pending: VecDeque::new(),
            engine: None,
            clients: BTreeSet::new(),
            asks: BTreeMap::new(),
            saves: true,
            git_hangs: false,
            is_stuck: false,
            shows_gate: true,
            delivered: 0,
            check_passes: false,
            finding: Finding::Passed,
            files: 0,
            slept: Duration::ZERO,
            taken: None,
            ids: 0,
        };
        world.order(first);
        world.answer_next();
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
        self.call_with(Ruling::new(level, None, None));
    }

    pub fn call_with(&mut self, ruling: Ruling) {
        let ask = AskId(self.id());
        let action = Action::Shell { command: "x".into() };
        let call = ToolCall { tool: ToolName("bash".into()), cwd: "/w".into(), action };
        let (id, stage) = (CallId(ask.0.to_string()), Stage::Proposed);
        self.asks.insert(ask, ruling.level);
        self.signal(Signal::Call(Box::new(Call { ask, id, call, subagent: None, ruling, stage })));
    }

    /// The id of the last call, which is also that of its ask.
    pub fn last_call(&self) -> CallId {
        CallId(self.ids.to_string())
    }

    /// Whether the engine still waits for the answer to a call.
    pub fn awaits_answer(&self) -> bool {
        !self.asks.is_empty()
    }

    pub fn resume(&mut self, prompt: Option<&str>) {
        let (prompt, budget) = (prompt.map(str::to_owned), self.run().budget);
        self.order(Order::Resume { prompt, budget, until: None, model: ModelOptions::default() });
        self.rest();
    }

    /// The agent reads its messages, and stops.
    pub fn finish_turn(&mut self) {
        self.signal(Signal::Read { through: self.run().position });
        self.signal(Signal::Idle { background_wait: Duration::ZERO });
    }

    pub fn engine_exits(&mut self, exit: Exit, closed: bool) {
        if let Some(terminal_kind) = self.engine.as_ref().filter(|_| self.pending.is_empty()) {
            let closed = closed && *terminal_kind != TerminalKind::Headless;
            self.feed(Input::Exited { exit: Some(exit), closed, stderr: String::new() });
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
        self.is_stuck = false;
        self.clients.clear();
        self.machine = Machine::new(run, self.engine.clone(), settings(), at(self.now));
        self.feed(Input::Tick);
        self.show_gate();
    }

    fn show_gate(&mut self) {
        if self.shows_gate {
            self.feed(Input::Engine(Signal::Gate(GateReport::Loaded)));
        }
    }

    pub fn answer_next(&mut self) {
        self.pending.pop_front().into_iter().for_each(|input| self.feed(input));
    }

    /// Lets a hanging checkpoint commit, and all later ones, finish.
    pub fn git_recovers(&mut self) {
        self.git_hangs = false;
        if std::mem::take(&mut self.is_stuck) {
            self.pending.push_back(Input::Saved(Ok(SaveReport::default())));
        }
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
        if matches!(input, Input::Launched) {
            self.show_gate();
        }
        let now = Now { wall: at(self.now + self.slept).wall, ..at(self.now) };
        let Step { events, effects } = self.machine.step(now, input);
        let approved = events.iter().any(|event| {
            matches!(
                event,
                Event::ItemClosed { closing: Closing::Answered(Answer::Approve { .. }), .. }
            )
        });
        self.events.extend(events);
        effects.into_iter().for_each(|effect| self.perform(effect, approved));
        if let Some(through) = self.run().outbox.entries.last().map(|owed| owed.position) {
            self.told
                .extend(self.machine.run().outbox.entries.iter().map(|owed| owed.entry.clone()));
            let mut sessions = self.run().outbox.entries.iter().flat_map(|it| it.entry.session());
            let ended = sessions.find(|session| Some(*session) == self.taken);
            self.feed(Input::Flushed(Ok(Flushed {
                through,
                ended: ended.map(|session| (session, "another".into())),
                task: Some(TaskNumber(1)),
                ..Flushed::default()
            })));
        }
    }

    fn perform(&mut self, effect: Effect, approved: bool) {
        let later = match effect {
            Effect::Prepare(..) => Input::Prepared(Ok(Prepared {
                engine_settings: settings(),
                needs_setup: false,
                warnings: Vec::new(),
                others_work: Box::default(),
            })),
            Effect::Cancel(JobId::Save) if std::mem::take(&mut self.is_stuck) => {
                Input::Saved(Err(Failure::new("it was cancelled")))
            }
            Effect::Save(change) => {
                let stays =
                    matches!(&change, Change::End(end) if end.conversation != PaneOutcome::Closed);
                let stays =
                    stays || change == Change::CheckNow && self.run().status.phase != Phase::Live;
                assert!(self.engine.is_none() || stays, "a commit beside a working engine");
                assert!(!self.is_checking(), "a commit beside a check");
                if self.git_hangs {
                    return self.is_stuck = true;
                }
                let commits = self.commits(self.run().authorship.left.as_ref());
                let report = self.saves.then(|| SaveReport { commits, ..SaveReport::default() });
                Input::Saved(report.ok_or_else(|| Failure::new("git failed")))
            }
            Effect::TakeSnapshot => {
                let head = CommitId(self.files.to_string());
                Input::SnapshotTaken(Ok(Some(Snapshot { head, tree: None })))
            }
            Effect::CommitEdits(left) => {
                let mut commits = self.commits(Some(&left));
                commits.retain(|commits| commits.by == Holder::Person);
                Input::EditsCommitted(Ok(commits))
            }
            Effect::Reply(client, Reply::Done | Reply::Refused(_)) => {
                assert!(self.clients.remove(&client), "a second answer");
                return;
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
                return;
            }
            // Invariant: one driver.
            Effect::Launch(start) => {
                assert_eq!(self.engine.replace(start.terminal_kind), None, "a second engine");
                let may_be_checked = start.driver == Holder::Person;
                assert!(
                    (may_be_checked || !self.is_checking()) && !self.is_stuck,
                    "an engine beside a job"
                );
                Input::Launched
            }
            Effect::Deliver(_) => return self.delivered += 1,
            Effect::Stop => {
                Input::Exited { exit: Some(Exit::Code(143)), closed: false, stderr: String::new() }
            }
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
                return;
            }
            Effect::Reply(_, Reply::NeedTerminal) => Input::TerminalOpened(TerminalKind::Here),
            Effect::Check(step) => {
                let is_live = self.run().status.phase == Phase::Live;
                assert!(self.engine.is_none() || !is_live, "a check beside an agent");
                Input::Checked(Ok(match step {
                    CheckStep::Workdir => CheckResult::Checked(self.check()),
                    CheckStep::Baseline => CheckResult::Baseline(Some(self.check().observed)),
                    CheckStep::Confirm => CheckResult::Confirmed(Confirmation {
                        commit: self.run().work.last_commit.clone(),
                        finding: self.finding.clone(),
                        lent: Vec::new(),
                        new_tests: None,
                    }),
                }))
            }
            Effect::CheckCommit(checked) => {
                assert!(self.run().state().has_ended() && !self.is_checking());
                Input::CommitChecked(Ok(CommitCheck {
                    tree: checked.commit.0.clone(),
                    checked,
                    failure: (!self.check_passes).then(|| "it failed".into()),
                    tests_passed: None,
                    output: String::new(),
                    lent: Vec::new(),
                }))
            }
            Effect::RemoveCopy => Input::CopyRemoved(Ok(())),
            _ => return,
        };
        self.pending.push_back(later);
    }

    /// The files are the person's if they differ from how the run left them.
    fn commits(&self, left: Option<&Snapshot>) -> Vec<Commits> {
        let commit = CommitId(self.files.to_string());
        let is_edited = left.is_some_and(|left| left.head != commit);
        let by = if is_edited { Holder::Person } else { self.run().holder() };
        vec![Commits { by, last: Saved { commit, subject: "s".into() }, earlier: Vec::new() }]
    }

    fn is_checking(&self) -> bool {
        self.pending
            .iter()
            .any(|input| matches!(input, Input::Checked(_) | Input::CommitChecked(_)))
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
            outcome: Outcome { exit, duration_ms: 0, tests: None, tail: "its output".into() },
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
