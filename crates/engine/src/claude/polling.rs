//! Turning the transcript and the status of an engine in a terminal into signals.

use std::time::{Duration, Instant};

use baton_core::run::machine::Signal;

use super::monitor::{Activity, Attachment, Monitor, Row, Status};
use super::state::ClaudeConnection;

impl ClaudeConnection {
    pub fn read_files(&mut self) {
        let Some(mut monitor) = self.monitor.take() else { return };
        for (nth, transcript) in monitor.transcripts().into_iter().enumerate() {
            for row in monitor.new_rows(transcript) {
                self.row(&mut monitor, row, nth > 0);
            }
        }
        if let Some(status) = monitor.read_status() {
            self.status(&mut monitor, status);
        }
        self.monitor = Some(monitor);
    }

    fn row(&mut self, monitor: &mut Monitor, row: Row, subagent: bool) {
        match row {
            Row::Assistant { message } => self.assistant(&message, subagent),
            Row::Attachment { attachment: Attachment::HookPermissionDecision { call } } => {
                monitor.by_hook.insert(call);
            }
            Row::User { message } => {
                for (call, ok) in message.results() {
                    let by_inbox = monitor.by_hook.remove(&call);
                    if monitor.dialogs.remove(&call) {
                        self.signals.push(Signal::Decided { call: call.clone(), by_inbox });
                    }
                    self.finished(call, ok);
                }
            }
        }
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
                Activity::Idle => {
                    self.signals.push(Signal::Idle { background_wait: Duration::ZERO })
                }
            }
        }
    }
}
