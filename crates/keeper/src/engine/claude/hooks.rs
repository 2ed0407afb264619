//! Command hooks, through which an engine in a terminal reaches its keeper.

use std::path::PathBuf;
use std::time::Duration;

use baton_core::call::ToolCall;
use baton_core::ids::ConversationId;
use baton_core::run::machine::{AskId, Call, Opening, Prompter, Signal, Stage};
use serde::Deserialize;

use super::calls;
use super::dialogue::{Ask, Dialogue, Proposed, ToolUse, decision};
use crate::engine::{Host, Output};

#[derive(Deserialize)]
struct Hook {
    session_id: ConversationId,
    transcript_path: PathBuf,
    #[serde(flatten)]
    event: HookEvent,
}

#[derive(Deserialize)]
#[serde(tag = "hook_event_name")]
enum HookEvent {
    SessionStart { source: String },
    UserPromptSubmit { prompt: String },
    PreToolUse(ToolUse),
    PermissionRequest(ToolUse),
    Stop,
    StopFailure,
}

/// What a hook prints when it can't get the keeper's answer. Only a tool call has to be stopped,
/// and input that can't be read may be one.
pub fn hook_failure(input: &str, reason: &str) -> String {
    match serde_json::from_str(input) {
        Ok(HookEvent::PreToolUse(_)) | Err(_) => decision("deny", reason).to_string(),
        Ok(_) => String::new(),
    }
}

impl Dialogue {
    pub fn read_hook(&mut self, ask: AskId, input: &str, host: &dyn Host) {
        if let Ok(report) = serde_json::from_str(input) {
            return self.read_report(ask, report, host);
        }
        let hook: Hook = match serde_json::from_str(input) {
            Ok(hook) => hook,
            Err(error) => {
                let reason = format!("Baton could not read this call, so it did not run: {error}");
                return self.output.push(Output::Hook(ask, hook_failure(input, &reason)));
            }
        };
        if let Some(watch) = &mut self.watch {
            watch.follow(hook.session_id, &hook.transcript_path);
        }
        // What the engine did before this hook comes before it in the record.
        self.poll();
        match hook.event {
            HookEvent::SessionStart { source } => {
                self.guard.session_started(&self.workdir, &hook.transcript_path);
                let how = match source.as_str() {
                    "startup" => Opening::Fresh,
                    "compact" => Opening::Compacted,
                    "clear" => Opening::Cleared,
                    _ => Opening::Resumed,
                };
                self.asks.insert(ask, Ask::ContextHook { event: "SessionStart" });
                self.signals.push(Signal::Opened { ask, conversation: hook.session_id, how });
            }
            HookEvent::UserPromptSubmit { prompt } => {
                let by = if std::mem::take(&mut self.launch_prompt) {
                    Prompter::Launch
                } else if prompt.trim_start().starts_with("<task-notification>") {
                    Prompter::Engine
                } else {
                    Prompter::Person
                };
                self.asks.insert(ask, Ask::ContextHook { event: "UserPromptSubmit" });
                self.signals.push(Signal::Prompted { ask, by });
            }
            HookEvent::PreToolUse(used) => {
                self.asks.insert(ask, Ask::PreToolUseHook);
                self.propose(ask, used.id(ask), used, host);
            }
            HookEvent::PermissionRequest(used) if !calls::is_interactive(&used.tool_name) => {
                self.dialog(ask, used, host);
            }
            HookEvent::PermissionRequest(_) => self.only_signal(ask, Signal::Asking),
            HookEvent::Stop | HookEvent::StopFailure => {
                self.only_signal(ask, Signal::Idle { linger: Duration::ZERO });
            }
        }
    }

    fn only_signal(&mut self, ask: AskId, signal: Signal) {
        self.output.push(Output::Hook(ask, String::new()));
        self.signals.push(signal);
    }

    /// The call that a dialog is about, which the `PermissionRequest` hook's input does not say.
    pub(super) fn behind_dialog(
        &mut self,
        call: &ToolCall,
        used: &ToolUse,
    ) -> Option<&mut Proposed> {
        let theirs = self.proposed.iter_mut().filter(|p| p.subagent == used.agent_id);
        theirs.filter(|p| p.call.tool == call.tool).max_by_key(|proposed| proposed.call == *call)
    }

    /// The pane is asking the person.
    fn dialog(&mut self, ask: AskId, used: ToolUse, host: &dyn Host) {
        let call = self.translate(&used);
        let ruling = host.judge_asked(&call, "Claude Code itself asks first");
        let id = match self.behind_dialog(&call, &used) {
            Some(earlier) => earlier.id.clone(),
            None => {
                let (id, subagent) = (used.id(ask), used.agent_id.clone());
                self.proposed.push(Proposed::new(id.clone(), call.clone(), subagent, ruling.level));
                id
            }
        };
        let (subagent, stage) = (used.agent_id, Stage::Final { dialog: true });
        self.asks.insert(ask, Ask::PermissionHook(id.clone()));
        self.watch.iter_mut().for_each(|watch| watch.dialog_opened(id.clone()));
        self.signals.push(Signal::Call(Box::new(Call { ask, id, call, subagent, ruling, stage })));
    }

    /// The status line's input is the only place where an engine in a terminal gives its cost.
    pub fn read_status_line(&mut self, input: &str) {
        let input: serde_json::Value = serde_json::from_str(input).unwrap_or_default();
        if let Some((total, watch)) =
            input["cost"]["total_cost_usd"].as_f64().zip(self.watch.as_mut())
        {
            let added = watch.cost_rose_to(total);
            self.used(0, added);
        }
    }
}
