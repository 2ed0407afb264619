//! Whether an engine has its gate. An agent works only in one that has shown it.

use std::time::Duration;

use super::{EngineState, Fault, GateReport, GateState, Machine};
use crate::failure::Failure;
use crate::run::{Change, Ending, Event, Mode, NoteCause, PaneOutcome, floor_without_gate};

/// How long an engine that takes prompts from its terminal has to show its gate.
const SHOW_TIMEOUT: Duration = Duration::from_secs(15);
/// The same for an engine that outlived its keeper. It is only started again, so this can be short.
const SURVIVOR_TIMEOUT: Duration = Duration::from_secs(5);

impl Machine {
    pub(super) fn gate_reported(&mut self, report: GateReport) {
        let Some(engine) = &mut self.engine else { return };
        match (report, engine.gate) {
            (GateReport::Expected, GateState::Awaited { until: None }) => {
                engine.gate = GateState::Awaited { until: Some(self.clock.now + SHOW_TIMEOUT) };
            }
            (GateReport::Expected, _) | (_, GateState::Missing) => {}
            (GateReport::Loaded, _) => engine.gate = GateState::Loaded,
            (GateReport::Weaker(text), _) => self.gate_weakened(text),
            (GateReport::Unanswered(cause), _) => self.gate_unanswered(cause),
            (GateReport::Missing(cause), _) => self.gate_missing(&cause),
        }
    }

    fn gate_weakened(&mut self, text: String) {
        if !self.run.gate.has_told(&text) {
            self.note(text.clone());
        }
        if !self.run.gate.weaknesses.contains(&text) {
            self.record(Event::GateWeakened { text });
        }
    }

    /// Nothing ran unchecked, but the agent may have given up on work that policy allows.
    fn gate_unanswered(&mut self, cause: String) {
        if !self.supervises() || self.run.gate.failure.is_some() {
            return;
        }
        self.record_gate_failure(&cause);
        match self.run.spec.mode {
            _ if !self.is_steady() => {}
            Mode::Headless => self.engine_failed(Fault::Transient, cause),
            Mode::Attended => {
                let id = self.run.spec.id;
                self.note_about(
                    NoteCause::GateFailed,
                    format!(
                        "The run can't complete as it is: {cause}. `lk pause {id}` and then \
                     `lk resume {id}` start its engine again."
                    ),
                );
            }
        }
    }

    fn gate_missing(&mut self, cause: &Failure) {
        self.engine.iter_mut().for_each(|engine| engine.gate = GateState::Missing);
        if !self.supervises() {
            let floor = self.run.conversation.floor.unwrap_or(self.engine_settings.floor);
            return self.gate_weakened(floor_without_gate(floor, cause));
        }
        self.record_gate_failure(&cause.to_string());
        if self.is_steady() {
            self.fail_run(cause.to_string());
        }
    }

    fn record_gate_failure(&mut self, cause: &str) {
        self.record(Event::GateFailed { cause: cause.into() });
        if let Some(completing) = self.run.status.change.clone().filter(Change::may_complete) {
            self.request(completing);
        }
    }

    /// Turns a change that would complete the run into a failure, if its gate has failed.
    pub(super) fn unless_gate_failed(&self, change: Change) -> Change {
        match (&self.run.gate.failure, &change) {
            (Some(cause), Change::End(end)) if change.may_complete() => {
                Change::end_with(Ending::Failed, cause, end.conversation)
            }
            (Some(cause), Change::Check) => {
                Change::end_with(Ending::Failed, cause, PaneOutcome::Closed)
            }
            _ => change,
        }
    }

    /// Deals with an engine that was open before the run went live, as a pane may be.
    pub(super) fn require_gate(&mut self) {
        let is_live = self.supervises();
        let Some(engine) = self.engine.as_mut().filter(|_| is_live) else { return };
        match engine.gate {
            GateState::Missing => self.stop(),
            GateState::Inherited { until: None } => {
                let until = Some(self.clock.now + SURVIVOR_TIMEOUT);
                engine.gate = GateState::Inherited { until };
            }
            _ => {}
        }
    }

    pub(super) fn gate_deadline(&self) -> Option<Duration> {
        let engine = self.engine.as_ref().filter(|engine| engine.state != EngineState::Stopping)?;
        match engine.gate {
            GateState::Awaited { until } => until,
            GateState::Inherited { until } => until.filter(|_| self.is_steady()),
            GateState::Loaded | GateState::Missing => None,
        }
    }

    pub(super) fn gate_overdue(&mut self) {
        if self.engine.as_ref().is_some_and(|it| matches!(it.gate, GateState::Inherited { .. })) {
            return self.stop();
        }
        let cause = Failure::new("the engine opened its conversation without loading Baton's gate");
        self.gate_missing(&cause.hint("look for settings that forbid hooks, or run it headless"));
    }
}
