//! The keeper's side of one Claude Code process, and how each of its asks is answered.

use std::path::PathBuf;
use std::time::Instant;

use baton_core::run::machine::{AskId, Response, Signal};
use baton_core::run::notes::MessageBatch;
use serde_json::json;

use super::monitor::Monitor;
use super::questions;
use super::replies::{behavior, decision, refusal, specific};
use super::state::{Ask, ClaudeConnection};
use crate::traits::{Connection, Host, Output};

impl ClaudeConnection {
    pub fn headless(workdir: PathBuf) -> Self {
        let mut connection = Self::new(workdir, None, false);
        connection.initialize();
        connection
    }
}

impl Connection for ClaudeConnection {
    fn read_line(&mut self, line: &[u8], host: &mut dyn Host) {
        self.on_line(line, host);
    }

    fn read_hook(&mut self, ask: AskId, input: &str, host: &mut dyn Host) {
        self.on_hook(ask, input, host);
    }

    fn read_status_line(&mut self, input: &str) {
        self.on_status_line(input);
    }

    fn deliver(&mut self, batch: MessageBatch) {
        self.send_batch(batch);
    }

    fn key_pressed(&mut self) {
        self.monitor.iter_mut().for_each(|monitor| monitor.last_activity = Instant::now());
    }

    fn wants_poll(&self) -> bool {
        self.monitor.as_ref().is_some_and(Monitor::is_active)
    }

    fn poll(&mut self) {
        self.read_files();
    }

    fn take_signals(&mut self) -> Vec<Signal> {
        std::mem::take(&mut self.signals)
    }

    fn take_output(&mut self) -> Vec<Output> {
        std::mem::take(&mut self.output)
    }

    fn respond(&mut self, ask: AskId, response: &Response) -> bool {
        let Some(asked) = self.asks.remove(&ask) else { return false };
        if let Ask::PermissionHook(call) = &asked {
            self.relay(call, response);
        }
        let printed = match (asked, response) {
            (Ask::Callback { request, call }, Response::Allow) => {
                self.clear(&call);
                let is_skill =
                    self.proposed.iter().any(|it| it.id == call && it.call.tool.0 == "skill");
                self.prepare_for_inline_commands(is_skill);
                self.answer_request(&request, json!({}));
                return true;
            }
            (Ask::Callback { request, .. }, other) => {
                self.answer_request(&request, decision("deny", refusal(other)));
                return true;
            }
            (Ask::ContextCallback { request, event }, response) => {
                let answer = match response {
                    Response::Text(text) => specific(event, json!({ "additionalContext": text })),
                    _ => json!({}),
                };
                self.answer_request(&request, answer);
                return true;
            }
            (Ask::Permission { request, input }, response) => {
                let behavior = match response {
                    Response::Text(answer) => {
                        questions::answered(input, std::slice::from_ref(answer))
                    }
                    Response::Answers(answers) => questions::answered(input, answers),
                    other => behavior(other),
                };
                self.answer_request(&request, behavior);
                return true;
            }
            (Ask::InlineCommand(call), response) => {
                self.answer_inline_command(call, response);
                return true;
            }
            (Ask::FinalCall(call), Response::Abstain | Response::Allow) => {
                self.clear(&call);
                Some(json!({}))
            }
            (_, Response::Abstain) => None,
            (Ask::PreToolUseHook, Response::Allow) => {
                Some(decision("allow", "Baton's policy allows it"))
            }
            (Ask::PreToolUseHook | Ask::FinalCall(_), Response::Prompt(reason)) => {
                Some(decision("ask", reason))
            }
            (Ask::PreToolUseHook | Ask::FinalCall(_), other) => {
                Some(decision("deny", refusal(other)))
            }
            (Ask::PermissionHook(_), response) => {
                Some(specific("PermissionRequest", json!({ "decision": behavior(response) })))
            }
            (Ask::ContextHook { event }, Response::Text(text)) => {
                Some(specific(event, json!({ "additionalContext": text })))
            }
            (Ask::ContextHook { .. }, _) => None,
        };
        self.output
            .push(Output::Hook(ask, printed.map(|json| json.to_string()).unwrap_or_default()));
        true
    }
}
