//! Giving a run the engine and the terminal that its state calls for, and no other.

use std::time::Duration;

use super::{
    Effect, EngineProcess, EngineState, Fault, GateState, JobId, Machine, Start, Terminal,
    WhichConversation,
};
use crate::failure::Failure;
use crate::ids::ConversationId;
use crate::launch::{Exit, TerminalKind};
use crate::run::wire::Reply;
use crate::run::{CallOutcome, Change, Ending, Event, Holder, MessageKind, Mode, Phase, notes};

/// How long a command has to bring a terminal.
const TERMINAL_WAIT: Duration = Duration::from_secs(30);

/// The launch prompt of a pane whose agent has only notes to read.
const READ_THE_NOTE: &str = "[Baton] The run goes on. Read the note that comes with this message.";

impl Machine {
    pub(super) fn reconcile_engine(&mut self) {
        let is_requested = self.run.goal.as_ref().is_some_and(|goal| goal.requested);
        if is_requested && self.run.status.phase != Phase::Live && !self.setup_comes_first() {
            self.check_comes_first();
        }
        if self.run.status.phase == Phase::Live {
            self.drop_outdated_guidance();
        }
        if self.engine.is_some() {
            self.require_gate();
            self.continue_persons_turn();
            return self.deliver_pending();
        }
        let opens_conversation =
            self.active_order.as_ref().is_some_and(|active_order| active_order.opens_conversation);
        if self.run.status.phase == Phase::Live
            && (self.edits_come_first() || self.setup_comes_first())
        {
            return;
        }
        match (self.run.status.phase, self.run.spec.mode) {
            (Phase::Live, Mode::Headless) => {
                let id = self.run.spec.id;
                self.close_terminal(Some(format!(
                    "The agent goes on. `lk logs -f {id}` follows it."
                )));
                if !self.check_comes_first() && self.clock.not_before.is_none() && self.is_steady()
                {
                    self.launch(Holder::Agent, TerminalKind::Headless);
                }
            }
            (Phase::Live, Mode::Attended) => self.launch_in_terminal(Holder::Agent),
            (Phase::TakenOver, _) if opens_conversation => self.launch_in_terminal(Holder::Person),
            // The terminal shows the offer to hand back.
            (Phase::TakenOver, _) => {}
            (Phase::Queued | Phase::Paused | Phase::Ended(_), _) => self.close_terminal(None),
        }
    }

    fn deliver_pending(&mut self) {
        let live = self.run.status.phase == Phase::Live;
        let Some(engine) = self.engine.as_mut().filter(|e| live && e.state == EngineState::Running)
        else {
            return;
        };
        let Some(batch) = notes::batch(&self.run, engine.sent_through) else { return };
        match self.run.spec.mode {
            Mode::Headless if engine.gate != GateState::Loaded => {}
            Mode::Headless => {
                engine.sent_through = batch.through;
                engine.completes_at = None;
                self.effect(Effect::Deliver(batch));
            }
            // Instructions never travel as keystrokes, so the engine starts again with them.
            Mode::Attended => self.stop(),
        }
    }

    pub(super) fn ask_for_terminal(&mut self) {
        if self.client().is_some() {
            self.terminal = Terminal::Awaited { until: self.clock.now + TERMINAL_WAIT };
            self.reply(Reply::NeedTerminal);
        }
    }

    /// Gives up on a terminal that was asked for ahead of a change of hands, and has not come. It
    /// is asked for again when it is needed.
    pub(super) fn forget_overdue_terminal(&mut self) {
        if matches!(self.terminal, Terminal::Awaited { until } if until <= self.clock.now) {
            self.terminal = Terminal::None;
        }
    }

    fn launch_in_terminal(&mut self, driver: Holder) {
        match self.terminal.clone() {
            Terminal::Open(terminal_kind) => self.launch(driver, terminal_kind),
            Terminal::Awaited { until } if self.clock.now < until => {}
            Terminal::None if self.client().is_some() => self.ask_for_terminal(),
            Terminal::None | Terminal::Awaited { .. } => {
                self.terminal = Terminal::None;
                let (id, reason) = (self.run.spec.id, "no terminal opened for it");
                let again = if driver == Holder::Agent { "resume" } else { "take-over" };
                let failure = Failure::new(format!("{id} could not go on: {reason}"));
                self.fail_order(failure.hint(format!("`lk {again} {id}` tries again")));
                if driver == Holder::Agent {
                    self.request(Change::end(Ending::Interrupted, reason));
                }
            }
        }
    }

    fn launch(&mut self, driver: Holder, terminal_kind: TerminalKind) {
        let known = self.run.conversation.id;
        let conversation = known.or_else(|| {
            let id = ConversationId(self.run.stream.derive("conversation", self.run.position));
            self.engine_settings.accepts_conversation_id[self.run.engine].then_some(id)
        });
        let mut engine = EngineProcess::new(EngineState::Starting);
        let mut prompt = None;
        if driver == Holder::Agent {
            // A conversation that a switch resumes has had the prompt.
            let states_goal = |kind| {
                matches!(kind, MessageKind::Prompt | MessageKind::Recap)
                    || kind == MessageKind::HandOver && known.is_some()
            };
            let told = self.run.messages.pending.values().any(|message| states_goal(message.kind));
            if !self.run.conversation.is_briefed() && !told {
                self.queue_message(MessageKind::Recap, notes::recap(&self.run));
            }
            if let Some(merged) = &self.run.work.untold_update {
                self.queue_message(MessageKind::Note, notes::updated(merged));
            }
            self.tell_of_others_work();
            self.clock.unrecorded.is_cost_unknown |=
                !self.engine_settings.reports_cost[self.run.engine];
            let batch = notes::batch(&self.run, 0);
            self.set_turn(if batch.is_some() { Holder::Agent } else { Holder::Person });
            if let Some(batch) = batch.filter(|_| terminal_kind != TerminalKind::Headless) {
                let only_notes = batch.prompt.is_empty();
                prompt = Some(if only_notes { READ_THE_NOTE.into() } else { batch.prompt });
                (engine.sent_through, engine.notes) = (batch.through, batch.notes);
            }
        }
        self.engine = Some(engine);
        self.clock.note_activity();
        let floor = self.engine_settings.floor;
        self.record(Event::EngineStarted {
            driver,
            conversation,
            terminal_kind: terminal_kind.clone(),
            floor,
        });
        let adopted =
            self.run.spec.adopted.as_ref().filter(|_| {
                !self.run.has_begun() && self.run.engine == self.run.spec.engines.first
            });
        let fork_of = adopted.map(|adopted| adopted.conversation);
        let new = WhichConversation::New { id: conversation, fork_of };
        let conversation = known.map_or(new, WhichConversation::Resume);
        self.start_job(
            JobId::Launch,
            Effect::Launch(Start { driver, terminal_kind, conversation, prompt }),
        );
    }

    pub(super) fn launched(&mut self) {
        self.finish_job(JobId::Launch);
        if let Some(engine) = self.engine.as_mut().filter(|e| e.state == EngineState::Starting) {
            engine.state = EngineState::Running;
        }
        if let Some(active_order) = &mut self.active_order {
            active_order.opens_conversation = false;
        }
        self.clock.note_activity();
    }

    pub(super) fn launch_failed(&mut self, failure: Failure) {
        let was_cancelled = !self.finish_job(JobId::Launch);
        if self.engine.take().is_none() {
            return;
        }
        self.record(Event::EngineExited { exit: None });
        if was_cancelled && self.has_urgent_order_queued() {
            self.orders_come_first = true;
        } else if self.is_steady() {
            self.engine_failed(Fault::Permanent, failure.to_string());
        }
        self.close_terminal(None);
        self.fail_order(failure);
    }

    /// The engine finds no conversation to resume, so the next one starts fresh.
    pub(super) fn replace_conversation(&mut self) {
        // One that never got its first message is no loss.
        if self.run.has_begun() {
            if self.is_steady() && self.run.recovers() {
                self.replace_agent("its conversation is missing".into());
            }
            self.warn(
                None,
                "The conversation could not be resumed, so a fresh one takes its place, with the \
                 Task's Pack. The files are as they were."
                    .into(),
            );
        } else {
            let text =
                "The agent had not begun its conversation, so a fresh one starts, with the Pack.";
            self.reply(Reply::Said(text.into()));
        }
        self.record(Event::ConversationLost);
        self.stop();
    }

    pub(super) fn stop(&mut self) {
        if let Some(engine) = self.engine.as_mut().filter(|e| e.state != EngineState::Stopping) {
            engine.state = EngineState::Stopping;
            self.effect(Effect::Stop);
            self.cancel_workdir_jobs();
        }
    }

    pub(super) fn exited(&mut self, exit: Option<Exit>, closed: bool, stderr: &str) {
        self.finish_job(JobId::Launch);
        let Some(engine) = self.engine.take() else { return };
        if engine.state == EngineState::Stopping || closed {
            for (call, decided) in engine.calls {
                self.record_outcome(call, decided.unwrap_or(CallOutcome::Stopped));
            }
        }
        self.record(Event::EngineExited { exit });
        if closed {
            self.terminal = Terminal::None;
        }
        if engine.state == EngineState::Stopping || self.run.status.change.is_some() {
            return;
        }
        if engine.state == EngineState::Starting {
            self.fail_order(Failure::new("the engine ended as soon as it was started"));
        }
        match self.run.status.phase {
            Phase::Live => match self.unasked_end(exit, closed, stderr) {
                Change::End(end) if self.run.recovers() => self.restart(end.reason, false),
                change => self.request(change),
            },
            Phase::TakenOver => self.offer(&format!("You have left {}.", self.run.spec.id)),
            Phase::Queued | Phase::Paused | Phase::Ended(_) => self.request(Change::Save),
        }
    }

    /// How a live run ends when its engine exits by itself.
    fn unasked_end(&self, exit: Option<Exit>, closed: bool, stderr: &str) -> Change {
        let attended = self.run.spec.mode == Mode::Attended;
        let how = exit.map_or("its launcher died".into(), |exit| exit.to_string());
        match exit {
            _ if self.run.status.closing => {
                Change::end(Ending::Completed, super::tools::ENDED_BY_REQUEST)
            }
            Some(_) if attended && closed => {
                Change::end(self.by_deliverable(), "its pane was closed")
            }
            Some(Exit::Code(0)) if attended => {
                Change::end(self.by_deliverable(), "the person left the conversation")
            }
            // Codes above 128 are how a program reports the signal that it ended on.
            Some(Exit::Code(1..=128)) if !attended => {
                let cause = if stderr.is_empty() { how } else { format!("{how}: {stderr}") };
                Change::end(Ending::Failed, format!("the engine ended with {cause}"))
            }
            _ => Change::end(Ending::Interrupted, format!("the engine was cut off ({how})")),
        }
    }

    pub(super) fn offer(&mut self, notice: &str) {
        if matches!(self.terminal, Terminal::Open(_)) {
            self.effect(Effect::Offer(notice.into()));
        }
    }

    fn close_terminal(&mut self, last_message: Option<String>) {
        if let Terminal::Open(_) = std::mem::replace(&mut self.terminal, Terminal::None) {
            self.effect(Effect::CloseTerminal(last_message));
        }
    }
}
