//! Turning the transcript and the status of an engine in a terminal into signals.

use std::time::Instant;

use baton_core::call::Level;
use baton_core::run::machine::{GateReport, Signal};
use baton_core::run::{CallId, CallOutcome};
use jiff::Timestamp;

use super::guard::{Reach, Relay};
use super::monitor::{Activity, Attachment, Monitor, Row, Status};
use super::prompts;
use super::state::ClaudeConnection;

impl ClaudeConnection {
    pub fn read_files(&mut self) {
        let Some(mut monitor) = self.monitor.take() else { return };
        for (nth, transcript) in monitor.transcripts().into_iter().enumerate() {
            for row in monitor.new_rows(transcript) {
                self.row(&mut monitor, row, nth > 0);
            }
        }
        match monitor.read_status() {
            Some(status) if !monitor.awaits_hook() => self.status(&mut monitor, status),
            // No status is posted while a dialog, such as the one on trust, keeps hooks waiting.
            Some(status) if status.status_updated_at >= monitor.began.as_millisecond() => {
                self.report(GateReport::Expected);
            }
            _ => {}
        }
        self.monitor = Some(monitor);
    }

    fn row(&mut self, monitor: &mut Monitor, row: Row, subagent: bool) {
        // A fork's transcript starts with copies of older rows.
        if let Row::Assistant { message, timestamp } = &row
            && timestamp.is_some_and(|made| made > monitor.began)
        {
            monitor.calls.extend(message.calls().cloned());
        }
        match row {
            _ if monitor.awaits_hook() => {
                if !monitor.calls.is_empty() {
                    self.report_missing("Claude Code began to work without Baton's hooks");
                }
            }
            Row::Assistant { message, .. } => self.assistant(&message, subagent),
            Row::Attachment { attachment: Attachment::HookPermissionDecision { call } } => {
                let is_unanswered = self.proposed.iter().any(|it| {
                    it.id == call && it.level == Level::AskFirst && matches!(it.relay, Relay::Idle)
                });
                if is_unanswered && self.guard < Reach::CallsAndDialogs {
                    self.other_hooks.answered_dialog = true;
                    self.report_weaknesses();
                }
                monitor.by_hook.insert(call);
            }
            Row::System { content, timestamp } => self.command(monitor, &content, timestamp),
            Row::User { message, timestamp, never_ran } => {
                if let Some(text) = message.plain_text().filter(|_| !subagent) {
                    self.command(monitor, text, timestamp);
                }
                self.check_results(&message, |call| monitor.calls.contains(call));
                for (call, ok) in message.results() {
                    monitor.calls.remove(&call);
                    let mut by_inbox = monitor.by_hook.remove(&call);
                    if by_inbox && ok && self.was_refused_in_dialog(&call) {
                        (by_inbox, self.other_hooks.answered_dialog) = (false, true);
                        self.report_weaknesses();
                    }
                    if monitor.dialogs.remove(&call) {
                        self.signals.push(Signal::Decided { call: call.clone(), by_inbox });
                    }
                    let outcome =
                        if never_ran { CallOutcome::Refused } else { message.outcome(&call, ok) };
                    self.finished(call, outcome);
                }
            }
        }
    }

    fn command(&mut self, monitor: &mut Monitor, row: &str, time: Option<Timestamp>) {
        if let Some(time) = time.filter(|time| *time > monitor.last_command_at)
            && let Some(command) = prompts::typed_command(row)
        {
            monitor.last_command_at = time;
            self.signals.push(Signal::Command(command));
        }
    }

    fn was_refused_in_dialog(&self, call: &CallId) -> bool {
        self.proposed.iter().filter(|it| it.id == *call).any(|it| {
            matches!(&it.relay, Relay::Answered(answer) if answer["decision"]["behavior"] == "deny")
        })
    }

    fn status(&mut self, monitor: &mut Monitor, status: Status) {
        // A dialog may come and go between two looks, so it is the time of the change that tells.
        let moved_on = status.status_updated_at > monitor.proposed_at.as_millisecond();
        if monitor.dialog_open && moved_on && status.status != Activity::Waiting {
            monitor.dialog_open = false;
            self.signals.push(Signal::DialogsClosed);
        }
        // The first status seen may be from before the prompt that the engine was started with.
        let before = monitor.status.replace(status);
        if before.is_some_and(|before| before != status) {
            monitor.last_activity = Instant::now();
            match status.status {
                Activity::Busy => self.signals.push(Signal::Working),
                Activity::Waiting if monitor.dialog_open => {}
                Activity::Waiting => self.signals.push(Signal::Asking),
                Activity::Idle => self.signals.push(monitor.idle()),
            }
        }
    }
}
