//! The keeper's side of one app server: the handshake, and where each line goes.

use std::time::Instant;

use baton_core::failure::Failure;
use baton_core::run::machine::{AskId, Fault, GateReport, Response, Signal, WhichConversation};
use baton_core::run::notes::MessageBatch;
use serde::Deserialize;
use serde_json::{Value, json};

use super::protocol::{Line, Notification};
use super::state::{Ask, HOOKS, HeadlessConnection, Request};
use crate::codex::hooks::{self, HookEvent};
use crate::codex::versions;
use crate::traits::{Connection, Host, Output};

/// Under this policy Codex asks before each command and patch, with what it is about to do.
const APPROVAL_POLICY: &str = "untrusted";

impl Connection for HeadlessConnection {
    fn read_line(&mut self, line: &[u8], host: &mut dyn Host) {
        let Ok(line) = serde_json::from_slice::<Line>(line) else { return };
        match (line.id, line.method) {
            (Some(id), Some(method)) => self.approval(id, &method, &line.params, host),
            (None, Some(method)) => {
                let tagged = json!({ "method": method, "params": line.params });
                if let Ok(notification) = Notification::deserialize(tagged) {
                    self.notified(notification, host);
                }
            }
            (Some(id), None) => {
                if let Some(request) = id.as_u64().and_then(|id| self.requests.remove(&id)) {
                    let result = line.error.map_or(Ok(line.result), |error| Err(error.message));
                    self.answered(request, result);
                }
            }
            (None, None) => {}
        }
    }

    fn read_hook(&mut self, ask: AskId, input: &str, host: &mut dyn Host) {
        let hook = match hooks::parse(input) {
            Ok(hook) => hook,
            Err(printed) => return self.output.push(Output::Hook(ask, printed)),
        };
        match hook.event {
            HookEvent::SessionStart { source } => {
                let (conversation, how) = (hook.session_id, hooks::opening(&source));
                self.asks.insert(ask, Ask::SessionStart);
                self.signals.push(Signal::Opened { ask, conversation, how });
            }
            HookEvent::PreToolUse(used) => self.propose(ask, hook.session_id, used, host),
            HookEvent::Other => self.output.push(Output::Hook(ask, String::new())),
        }
    }

    fn deliver(&mut self, batch: MessageBatch) {
        let text = [batch.notes, batch.prompt].join("\n\n");
        self.send(text.trim_matches('\n').into(), batch.through);
    }

    fn respond(&mut self, ask: AskId, response: &Response) -> bool {
        match self.asks.remove(&ask) {
            None => return false,
            Some(Ask::SessionStart) => {
                let mut text = self.plan.instructions.clone();
                if let Response::Text(pack) = response {
                    text.extend(["\n\n", pack]);
                }
                self.output.push(Output::Hook(ask, hooks::context("SessionStart", &text)));
            }
            Some(Ask::Call(proposal)) => self.decide(ask, *proposal, response),
            Some(Ask::Inbox { id, tool }) => self.relay(ask, id, &tool, response),
            Some(Ask::Approval { request, accept, decline, thread }) => {
                let refusal = hooks::refusal(response);
                // A declined request tells the model no more than that.
                refusal.iter().for_each(|reason| self.add_note(&thread, reason));
                let result = if refusal.is_some() { decline } else { accept };
                self.write(json!({ "id": request, "result": result }));
            }
        }
        self.report_if_idle();
        true
    }

    fn wants_poll(&self) -> bool {
        self.outage.is_some()
    }

    fn poll(&mut self) {
        self.check_outage(Instant::now());
    }

    fn take_signals(&mut self) -> Vec<Signal> {
        std::mem::take(&mut self.signals)
    }

    fn take_output(&mut self) -> Vec<Output> {
        std::mem::take(&mut self.output)
    }
}

impl HeadlessConnection {
    fn answered(&mut self, request: Request, result: Result<Value, String>) {
        match (request, result) {
            (Request::Initialize, Ok(_)) => {
                self.write(json!({ "method": "initialized" }));
                let params = json!({ "cwds": [self.plan.folder.to_string_lossy()] });
                self.request(Request::ListHooks, "hooks/list", params);
            }
            (Request::ListHooks, Ok(listed)) => match hooks::check_listed(&listed, &HOOKS) {
                Ok(()) => self.open_thread(),
                Err(failure) => self.report(GateReport::Missing(failure)),
            },
            (Request::Initialize | Request::ListHooks, Err(said)) => {
                let failure = Failure::new(format!("Codex could not show Baton's gate: {said}"));
                let hint = format!("run `{}`", versions::install_command());
                self.report(GateReport::Missing(failure.hint(hint)));
            }
            (Request::OpenThread, Ok(opened)) => self.thread_opened(&opened),
            (Request::OpenThread, Err(said)) => {
                let is_resumed = matches!(self.plan.conversation, WhichConversation::Resume(_));
                let cause = format!("Codex could not open its conversation: {said}");
                self.signals.push(if is_resumed && said.contains("no rollout found") {
                    Signal::Unresumable
                } else {
                    Signal::Failed(Fault::Transient, cause)
                });
            }
            (Request::Message(id), result) => self.message_answered(&id, result),
            (Request::Optional, _) => {}
        }
    }

    fn open_thread(&mut self) {
        // The kernel floor is the sandbox. In Codex's own, no command could commit or reach the run.
        let mut params = json!({
            "approvalPolicy": APPROVAL_POLICY,
            "approvalsReviewer": "user",
            "sandbox": "danger-full-access",
            "model": self.plan.model.model,
        });
        let (method, earlier) = match self.plan.conversation {
            WhichConversation::Resume(id) => ("thread/resume", Some(id)),
            WhichConversation::New { fork_of: Some(id), .. } => ("thread/fork", Some(id)),
            // Given a `cwd`, this would add the project to the person's trusted folders.
            WhichConversation::New { fork_of: None, .. } => ("thread/start", None),
        };
        if let Some(id) = earlier {
            params["threadId"] = id.to_string().into();
            params["cwd"] = self.plan.folder.to_string_lossy().into();
            params["excludeTurns"] = true.into();
        }
        self.request(Request::OpenThread, method, params);
    }

    fn thread_opened(&mut self, opened: &Value) {
        self.root = opened["thread"]["id"].as_str().map(str::to_owned);
        let asks = opened["approvalPolicy"] == APPROVAL_POLICY;
        if !asks || opened["approvalsReviewer"] != "user" {
            self.report(GateReport::Weaker(
                "Codex's managed settings keep its approvals from Baton, so a call that another \
                 hook rewrites is judged again only once it has run."
                    .into(),
            ));
        }
        self.report(GateReport::Loaded);
    }
}
