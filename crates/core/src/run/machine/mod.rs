//! The state machine of a run: one input in, events and effects out.
//!
//! It works from where the run stands, not from how it got there. Each input only notes what
//! happened; [`Machine::advance`] then takes the next step towards what the record asks for. So a
//! keeper that takes over from a dead one needs no recovery code of its own.

mod authorship;
mod changes;
mod checks;
mod clock;
mod commit_check;
mod gate;
mod gate_loading;
mod guidance;
mod inbox_notes;
mod io;
mod jobs;
mod orders;
mod queueing;
mod reconcile;
mod recovery;
mod safe_outputs;
mod session;
mod signals;
mod switching;
#[cfg(test)]
mod tests;
mod timeouts;
mod timers;
mod tools;
mod workdir;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

pub use io::{
    AskId, Call, CheckResult, ClientId, Effect, EngineSettings, Fault, Flushed, GateReport, Input,
    JobId, Now, Opening, Prepared, Prompter, Response, SaveReport, Signal, Stage, Start, Step,
    WhichConversation,
};

use super::wire::{Order, Reply};
use super::{
    CallId, CallOutcome, Change, CommitToCheck, Ending, Event, Holder, ItemId, Mode, NoteCause,
    OthersWork, PaneOutcome, Phase, Run, Usage,
};
use crate::failure::{Failure, FailureKind};
use crate::launch::TerminalKind;

pub struct Machine {
    run: Run,
    step: Step,
    clock: clock::Clock,
    engine_settings: EngineSettings,

    terminal: Terminal,
    engine: Option<EngineProcess>,
    /// The engine's requests that wait on inbox items.
    holds: BTreeMap<ItemId, Hold>,

    /// The order being carried out. Orders take turns, so each sees a run at rest.
    active_order: Option<ActiveOrder>,
    queue: VecDeque<(ClientId, Order)>,

    jobs: BTreeMap<JobId, RunningJob>,
    /// When the jobs that keep an abort, a pause or a take-over waiting are cancelled.
    cancel_at: Option<Duration>,
    /// A job was cancelled for the waiting orders. They come before any other step, and may replace
    /// the pending change.
    orders_come_first: bool,
    needs_setup: bool,
    /// What the last resume found, until the agent is told of it.
    others_work: OthersWork,
    /// The position of the last resume after which the person's edits were looked for.
    edits_sought_at: u64,
    /// The answers that wait until the workdir has been read, so that the agent can't change it.
    delayed: Vec<(AskId, Response)>,
}

#[derive(Clone, Copy)]
struct RunningJob {
    started: Duration,
    cancelled: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Terminal {
    None,
    Awaited { until: Duration },
    Open(TerminalKind),
}

struct EngineProcess {
    state: EngineState,
    gate: GateState,
    /// The position of the last message that it was given.
    sent_through: u64,
    /// Notes for the launch prompt of an engine in a pane.
    notes: String,
    /// When a headless run completes, unless the agent wakes first.
    completes_at: Option<Duration>,
    /// Whether the person typed in this turn.
    typed_turn: bool,
    /// Whether the agent of an attended run has stopped.
    is_idle: bool,
    /// It has stopped with nothing in the background, and no snapshot has been begun since.
    is_snapshot_due: bool,
    /// Until then, a snapshot that waits for calls to finish holds back the person's turn.
    results_awaited_until: Option<Duration>,
    /// Calls that the gate has recorded and that have not finished, each with its outcome if the
    /// keeper has decided that.
    calls: BTreeMap<CallId, Option<CallOutcome>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum EngineState {
    Starting,
    Running,
    Stopping,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum GateState {
    /// The engine has yet to show it. There is no deadline while it can't take a prompt.
    Awaited {
        until: Option<Duration>,
    },
    /// The engine outlived a keeper, and has yet to show it to this one.
    Inherited {
        until: Option<Duration>,
    },
    Loaded,
    Missing,
}

#[derive(Clone, Copy)]
struct Hold {
    ask: AskId,
    dialog: bool,
}

struct ActiveOrder {
    /// `None` once the command has gone. What it set in motion goes on.
    client: Option<ClientId>,
    /// The order, until it is executed. That waits for its preparation, and for a change to end.
    pending: Option<Order>,
    /// The conversation is still to be opened for the person.
    opens_conversation: bool,
    commit_check: Option<CommitCheckStage>,
    failure: Option<Failure>,
}

#[derive(Clone)]
enum CommitCheckStage {
    /// Another check, or its copy, may still be in the way.
    Waiting(CommitToCheck),
    Started,
}

impl EngineProcess {
    fn new(state: EngineState) -> Self {
        Self {
            state,
            gate: GateState::Awaited { until: None },
            sent_through: 0,
            notes: String::new(),
            completes_at: None,
            typed_turn: false,
            is_idle: false,
            is_snapshot_due: false,
            results_awaited_until: None,
            calls: BTreeMap::new(),
        }
    }
}

impl Machine {
    /// Starts on a run. `survivor` is the terminal of an engine that outlived the last keeper.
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
            active_order: None,
            queue: VecDeque::new(),
            jobs: BTreeMap::new(),
            cancel_at: None,
            orders_come_first: false,
            needs_setup: false,
            others_work: OthersWork::default(),
            edits_sought_at: 0,
            delayed: Vec::new(),
            run,
        };
        match (&machine.run.conversation.engine, survivor) {
            (Some(_), Some(_)) => {
                let sent_through = machine.run.position;
                machine.engine = Some(EngineProcess {
                    sent_through,
                    gate: GateState::Inherited { until: None },
                    ..EngineProcess::new(EngineState::Running)
                });
            }
            (Some(_), None) => machine.record(Event::EngineExited { exit: None }),
            (None, _) => {}
        }
        let would_go_on = matches!(
            machine.run.status.change,
            None | Some(Change::Check | Change::CheckNow | Change::Restart { .. })
        );
        if machine.run.status.phase == Phase::Live && would_go_on {
            machine.keeper_lost();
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
        self.active_order.as_ref()?.client
    }

    /// Whether a tool call of the agent's has come to the gate and not finished.
    pub fn has_open_call(&self) -> bool {
        self.run.holder() == Holder::Agent
            && self.engine.as_ref().is_some_and(|engine| !engine.calls.is_empty())
    }

    /// Whether the agent, a check or `setup` is at work, or the run is between two of those.
    pub fn is_at_work(&self) -> bool {
        self.run.is_working()
            || [JobId::SetUp, JobId::Check, JobId::CheckCommit]
                .iter()
                .any(|job| self.jobs.contains_key(job))
            || self.supervises() && !self.jobs.is_empty()
    }

    pub fn awaits_terminal(&self) -> bool {
        matches!(self.terminal, Terminal::Awaited { .. })
    }

    /// Whether the keeper has nothing left to do, apart from flushing the outbox.
    pub fn is_done(&self) -> bool {
        !self.run.is_active()
            && self.terminal == Terminal::None
            && self.active_order.is_none()
            && self.jobs.is_empty()
    }

    pub fn step(&mut self, now: Now, input: Input) -> Step {
        self.pass_time(now);
        match input {
            Input::Order(client, order) => self.queue.push_back((client, order)),
            Input::Prepared(result) => self.prepared(result),
            Input::ClientLeft(client) => self.client_left(client),
            Input::TerminalOpened(terminal_kind) => self.terminal = Terminal::Open(terminal_kind),
            Input::TerminalClosed => self.terminal = Terminal::None,
            Input::KeyPressed => self.clock.note_activity(),
            Input::Launched => self.launched(),
            Input::LaunchFailed(failure) => self.launch_failed(failure),
            Input::Exited { exit, closed, stderr } => self.exited(exit, closed, &stderr),
            Input::Engine(signal) => self.signal(signal),
            Input::Saved(report) => self.saved(report),
            Input::SnapshotTaken(result) => self.snapshot_taken(result),
            Input::EditsCommitted(result) => self.edits_committed(result),
            Input::SetUp(result) => self.set_up_finished(result),
            Input::Checked(result) => self.checked(result),
            Input::CommitChecked(result) => self.commit_checked(result),
            Input::CopyRemoved(result) => self.copy_removed(result),
            Input::CarriedOut { ask, call, ok, output } => self.carried_out(ask, call, ok, &output),
            Input::Flushed(flushed) => self.flushed(flushed),
            Input::Pushed { commit, failure } => {
                failure
                    .iter()
                    .for_each(|failure| self.note_about(NoteCause::Unpushed, failure.clone()));
                self.record(Event::Pushed { commit, failure });
            }
            Input::SessionMayHaveEnded
                if self.is_steady() && self.run.outbox.entries.is_empty() =>
            {
                self.record(Event::KeeperAlive)
            }
            Input::SessionMayHaveEnded => {}
            Input::Notice(text) => self.note(text),
            Input::Tick => {}
        }
        self.check_clock();
        self.advance();
        // An answer may have restarted a clock whose time is up already.
        if self.deadline().is_some_and(|deadline| deadline <= self.clock.now) {
            self.check_clock();
            self.advance();
        }
        self.cancel_overdue_jobs();
        std::mem::take(&mut self.step)
    }

    /// Goes as far as it can without another input.
    fn advance(&mut self) {
        loop {
            self.remove_unused_copy();
            if let Some(change) = self.run.status.change.clone().filter(|_| !self.orders_come_first)
            {
                return self.continue_change(change);
            }
            if self.jobs.contains_key(&JobId::Prepare) {
                return;
            }
            if self.execute_pending_order() {
                continue;
            }
            if !self.orders_come_first {
                self.reconcile_engine();
                if self.run.status.change.is_some() {
                    continue;
                }
            }
            if self.continue_commit_check() || self.order_must_wait() {
                return;
            }
            self.finish_order();
            match self.queue.pop_front() {
                Some((client, order)) => self.begin_order(client, order),
                None if self.orders_come_first => self.orders_come_first = false,
                None => return,
            }
        }
    }

    /// Whether the run is not yet where the active order is to leave it.
    fn order_must_wait(&self) -> bool {
        let state = self.engine.as_ref().map(|engine| engine.state);
        // The command that is to bring a terminal stays, unless another has something to say.
        let brings_terminal = self.run.spec.mode == Mode::Attended
            && self.jobs.contains_key(&JobId::SetUp)
            && self.client().is_some()
            && self.queue.is_empty();
        matches!(state, Some(EngineState::Starting | EngineState::Stopping))
            || self.awaits_terminal()
            || brings_terminal
            || self.jobs.contains_key(&JobId::CommitEdits)
    }

    fn flushed(&mut self, flushed: Result<Flushed, Failure>) {
        let Flushed { through, task, ended, refusals } = match flushed {
            Ok(flushed) => flushed,
            Err(_) if self.run.outbox.is_blocked => return,
            Err(failure) => {
                self.record(Event::TaskUnreachable { cause: failure.to_string() });
                let when = match failure.kind {
                    FailureKind::Unreachable => "it can be reached",
                    _ => "its ledger takes writes again",
                };
                return self.note_about(
                    NoteCause::TaskUnreachable,
                    format!("The run's Task will be brought up to date once {when}: {failure}"),
                );
            }
        };
        let lost_to = ended.filter(|(session, _)| self.is_latest_work(*session));
        self.record(Event::TaskSynced { through, task });
        refusals.into_iter().for_each(|stderr| self.note(stderr));
        lost_to.into_iter().for_each(|(_, by)| self.session_lost(by));
    }

    /// The run is live, and nothing is about to change that.
    fn is_steady(&self) -> bool {
        self.run.status.phase == Phase::Live && self.run.status.change.is_none()
    }

    fn record(&mut self, event: Event) {
        let mut usage = std::mem::take(&mut self.clock.unrecorded);
        if usage != Usage::default() {
            usage.is_cost_unknown |= !self.engine_settings.reports_cost[self.run.engine];
            self.record(Event::UsageRecorded(usage));
        }
        let mut outdated = self.notes_outdated_by(&event);
        outdated.extend(self.run.safe_outputs.items_outdated_by(&event));
        let is_ending = matches!(event, Event::Ended(_));
        self.run.apply(&event);
        self.step.events.push(event);
        outdated.retain(|item| self.run.inbox.items.contains_key(item));
        self.withdraw(outdated);
        if is_ending {
            self.announce_failure();
        }
    }

    fn effect(&mut self, effect: Effect) {
        self.step.effects.push(effect);
    }

    fn respond(&mut self, ask: AskId, response: Response) {
        if self.is_reading_workdir() {
            self.delayed.push((ask, response));
        } else {
            self.effect(Effect::Respond(ask, response));
        }
    }

    fn reply(&mut self, reply: Reply) {
        if let Some(client) = self.client() {
            self.effect(Effect::Reply(client, reply));
        }
    }

    fn fail_order(&mut self, failure: Failure) {
        if let Some(active_order) = &mut self.active_order {
            (active_order.pending, active_order.opens_conversation) = (None, false);
            active_order.failure.get_or_insert(failure);
        }
    }
}
