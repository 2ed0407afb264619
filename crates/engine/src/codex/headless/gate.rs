//! The hook, which brings every call to the gate and holds it until the person has answered.

use baton_core::call::{Action, Level};
use baton_core::ids::ConversationId;
use baton_core::run::machine::{AskId, Call, GateReport, Response, Signal, Stage};
use baton_core::run::wire::RunTool;
use baton_core::run::{CallId, CallOutcome};
use serde_json::json;

use super::protocol::HookRun;
use super::state::{Ask, HeadlessConnection, Passed, Proposal, Request};
use crate::codex::calls;
use crate::codex::hooks::{self, ToolUse};
use crate::traits::{Host, Output};

/// How the id of a call starts that a script makes.
const NESTED: &str = "exec-";

impl HeadlessConnection {
    pub fn propose(&mut self, ask: AskId, root: ConversationId, used: ToolUse, host: &dyn Host) {
        let item = used.parent_tool_use_id.as_ref().unwrap_or(&used.tool_use_id).clone();
        let thread = used.agent_id.clone().unwrap_or_else(|| root.to_string());
        self.hooked.insert(used.tool_use_id.clone());
        self.model_answered(&thread);
        let (call, ruling) = match calls::judge(&used, host) {
            Ok(judged) => judged,
            Err(reason) => {
                self.finish(&item, CallOutcome::Refused);
                return self.output.push(Output::Hook(ask, hooks::deny(&reason)));
            }
        };
        let is_held = ruling.level == Level::AskFirst;
        if is_held {
            // Or the model would soon hear that its script is still running, and go on.
            let params = json!({ "threadId": thread });
            self.request(Request::Optional, "thread/increment_elicitation", params);
        }
        let (id, subagent, stage) = (used.tool_use_id, used.agent_id, Stage::Proposed);
        let for_inbox = calls::for_inbox(&call.tool, &used.tool_input);
        let proposal =
            Proposal { id: id.clone(), item, thread, call: call.clone(), for_inbox, is_held };
        self.asks.insert(ask, Ask::Call(Box::new(proposal)));
        self.signals.push(Signal::Call(Box::new(Call { ask, id, call, subagent, ruling, stage })));
    }

    pub fn decide(&mut self, ask: AskId, proposal: Proposal, response: &Response) {
        let Proposal { id, item, thread, call, for_inbox, is_held } = proposal;
        let refusal = hooks::refusal(response);
        if is_held {
            // A script that has been waiting reports its end only if the model asks.
            if let Some(reason) = refusal.filter(|_| item.0.starts_with(NESTED)) {
                self.add_note(&thread, &format!("On the call that was waiting: {reason}"));
            }
            let params = json!({ "threadId": thread });
            self.request(Request::Optional, "thread/decrement_elicitation", params);
        }
        if let Some(reason) = refusal {
            self.finish(&item, CallOutcome::Refused);
            self.signals.push(Signal::Finished { call: id, outcome: CallOutcome::Refused });
            return self.output.push(Output::Hook(ask, hooks::deny(reason)));
        }
        if let Some(tool) = for_inbox {
            self.asks.insert(ask, Ask::Inbox { id, tool: tool.clone() });
            return self.signals.push(Signal::Tool { ask, tool });
        }
        self.output.push(Output::Hook(ask, String::new()));
        let has_item = matches!(call.action, Action::Shell { .. } | Action::Patch { .. })
            || call.tool.0.starts_with("mcp:");
        if !has_item {
            return self
                .signals
                .push(Signal::Finished { call: id, outcome: CallOutcome::Succeeded });
        }
        let mut ids = self.passed.remove(&item).map(|command| command.ids).unwrap_or_default();
        ids.push(id);
        let passed = Passed {
            thread,
            ids,
            call,
            is_approved_by_person: is_held,
            item: None,
            is_checked: false,
            responses: 0,
        };
        self.passed.insert(item, passed);
    }

    /// Gives the model the inbox's answer. Codex's own tool would not wait for one, so the answer
    /// takes the call's place.
    pub fn relay(&mut self, ask: AskId, id: CallId, tool: &RunTool, response: &Response) {
        let answers = match response {
            Response::Text(answer) => std::slice::from_ref(answer),
            Response::Answers(answers) => answers,
            _ => &[],
        };
        let printed = match tool {
            _ if answers.is_empty() => hooks::refusal(response).map(hooks::deny),
            RunTool::AskQuestions(questions) => {
                let mut text = "Baton asked the person for you, and they answered.".to_owned();
                for (question, answer) in questions.iter().zip(answers) {
                    text.extend(["\nQuestion: ", &question.text, "\nAnswer: ", answer]);
                }
                Some(hooks::deny(&text))
            }
            _ => None,
        };
        let outcome =
            if answers.is_empty() { CallOutcome::Refused } else { CallOutcome::Succeeded };
        self.signals.push(Signal::Finished { call: id, outcome });
        self.output.push(Output::Hook(ask, printed.unwrap_or_default()));
    }

    /// Notices a hook of Baton's that ended without having asked.
    pub fn hook_ended(&mut self, run: &HookRun) {
        let call = run.id.split_once("config.toml:").map(|(_, call)| CallId(call.into()));
        let is_gate = run.source == "sessionFlags" && run.event_name == "preToolUse";
        if is_gate && call.is_some_and(|call| !self.hooked.contains(&call)) {
            self.report(GateReport::Unanswered("Baton's hook gave no ruling on a call".into()));
        }
    }

    pub fn finish(&mut self, item: &CallId, outcome: CallOutcome) {
        let ids = self.passed.remove(item).into_iter().flat_map(|passed| passed.ids);
        self.signals.extend(ids.map(|call| Signal::Finished { call, outcome }));
    }

    /// Ends the calls that Codex dropped without a word, as it does a patch that does not apply.
    /// A script's call may still be on its way after one response, but not after two or a turn.
    pub fn finish_dropped_calls(&mut self, thread: &str, has_turn_ended: bool) {
        let mut dropped = Vec::new();
        for (item, passed) in &mut self.passed {
            if passed.thread == thread && passed.item.is_none() {
                passed.responses += 1;
                dropped.extend((has_turn_ended || passed.responses > 1).then(|| item.clone()));
            }
        }
        dropped.iter().for_each(|item| self.finish(item, CallOutcome::Failed));
    }
}
