//! Turning what Codex records into signals. No hook tells of tokens, or of a turn that failed.

use baton_core::call::Action;
use baton_core::failure::Failure;
use baton_core::run::CallOutcome;
use baton_core::run::machine::{GateReport, Signal};

use super::rollout::{Event, Item, Row};
use super::state::PaneConnection;
use crate::codex::calls;

impl PaneConnection {
    pub fn read_rollouts(&mut self) {
        let mut rollouts = std::mem::take(&mut self.rollouts);
        for (thread, rollout) in &mut rollouts {
            rollout.new_rows().into_iter().for_each(|row| self.row(thread, row));
        }
        self.rollouts = rollouts;
    }

    fn row(&mut self, thread: &str, row: Row) {
        match row {
            Row::TokenUsageRecord { usage } => {
                self.signals.push(Signal::Used { tokens: usage.counted(), cost_usd: 0.0 });
            }
            Row::EventMsg(Event::TaskStarted { turn_id }) => {
                self.turns.insert(thread.into(), turn_id);
                self.signals.push(Signal::Working);
            }
            Row::EventMsg(Event::TaskComplete { turn_id }) => {
                // Codex drops a patch that does not apply without a word. A command may run on.
                self.finish_calls(CallOutcome::Failed, |_, open| {
                    let may_run_on = matches!(open.call.action, Action::Shell { .. });
                    open.thread == thread && open.is_allowed && !may_run_on
                });
                self.turn_ended(thread, &turn_id);
            }
            Row::EventMsg(Event::TurnAborted { turn_id }) => {
                let commands = self.calls.values().filter(|open| {
                    open.thread == thread
                        && open.is_allowed
                        && matches!(open.call.action, Action::Shell { .. })
                });
                self.left_running.extend(commands.map(|open| open.item.clone()));
                self.finish_calls(CallOutcome::Stopped, |_, open| open.thread == thread);
                self.turn_ended(thread, &turn_id);
            }
            Row::EventMsg(Event::ItemCompleted { item }) => self.item_completed(thread, &item),
        }
    }

    fn turn_ended(&mut self, thread: &str, turn: &str) {
        if self.turns.get(thread).is_none_or(|current| current == turn) {
            self.turns.remove(thread);
            self.report_if_idle();
        }
    }

    fn item_completed(&mut self, thread: &str, item: &Item) {
        let needs_gate = match item.r#type.as_str() {
            "AgentMessage" => {
                let text = item.text();
                let is_said = self.is_current(thread) && !text.trim().is_empty();
                return self.signals.extend(is_said.then_some(Signal::Said(text)));
            }
            "CommandExecution" if item.source.as_deref() == Some("user_shell") => {
                let typed = item.shell_line().map(|line| Signal::Command(format!("!{line}")));
                return self.signals.extend(typed);
            }
            "CommandExecution" => item.source.as_deref() == Some("unified_exec_startup"),
            kind => kind == "FileChange",
        };
        if needs_gate && self.hooked.as_ref().is_some_and(|hooked| !hooked.contains(&item.id)) {
            let cause = "Codex has dropped Baton's hooks, and ran a call that the gate never saw";
            let cause = Failure::new(cause).hint("run it headless");
            self.signals.push(Signal::Gate(GateReport::Missing(cause)));
        }
        self.left_running.remove(&item.id);
        self.finish_calls(calls::outcome(item.status.as_deref()), |_, open| open.item == item.id);
    }
}
