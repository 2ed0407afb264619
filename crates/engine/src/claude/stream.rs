//! A headless engine's `stream-json`, read and written.

use std::time::Duration;

use baton_core::call::Level;
use baton_core::failure::Failure;
use baton_core::run::CallId;
use baton_core::run::machine::{Call, Fault, GateReport, Opening, Response, Signal, Stage};
use baton_core::run::notes::MessageBatch;
use serde_json::{Value, json};
use uuid::Uuid;

use super::calls::{self, ToolUse};
use super::command::HOLD_TIMEOUT_SECONDS;
use super::hooks::opening;
use super::lines::{
    Callback, ContextEvent, Line, Partial, Permission, Request, System, TurnResult,
};
use super::questions;
use super::replies::behavior;
use super::state::{Ask, Briefing, ClaudeConnection};
use super::{faults, inline_commands, managed};
use crate::traits::BACKGROUND_TIMEOUT;
use crate::traits::{Host, Output};

/// How long the engine may take to wake the agent once the last background task has ended.
const WAKE_TIMEOUT: Duration = Duration::from_secs(5);

const INITIALIZE: &str = "initialize";
const GET_SETTINGS: &str = "get_settings";

impl ClaudeConnection {
    pub(super) fn initialize(&mut self) {
        let gate = json!([{ "hookCallbackIds": ["gate"], "timeout": HOLD_TIMEOUT_SECONDS }]);
        let hooks = json!({ "PreToolUse": gate, "SessionStart": gate, "UserPromptSubmit": gate });
        let message = |request: Value| json!({ "type": "control_request", "request_id": request["subtype"], "request": request });
        self.write(message(json!({ "subtype": INITIALIZE, "hooks": hooks })));
        self.ask_about_every_call(true);
        self.write(message(json!({ "subtype": GET_SETTINGS })));
    }

    pub fn send_batch(&mut self, batch: MessageBatch) {
        let id = Uuid::new_v4();
        self.stream.written.insert(id, batch.through);
        self.stream.maybe_command =
            (batch.notes.is_empty() && batch.prompt.starts_with('/')).then(|| batch.clone());
        let text = [batch.notes.as_str(), batch.prompt.as_str()].join("\n\n");
        self.write(json!({
            "type": "user",
            "uuid": id,
            "message": { "role": "user", "content": text.trim_matches('\n') },
            // Keeps the engine from taking `@path` in a diff for a file to attach.
            "client_composed": !batch.notes.is_empty(),
        }));
    }

    fn write(&mut self, message: Value) {
        self.output.push(Output::Line(message.to_string()));
    }

    pub(super) fn answer_request(&mut self, request: &str, response: Value) {
        let response = json!({ "subtype": "success", "request_id": request, "response": response });
        self.write(json!({ "type": "control_response", "response": response }));
    }

    pub fn on_line(&mut self, line: &[u8], host: &mut dyn Host) {
        match Line::parse(line) {
            Line::ControlRequest { request_id, request } => match request {
                Request::HookCallback { input: Callback::Call(used) } => {
                    self.callback(request_id, used, host)
                }
                Request::HookCallback { input: Callback::Context(event) } => {
                    self.context_callback(request_id, event, host)
                }
                Request::CanUseTool(permission) => self.permission(request_id, permission, host),
                Request::Other | Request::Unreadable => {
                    if matches!(request, Request::Unreadable) {
                        let cause = "Baton's gate could not read what Claude Code asked it; \
                                     update Baton, or go back to an earlier Claude Code";
                        self.report(GateReport::Unanswered(cause.into()));
                    }
                    let error = "Baton does not know this request";
                    let response =
                        json!({ "subtype": "error", "request_id": request_id, "error": error });
                    self.write(json!({ "type": "control_response", "response": response }));
                }
            },
            Line::ControlCancelRequest { request_id } => self.cancelled(&request_id),
            Line::ControlResponse { response } => self.check_gate(&response),
            Line::CommandLifecycle { command_uuid, state } if state == "started" => {
                let through = self.stream.written.remove(&command_uuid);
                self.stream.in_flight = self.stream.in_flight.max(through);
            }
            Line::StreamEvent { event: Partial::MessageStart { message }, .. } => {
                self.count(&message)
            }
            Line::StreamEvent {
                event: Partial::MessageDelta { usage },
                api_message_id: Some(id),
            } => {
                let added = self.tokens.message(&id, usage);
                self.used(added, 0.0);
            }
            Line::Assistant {
                message, parent_tool_use_id, is_api_error_message: false, ..
            } => {
                if parent_tool_use_id.is_none() {
                    self.mark_read();
                }
                self.assistant(&message, parent_tool_use_id.is_some());
            }
            Line::Assistant { error, .. } => self.stream.error_hints.kind = error,
            Line::RateLimitEvent { rate_limit_info } => {
                self.stream.error_hints.resets_at = rate_limit_info.lifted_at()
            }
            Line::User { message } => {
                self.check_results(&message, |_| true);
                message
                    .results()
                    .for_each(|(id, ok)| self.finished(id.clone(), message.outcome(&id, ok)));
            }
            Line::System(system) => self.system(system),
            Line::Result(result) => self.result(&result),
            Line::CommandLifecycle { .. } | Line::StreamEvent { .. } | Line::Other => {}
        }
    }

    fn check_gate(&mut self, reply: &Value) {
        let response = &reply["response"];
        let settings = &response["effective"];
        let asks = settings["permissions"]["ask"].as_array();
        let cause = match reply["request_id"].as_str() {
            Some(INITIALIZE) if response["hooks_applied"] == true => {
                return self.stream.has_callbacks = true;
            }
            Some(inline_commands::CATCH_ALL) if reply["subtype"] == "success" => return,
            // It takes the callbacks all the same, and never makes one.
            Some(GET_SETTINGS) if managed::is_on(&settings["env"]["CLAUDE_CODE_SIMPLE"]) => {
                "managed settings set CLAUDE_CODE_SIMPLE, with which Claude Code runs no hook"
            }
            Some(GET_SETTINGS)
                if self.stream.has_callbacks
                    && asks.is_some_and(|rules| rules.contains(&"*".into())) =>
            {
                self.stream.asks_about_every_call =
                    settings["allowManagedPermissionRulesOnly"] != true;
                return self.report(GateReport::Loaded);
            }
            _ => "Claude Code did not take Baton's hooks and permission rules",
        };
        let failure = Failure::new(format!("{cause}, so the agent was given no work"));
        let hint = "ask your administrator to allow hooks and permission rules";
        self.report(GateReport::Missing(failure.hint(hint)));
    }

    /// Brings the Pack where the `SessionStart` hook has not.
    fn context_callback(&mut self, request: String, event: ContextEvent, host: &mut dyn Host) {
        if matches!(event, ContextEvent::UserPromptSubmit { .. }) {
            self.prepare_for_inline_commands(self.stream.maybe_command.is_some());
        }
        let (event, conversation, how) = match (event, self.briefing) {
            (ContextEvent::UserPromptSubmit { session_id }, None) => {
                ("UserPromptSubmit", session_id, Opening::Resumed)
            }
            (ContextEvent::SessionStart { session_id, source }, Some(Briefing::Callback)) => {
                ("SessionStart", session_id, opening(&source))
            }
            // `/compact` as the first message is no prompt, so nothing has briefed this engine yet.
            (ContextEvent::SessionStart { session_id, source }, None)
                if opening(&source) == Opening::Compacted =>
            {
                ("SessionStart", session_id, Opening::Compacted)
            }
            _ => return self.answer_request(&request, json!({})),
        };
        let ask = host.new_ask();
        self.briefing = Some(Briefing::Callback);
        self.asks.insert(ask, Ask::ContextCallback { request, event });
        self.signals.push(Signal::Opened { ask, conversation, how });
    }

    fn callback(&mut self, request: String, used: ToolUse, host: &mut dyn Host) {
        let ask = host.new_ask();
        let id = used.tool_use_id.clone().unwrap_or_else(|| CallId(request.clone()));
        self.report_weaknesses();
        self.asks.insert(ask, Ask::Callback { request, call: id.clone() });
        self.propose(ask, id, used, host);
    }

    /// Takes a call as it will run, and judges it again unless the gate allowed exactly that.
    fn permission(&mut self, request: String, permission: Permission, host: &mut dyn Host) {
        let id = permission.tool_use_id.clone().unwrap_or_else(|| CallId(request.clone()));
        let earlier = self.proposed.iter_mut().find(|proposed| proposed.id == id);
        let cwd = earlier.as_ref().map_or(&self.workdir, |earlier| &earlier.call.cwd);
        let call = calls::translate(&permission.tool_name, &permission.input, cwd);
        let asked = permission.asked_by_settings();
        let cleared = earlier.is_some_and(|earlier| {
            let approved = earlier.level == Level::AskFirst;
            std::mem::take(&mut earlier.cleared)
                && earlier.call == call
                && (approved || asked.is_none())
        });
        let is_question = permission.tool_name == calls::QUESTION_TOOL;
        if cleared && !is_question {
            return self.answer_request(&request, behavior(&Response::Allow));
        }
        let ask = host.new_ask();
        self.signals.push(if is_question {
            Signal::Tool { ask, tool: questions::as_tool(&permission.input) }
        } else {
            let ruling = asked.map_or_else(
                || host.judge(&call),
                |why| host.judge_asked(&call, calls::ASK_RULE, &why),
            );
            let (subagent, stage) = (permission.agent_id, Stage::Final { dialog: false });
            Signal::Call(Box::new(Call { ask, id, call, subagent, ruling, stage }))
        });
        self.asks.insert(ask, Ask::Permission { request, input: permission.input });
    }

    fn cancelled(&mut self, cancelled: &str) {
        let is_it = |_: &_, asked: &mut Ask| matches!(asked, Ask::Callback { request, .. } | Ask::Permission { request, .. } if request == cancelled);
        self.signals.extend(self.asks.extract_if(is_it).map(|(ask, _)| Signal::AskDropped(ask)));
    }

    fn mark_read(&mut self) {
        self.signals.extend(self.stream.in_flight.take().map(|through| Signal::Read { through }));
    }

    fn system(&mut self, system: System) {
        match system {
            System::SessionStateChanged { state } => {
                self.stream.idle = state == "idle";
                if self.stream.idle {
                    self.report_idle(Duration::ZERO)
                } else {
                    self.signals.push(Signal::Working)
                }
            }
            System::BackgroundTasksChanged { tasks } => {
                self.stream.background_tasks = tasks.iter().filter(|task| !task.ambient).count();
                self.report_idle(WAKE_TIMEOUT);
            }
            // The first retry may follow a refreshed login. The other nine would only take minutes.
            System::ApiRetry { attempt: 2.., error, .. } if error == "authentication_failed" => {
                self.signals.push(faults::not_logged_in("its credentials were refused"));
            }
            System::ApiRetry { attempt, error, error_status } => {
                let status =
                    error_status.map(|status| format!("HTTP {status}, ")).unwrap_or_default();
                self.signals.push(Signal::Retrying(format!("{error} ({status}attempt {attempt})")));
            }
            System::Other => {}
        }
    }

    /// Signals the end of a good turn. The engine is not idle while a subagent works, however long.
    fn report_idle(&mut self, otherwise: Duration) {
        if self.stream.idle && self.stream.ended_well {
            let background_wait =
                if self.stream.background_tasks > 0 { BACKGROUND_TIMEOUT } else { otherwise };
            self.signals.push(Signal::Idle { background_wait });
        }
    }

    fn result(&mut self, result: &TurnResult) {
        let totals = result.model_usage_since_last_result.values();
        let added = self.tokens.result(totals.clone());
        self.used(added, totals.map(|total| total.cost_usd).sum());
        self.signals.extend(result.total_cost_usd.map(|total_usd| Signal::Billed { total_usd }));
        let how = result.terminal_reason.as_deref();
        // `subtype` says "success" after an API error too.
        self.stream.ended_well = !result.is_error && how.is_none_or(|how| how == "completed");
        let error_hints = std::mem::take(&mut self.stream.error_hints);
        let unanswered = result.model_usage_since_last_result.is_empty();
        self.finish_inline_commands(!unanswered);
        if let Some(batch) =
            self.stream.maybe_command.take().filter(|_| self.stream.ended_well && unanswered)
        {
            self.stream.ended_well = false;
            if let Some(failed) = inline_commands::failure(&batch.prompt, result.result.as_deref())
            {
                return self.signals.push(failed);
            }
            // `/login fails with a 500` is a prompt, so it goes again as plain text.
            self.send_batch(MessageBatch { notes: batch.prompt, prompt: String::new(), ..batch });
        } else if self.stream.ended_well {
            self.mark_read();
        } else {
            let failure = faults::explain(result, &error_hints);
            // The conversation has the messages now, and sends them again with the next try.
            if let Some(Signal::Failed(Fault::Limit { .. } | Fault::Transient, _)) = failure
                && how == Some("api_error")
            {
                self.mark_read();
            }
            self.signals.extend(failure);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_waits_for_background_tasks_unless_they_are_ambient() {
        for (ambient, expected) in [(false, BACKGROUND_TIMEOUT), (true, WAKE_TIMEOUT)] {
            let mut connection = ClaudeConnection::new("/".into(), None, false);
            (connection.stream.idle, connection.stream.ended_well) = (true, true);
            let tasks = json!([{ "task_id": "1", "ambient": ambient }]);
            let line = json!({ "subtype": "background_tasks_changed", "tasks": tasks });

            connection.system(serde_json::from_value(line).unwrap());

            let [Signal::Idle { background_wait }] = connection.signals[..] else { panic!() };
            assert_eq!(background_wait, expected);
        }
    }
}
