//! Giving the agent messages, so that each counts as read only once its model has answered.

use baton_core::run::machine::{Fault, Signal};
use serde_json::{Value, json};
use uuid::Uuid;

use super::state::{HeadlessConnection, Progress, Request, Sent};

/// How often one message is sent before the engine counts as broken.
const TRIES: u32 = 3;
/// Starts a turn for a message that joined the conversation as the last one ended.
const READ_ABOVE: &str = "[Baton] Read the message above, and act on it.";

impl HeadlessConnection {
    pub fn send(&mut self, text: String, through: u64) {
        let sent = Sent { id: String::new(), text, through, progress: Progress::Written, tries: 0 };
        self.unread.push(sent);
        self.write_message(self.unread.len() - 1);
    }

    /// In the middle of a turn, `turn/start` steers that turn.
    fn write_message(&mut self, index: usize) {
        let (sent, id) = (&mut self.unread[index], Uuid::new_v4().to_string());
        if sent.tries == TRIES {
            let cause = "Codex did not give a message to its model".into();
            return self.signals.push(Signal::Failed(Fault::Transient, cause));
        }
        let text = if sent.progress == Progress::Received { READ_ABOVE } else { &sent.text };
        let params = json!({
            "threadId": self.root,
            "input": [{ "type": "text", "text": text }],
            "clientUserMessageId": id,
            "effort": self.plan.model.effort,
        });
        (sent.id, sent.progress, sent.tries) = (id.clone(), Progress::Written, sent.tries + 1);
        self.request(Request::Message(id), "turn/start", params);
    }

    pub fn message_answered(&mut self, id: &str, result: Result<Value, String>) {
        let is_in_turn = self.threads.iter().any(|(id, it)| self.is_root(id) && it.is_in_turn);
        let is_it = |sent: &&mut Sent| sent.id == id && sent.progress == Progress::Written;
        let Some(sent) = self.unread.iter_mut().find(is_it) else { return };
        match result {
            Ok(result) => {
                let turn = result["turn"]["id"].as_str().unwrap_or_default();
                sent.progress = Progress::Queued(turn.into());
                if self.last_turn.as_ref().is_some_and(|(last, is_good)| last == turn && *is_good) {
                    self.send_again_after(turn);
                }
            }
            Err(_) if is_in_turn => sent.progress = Progress::Refused,
            Err(said) => {
                let cause = format!("Codex did not take a message: {said}");
                self.signals.push(Signal::Failed(Fault::Transient, cause));
            }
        }
    }

    pub fn message_received(&mut self, id: &str) {
        let sent = self.unread.iter_mut().filter(|sent| sent.id == id);
        sent.for_each(|sent| sent.progress = Progress::Received);
    }

    /// The model of `thread` has answered a request with all that the conversation had received.
    pub fn model_answered(&mut self, thread: &str) {
        self.outage = None;
        if !self.is_root(thread) {
            return;
        }
        let read = self.unread.iter().take_while(|it| it.progress == Progress::Received).count();
        let through = self.unread.drain(..read).map(|sent| sent.through).max();
        self.signals.extend(through.map(|through| Signal::Read { through }));
    }

    /// Sends again what `turn` has ended without.
    pub fn send_again_after(&mut self, turn: &str) {
        for index in 0..self.unread.len() {
            match &self.unread[index].progress {
                Progress::Written => {}
                Progress::Queued(other) if other != turn => {}
                _ => self.write_message(index),
            }
        }
    }
}
