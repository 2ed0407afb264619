//! Answering the guard plugin.

use baton_core::call::Level;
use baton_core::run::CallId;
use baton_core::run::machine::{AskId, Response};
use serde::Deserialize;
use serde_json::{Value, json};

use super::calls::{self, ToolUse};
use super::guard::{Reach, Relay};
use super::replies::behavior;
use super::state::{Ask, ClaudeConnection, Proposed};
use crate::traits::{Host, Output};

/// What the plugin sends through `lk __hook`.
#[derive(Deserialize)]
#[serde(tag = "hook_event_name")]
pub(super) enum Report {
    GuardStarted,
    /// The plugin runs around the hooks of the engine's settings.
    GuardLoaded,
    /// A prompt is about to reach the `UserPromptSubmit` hooks.
    GuardPrompt {
        text: String,
        origin: Option<String>,
        wraps_hooks: bool,
    },
    /// A call as it is after every `PreToolUse` hook.
    FinalCall(ToolUse),
    /// An inline line of a command or a skill, with the ask rule that matches it.
    InlineCommand {
        #[serde(flatten)]
        used: ToolUse,
        rule: Option<String>,
    },
    /// Some `PermissionRequest` hook said yes to this call.
    HookAllowed {
        #[serde(flatten)]
        asked: ToolUse,
        final_input: Value,
    },
}

impl ClaudeConnection {
    pub(super) fn read_report(&mut self, ask: AskId, report: Report, host: &mut dyn Host) {
        self.guard = self.guard.max(match report {
            Report::GuardLoaded | Report::GuardPrompt { wraps_hooks: true, .. } => {
                Reach::CallsAndDialogs
            }
            _ => Reach::Calls,
        });
        let answer = match report {
            Report::GuardStarted | Report::GuardLoaded => json!({}),
            Report::GuardPrompt { text, origin, .. } => {
                if let Some(origin) = origin.filter(|_| !self.is_headless) {
                    self.prompts.announce(text, origin);
                }
                json!({ "asks_about_every_call": self.stream.asks_about_every_call })
            }
            Report::InlineCommand { used, rule } => {
                return self.inline_command(ask, used, rule, host);
            }
            // The engine brings it to the keeper next, where it can wait for any length of time.
            Report::FinalCall(_)
                if self.stream.asks_about_every_call && self.unguarded_dialog_hook().is_none() =>
            {
                json!({})
            }
            Report::FinalCall(mut used) => {
                let id = used.id(ask);
                let earlier = self.proposed.iter().find(|proposed| proposed.id == id);
                let is_unchanged = earlier.is_some_and(|Proposed { call, .. }| {
                    *call == calls::translate(&used.tool_name, &used.tool_input, &call.cwd)
                });
                if !is_unchanged {
                    used.cwd = earlier.map(|earlier| earlier.call.cwd.clone());
                    self.asks.insert(ask, Ask::FinalCall(id.clone()));
                    return self.propose(ask, id, used, host);
                }
                json!({})
            }
            Report::HookAllowed { asked, final_input } => {
                let call = self.translate(&asked);
                let last = calls::translate(&asked.tool_name, &final_input, &call.cwd);
                let stands = last == call && host.judge(&call).level < Level::AskFirst;
                match self.call_of_dialog(&call, &asked) {
                    None => json!({}),
                    Some(proposed) => match std::mem::take(&mut proposed.relay) {
                        Relay::Answered(answer) => answer,
                        _ if stands => json!({ "stands": true }),
                        _ if proposed.level >= Level::AskFirst => {
                            return proposed.relay = Relay::Awaited(ask);
                        }
                        _ => json!({}),
                    },
                }
            }
        };
        self.output.push(Output::Hook(ask, answer.to_string()));
    }

    pub(super) fn relay(&mut self, call: &CallId, response: &Response) {
        let Some(proposed) = self.proposed.iter_mut().find(|p| p.id == *call) else { return };
        let answer = match response {
            Response::Abstain => json!({}),
            response => json!({ "decision": behavior(response) }),
        };
        match std::mem::take(&mut proposed.relay) {
            Relay::Awaited(ask) => self.output.push(Output::Hook(ask, answer.to_string())),
            // The person's own hooks decide where the keeper stands aside.
            _ if matches!(response, Response::Abstain) => {}
            _ => proposed.relay = Relay::Answered(answer),
        }
    }
}
