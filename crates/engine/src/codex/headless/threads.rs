//! Following the turns of the agent and its subagents, until all of them have stopped.

use std::time::{Duration, Instant};

use baton_core::run::machine::{Fault, Signal};

use super::faults;
use super::protocol::{Item, ItemKind, Notification, TokenUsage, Turn, TurnError};
use super::state::{HeadlessConnection, Outage, Thread};
use crate::traits::{BACKGROUND_TIMEOUT, Host};

/// How long Codex may retry one request. It would go on for ever, or for as long as it is told to.
const OUTAGE_TIMEOUT: Duration = Duration::from_secs(180);

impl HeadlessConnection {
    pub fn notified(&mut self, notification: Notification, host: &dyn Host) {
        match notification {
            Notification::TurnStarted { thread_id } => {
                self.threads.entry(thread_id).or_default().is_in_turn = true;
                self.signals.push(Signal::Working);
            }
            Notification::TurnCompleted { thread_id, turn } => self.turn_ended(&thread_id, turn),
            Notification::ItemStarted { thread_id, item } => self.item_started(&thread_id, item),
            Notification::ItemCompleted { thread_id, item } => match item.kind {
                ItemKind::AgentMessage { text } if self.is_root(&thread_id) => {
                    self.signals.extend((!text.trim().is_empty()).then_some(Signal::Said(text)));
                }
                ItemKind::CollabAgentToolCall { tool, receiver_thread_ids }
                    if tool == "spawnAgent" && item.status.as_deref() == Some("completed") =>
                {
                    receiver_thread_ids.into_iter().for_each(|thread| self.spawned(thread));
                }
                _ => {
                    self.call_completed(&item, host);
                    self.report_if_idle();
                }
            },
            Notification::Usage { thread_id, token_usage } => self.count(&thread_id, &token_usage),
            Notification::RateLimits { rate_limits } => self.rate_limits = rate_limits,
            Notification::Error { thread_id, error, will_retry: true } => {
                self.retrying(&thread_id, &error);
            }
            // The turn's end has the error again.
            Notification::Error { will_retry: false, .. } => {}
            Notification::HookEnded { run } => self.hook_ended(&run),
            Notification::Resolved { request_id } => self.approval_resolved(&request_id),
        }
    }

    fn item_started(&mut self, thread: &str, item: Item) {
        match item.kind {
            ItemKind::UserMessage { client_id: Some(id) } => self.message_received(&id),
            ItemKind::AgentMessage { .. } | ItemKind::Reasoning => self.model_answered(thread),
            ItemKind::SubAgentActivity { kind, agent_thread_id } if kind == "started" => {
                self.spawned(agent_thread_id);
            }
            _ => self.call_started(item),
        }
    }

    /// A subagent's first turn may start after the turn that spawned it has ended.
    fn spawned(&mut self, thread: String) {
        self.threads.entry(thread).or_insert(Thread { is_in_turn: true, tokens: None });
    }

    fn count(&mut self, id: &str, usage: &TokenUsage) {
        let (thread, total) = (self.threads.entry(id.into()).or_default(), usage.total.counted());
        // A resumed thread starts by repeating its last report.
        let unknown = if thread.is_in_turn { usage.last.counted() } else { 0 };
        let tokens = thread.tokens.replace(total).map_or(unknown, |it| total.saturating_sub(it));
        if tokens > 0 {
            self.signals.push(Signal::Used { tokens, cost_usd: 0.0 });
            self.model_answered(id);
            self.finish_dropped_calls(id, false);
        }
    }

    fn retrying(&mut self, thread: &str, error: &TurnError) {
        let cause = faults::words(error);
        self.signals.push(Signal::Retrying(cause.clone()));
        // The agent may be waiting for a subagent, whose requests go to the same service.
        let since = self.outage.take().map_or_else(Instant::now, |outage| outage.since);
        let (thread, fault) = (thread.into(), faults::of_outage(error, &self.rate_limits));
        self.outage = Some(Outage { since, thread, fault, cause });
    }

    pub fn check_outage(&mut self, now: Instant) {
        if let Some(outage) = self.outage.take_if(|it| now >= it.since + OUTAGE_TIMEOUT) {
            let waited = baton_core::text::duration(OUTAGE_TIMEOUT);
            let cause = format!("Codex has not reached its model for {waited}: {}", outage.cause);
            self.signals.push(Signal::Failed(outage.fault, cause));
        }
    }

    fn turn_ended(&mut self, thread: &str, turn: Turn) {
        self.threads.entry(thread.into()).or_default().is_in_turn = false;
        self.outage.take_if(|outage| outage.thread == thread);
        self.finish_dropped_calls(thread, true);
        if self.is_root(thread) {
            let is_good = turn.status == "completed";
            self.last_turn = Some((turn.id.clone(), is_good));
            match turn.error {
                _ if is_good => self.send_again_after(&turn.id),
                Some(error) => {
                    let failed = faults::explain(&error, &self.rate_limits);
                    // The conversation keeps its messages for the next try, unless it is replaced.
                    if !matches!(failed, Signal::Failed(Fault::Conversation, _)) {
                        self.model_answered(thread);
                    }
                    self.signals.push(failed);
                }
                None => {
                    let cause = format!("Codex's turn was {}", turn.status);
                    self.signals.push(Signal::Failed(Fault::Transient, cause));
                }
            }
        }
        self.report_if_idle();
    }

    /// Signals the end of the work. It has not ended while a subagent works, however long.
    pub fn report_if_idle(&mut self) {
        let is_busy = self.threads.values().any(|thread| thread.is_in_turn)
            || !self.asks.is_empty()
            || !self.unread.is_empty();
        if !is_busy && matches!(self.last_turn, Some((_, true))) {
            let is_running = self.passed.values().any(|passed| passed.item.is_some());
            let background_wait = if is_running { BACKGROUND_TIMEOUT } else { Duration::ZERO };
            self.signals.push(Signal::Idle { background_wait });
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::codex::headless::state::Plan;

    #[test]
    fn retries_that_last_become_a_fault_unless_the_model_answers() {
        let fault_after = |status: u16, is_answered: bool, time: Duration| {
            let mut connection = HeadlessConnection::open(Plan::without_run("/w".as_ref()));
            let info = json!({ "responseStreamDisconnected": { "httpStatusCode": status } });
            connection.retrying("t", &TurnError { codex_error_info: info, ..TurnError::default() });
            let since = connection.outage.as_ref().unwrap().since;
            if is_answered {
                connection.model_answered("t");
            }
            connection.check_outage(since + time);
            match connection.signals.pop() {
                Some(Signal::Failed(fault, _)) => Some(fault),
                _ => None,
            }
        };
        assert_eq!(fault_after(502, false, OUTAGE_TIMEOUT / 2), None);
        assert_eq!(fault_after(502, true, OUTAGE_TIMEOUT), None);
        assert_eq!(fault_after(502, false, OUTAGE_TIMEOUT), Some(Fault::Overloaded));
        assert_eq!(fault_after(429, false, OUTAGE_TIMEOUT), Some(Fault::Limit { resets_at: None }));
    }
}
