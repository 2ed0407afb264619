//! Command hooks, through which an engine in a terminal reaches its keeper.

use std::path::PathBuf;
use std::time::Duration;

use baton_core::ids::ConversationId;
use baton_core::run::machine::{AskId, Call, GateReport, Opening, Signal, Stage};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::calls::{self, ToolUse};
use super::managed;
use super::monitor::Monitor;
use super::replies::decision;
use super::state::{Ask, Briefing, ClaudeConnection, Proposed};
use crate::traits::{Host, Output};

#[derive(Deserialize)]
struct Place {
    session_id: ConversationId,
    transcript_path: PathBuf,
}

#[derive(Deserialize)]
struct Hook {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    event: HookEvent,
}

#[derive(Deserialize)]
#[serde(tag = "hook_event_name")]
enum HookEvent {
    SessionStart {
        source: String,
    },
    UserPromptSubmit {
        prompt: String,
        source: Option<String>,
    },
    ConfigChange {
        source: String,
        file_path: Option<PathBuf>,
    },
    PreToolUse(ToolUse),
    PermissionRequest(ToolUse),
    Stop {
        #[serde(default)]
        background_tasks: Vec<IgnoredAny>,
    },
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

/// How a conversation was opened, by the `source` of a `SessionStart` hook.
pub fn opening(source: &str) -> Opening {
    match source {
        "startup" => Opening::Fresh,
        "compact" => Opening::Compacted,
        "clear" => Opening::Cleared,
        _ => Opening::Resumed,
    }
}

impl ClaudeConnection {
    pub fn on_hook(&mut self, ask: AskId, input: &str, host: &mut dyn Host) {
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
        if let Some(monitor) = &mut self.monitor {
            monitor.follow(hook.place.session_id, &hook.place.transcript_path);
        }
        // What the engine did before this hook comes before it in the record.
        self.read_files();
        self.other_hooks.locate(&self.workdir, &hook.place.transcript_path);
        if !self.is_headless {
            self.report(GateReport::Loaded);
        }
        match hook.event {
            HookEvent::SessionStart { source } => {
                self.briefing = Some(Briefing::SessionStartHook);
                let how = opening(&source);
                self.asks.insert(ask, Ask::ContextHook { event: "SessionStart" });
                self.signals.push(Signal::Opened { ask, conversation: hook.place.session_id, how });
            }
            // The engine runs this hook before it takes up the change.
            HookEvent::ConfigChange { source, file_path } => {
                let file = file_path.filter(|_| source == "policy_settings");
                if let Some(cause) = file.and_then(|file| managed::forbids_hooks(&file)) {
                    self.report(GateReport::Missing(cause));
                }
                self.output.push(Output::Hook(ask, String::new()));
            }
            HookEvent::UserPromptSubmit { prompt, source } => {
                self.report_weaknesses();
                let by = self.prompts.maker(&prompt, source.as_deref());
                self.asks.insert(ask, Ask::ContextHook { event: "UserPromptSubmit" });
                self.signals.push(Signal::Prompted { ask, by, text: prompt });
            }
            HookEvent::PreToolUse(used) => {
                // The guard of an engine that outlived its keeper reports with the next prompt.
                if self.briefing.is_some() {
                    self.report_weaknesses();
                }
                self.asks.insert(ask, Ask::PreToolUseHook);
                self.propose(ask, used.id(ask), used, host);
            }
            HookEvent::PermissionRequest(used) if !calls::is_interactive(&used.tool_name) => {
                self.dialog(ask, used, host);
            }
            HookEvent::PermissionRequest(_) => self.only_signal(ask, Signal::Asking),
            HookEvent::Stop { background_tasks } => {
                self.monitor
                    .iter_mut()
                    .for_each(|it| it.has_background_tasks = !background_tasks.is_empty());
                self.stopped(ask);
            }
            HookEvent::StopFailure => self.stopped(ask),
        }
    }

    fn stopped(&mut self, ask: AskId) {
        let idle = self.monitor.as_ref().map(Monitor::idle);
        self.only_signal(ask, idle.unwrap_or(Signal::Idle { background_wait: Duration::ZERO }));
    }

    fn only_signal(&mut self, ask: AskId, signal: Signal) {
        self.output.push(Output::Hook(ask, String::new()));
        self.signals.push(signal);
    }

    /// Reports a call that the engine's permission dialog is asking the person about.
    fn dialog(&mut self, ask: AskId, used: ToolUse, host: &dyn Host) {
        let call = self.translate(&used);
        let ruling = host.judge_asked(&call, calls::ASK_RULE, "Claude Code itself asks first");
        let id = match self.call_of_dialog(&call, &used) {
            Some(earlier) => earlier.id.clone(),
            None => {
                let (id, subagent) = (used.id(ask), used.agent_id.clone());
                self.proposed.push(Proposed::new(id.clone(), call.clone(), subagent, ruling.level));
                id
            }
        };
        let (subagent, stage) = (used.agent_id, Stage::Final { dialog: true });
        self.asks.insert(ask, Ask::PermissionHook(id.clone()));
        self.monitor.iter_mut().for_each(|monitor| monitor.dialog_opened(id.clone()));
        self.signals.push(Signal::Call(Box::new(Call { ask, id, call, subagent, ruling, stage })));
    }

    /// Reads the cost, which an engine in a terminal gives only to its status line.
    pub fn on_status_line(&mut self, input: &str) {
        let input: serde_json::Value = serde_json::from_str(input).unwrap_or_default();
        // Settings that drop hooks drop the status line too, so this is how an idle engine shows
        // its gate to a new keeper.
        if let Some(monitor) =
            self.monitor.as_mut().filter(|monitor| monitor.knows_no_conversation())
            && let Ok(Place { session_id, transcript_path }) = Place::deserialize(&input)
        {
            monitor.follow(session_id, &transcript_path);
            self.report(GateReport::Loaded);
        }
        if let Some((total, monitor)) =
            input["cost"]["total_cost_usd"].as_f64().zip(self.monitor.as_mut())
        {
            let added = monitor.added_cost(total);
            self.used(0, added);
        }
    }
}
