//! The keeper's side of one engine process: what it has asked, and how each ask is answered.

use std::collections::HashMap;
use std::path::PathBuf;

use baton_core::call::{Level, ToolCall};
use baton_core::run::CallId;
use baton_core::run::machine::{AskId, Call, Response, Signal, Stage};
use serde::Deserialize;
use serde_json::{Value, json};

use super::calls;
use super::guard::{Guard, Relay};
use super::stream::Stream;
use super::tokens::Tokens;
use super::watch::Watch;
use crate::engine::{Host, Output};

pub struct Dialogue {
    pub(super) workdir: PathBuf,
    pub(super) stream: Stream,
    pub(super) watch: Option<Watch>,
    pub(super) guard: Guard,
    pub(super) tokens: Tokens,
    /// The next prompt is the one that the engine was started with.
    pub(super) launch_prompt: bool,
    /// Calls that the gate has seen and that have not finished, oldest first.
    pub(super) proposed: Vec<Proposed>,
    pub(super) asks: HashMap<AskId, Ask>,
    pub(super) signals: Vec<Signal>,
    pub(super) output: Vec<Output>,
}

/// The input of a `PreToolUse` or `PermissionRequest` hook.
#[derive(Deserialize)]
pub(super) struct ToolUse {
    pub tool_name: String,
    pub tool_input: Value,
    pub tool_use_id: Option<CallId>,
    pub agent_id: Option<String>,
    pub cwd: Option<PathBuf>,
}

impl ToolUse {
    pub fn id(&self, ask: AskId) -> CallId {
        self.tool_use_id.clone().unwrap_or_else(|| CallId(format!("call-{}", ask.0)))
    }
}

pub(super) struct Proposed {
    pub id: CallId,
    pub call: ToolCall,
    pub subagent: Option<String>,
    pub level: Level,
    /// The gate let exactly this through, and it has not used that yet.
    pub cleared: bool,
    pub relay: Relay,
}

impl Proposed {
    pub fn new(id: CallId, call: ToolCall, subagent: Option<String>, level: Level) -> Self {
        Self { id, call, subagent, level, cleared: false, relay: Relay::Idle }
    }
}

pub(super) enum Ask {
    /// A `PreToolUse` callback on the stream.
    Callback {
        request: String,
        call: CallId,
    },
    /// A `can_use_tool` request on the stream.
    Permission {
        request: String,
        input: Value,
    },
    PreToolUseHook,
    /// The guard, about a call that the gate has not seen in this form.
    FinalCall,
    PermissionHook(CallId),
    /// A hook whose output may add to what the model reads.
    ContextHook {
        event: &'static str,
    },
}

impl Dialogue {
    fn new(workdir: PathBuf, watch: Option<Watch>, launch_prompt: bool) -> Self {
        Self {
            workdir,
            stream: Stream::default(),
            watch,
            guard: Guard::default(),
            tokens: Tokens::default(),
            launch_prompt,
            proposed: Vec::new(),
            asks: HashMap::new(),
            signals: Vec::new(),
            output: Vec::new(),
        }
    }

    pub fn headless(workdir: PathBuf) -> Self {
        let mut dialogue = Self::new(workdir, None, false);
        dialogue.greet();
        dialogue
    }

    /// `statuses` is [`super::Claude::status_folder`], or what stands in for it.
    pub fn in_terminal(workdir: PathBuf, statuses: PathBuf, launch_prompt: bool) -> Self {
        Self::new(workdir, Some(Watch::new(statuses)), launch_prompt)
    }

    pub fn take_signals(&mut self) -> Vec<Signal> {
        std::mem::take(&mut self.signals)
    }

    pub fn take_output(&mut self) -> Vec<Output> {
        std::mem::take(&mut self.output)
    }

    pub(super) fn translate(&self, used: &ToolUse) -> ToolCall {
        let cwd = used.cwd.as_deref().unwrap_or(&self.workdir);
        calls::translate(&used.tool_name, &used.tool_input, cwd)
    }

    /// Brings a call that is about to be made to the gate.
    pub(super) fn propose(&mut self, ask: AskId, id: CallId, used: ToolUse, host: &dyn Host) {
        let call = self.translate(&used);
        let (mut ruling, subagent) = (host.judge(&call), used.agent_id);
        if !ruling.floor {
            ruling = self.guard.objection(self.watch.is_none()).unwrap_or(ruling);
        }
        self.watch.iter_mut().for_each(Watch::expect_dialog);
        self.proposed.retain(|earlier| earlier.id != id);
        self.proposed.push(Proposed::new(id.clone(), call.clone(), subagent.clone(), ruling.level));
        let call = Call { ask, id, call, subagent, ruling, stage: Stage::Proposed };
        self.signals.push(Signal::Call(Box::new(call)));
    }

    pub(super) fn finished(&mut self, call: CallId, ok: bool) {
        self.proposed.retain(|proposed| proposed.id != call);
        self.signals.push(Signal::Finished { call, ok });
    }

    pub(super) fn used(&mut self, tokens: u64, cost_usd: f64) {
        if tokens > 0 || cost_usd > 0.0 {
            self.signals.push(Signal::Used { tokens, cost_usd });
        }
    }

    /// Returns false if the ask is not this engine's.
    pub fn respond(&mut self, ask: AskId, response: &Response) -> bool {
        let Some(asked) = self.asks.remove(&ask) else { return false };
        if let Ask::PermissionHook(call) = &asked {
            self.relay(call, response);
        }
        let printed = match (asked, response) {
            (Ask::Callback { request, call }, Response::Allow) => {
                self.proposed.iter_mut().filter(|p| p.id == call).for_each(|p| p.cleared = true);
                self.answer_request(&request, json!({}));
                return true;
            }
            (Ask::Callback { request, .. }, other) => {
                self.answer_request(&request, decision("deny", refusal(other)));
                return true;
            }
            (Ask::Permission { request, input }, response) => {
                let behavior = match response {
                    Response::Text(answer) => {
                        json!({ "behavior": "allow", "updatedInput": calls::answered(input, answer) })
                    }
                    other => behavior(other),
                };
                self.answer_request(&request, behavior);
                return true;
            }
            (Ask::FinalCall, Response::Abstain | Response::Allow) => Some(json!({})),
            (_, Response::Abstain) => None,
            (Ask::PreToolUseHook, Response::Allow) => {
                Some(decision("allow", "Baton's policy allows it"))
            }
            (Ask::PreToolUseHook | Ask::FinalCall, Response::Prompt(reason)) => {
                Some(decision("ask", reason))
            }
            (Ask::PreToolUseHook | Ask::FinalCall, other) => Some(decision("deny", refusal(other))),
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

fn specific(event: &str, mut fields: Value) -> Value {
    fields["hookEventName"] = event.into();
    json!({ "hookSpecificOutput": fields })
}

pub(super) fn decision(decision: &str, reason: &str) -> Value {
    specific(
        "PreToolUse",
        json!({ "permissionDecision": decision, "permissionDecisionReason": reason }),
    )
}

pub(super) fn behavior(response: &Response) -> Value {
    match response {
        Response::Allow => json!({ "behavior": "allow" }),
        other => json!({ "behavior": "deny", "message": refusal(other) }),
    }
}

/// Where only yes and no exist, all that is not a yes is a no.
fn refusal(response: &Response) -> &str {
    match response {
        Response::Refuse(text) | Response::Prompt(text) | Response::Text(text) => text,
        Response::Allow | Response::Abstain => "Baton did not allow this call.",
    }
}
