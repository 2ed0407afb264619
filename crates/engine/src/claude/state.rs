//! The state of the connection to one engine process, and the updates that all its readers share.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use baton_core::call::{Level, RuleId, Ruling, ToolCall};
use baton_core::run::machine::{AskId, Call, GateReport, Signal, Stage};
use baton_core::run::notes::MessageBatch;
use baton_core::run::{CallId, CallOutcome};
use serde_json::Value;
use uuid::Uuid;

use super::calls::{self, ToolUse};
use super::command::DENIED_TOOLS;
use super::faults::ErrorHints;
use super::guard::{InlineCommand, Reach, Relay};
use super::message::Message;
use super::monitor::Monitor;
use super::other_hooks::OtherHooks;
use super::prompts::Prompts;
use super::tokens::Tokens;
use crate::traits::{Host, Output};

pub struct ClaudeConnection {
    pub(super) workdir: PathBuf,
    pub(super) stream: Stream,
    pub(super) monitor: Option<Monitor>,
    pub(super) is_headless: bool,
    /// The way by which the conversation gets its Pack, once this keeper has seen it start.
    pub(super) briefing: Option<Briefing>,
    pub(super) guard: Reach,
    pub(super) other_hooks: OtherHooks,
    /// What the machine has been told about the gate.
    pub(super) reported: Vec<GateReport>,
    pub(super) tokens: Tokens,
    pub(super) prompts: Prompts,
    /// Calls that the gate has seen and that have not finished, oldest first.
    pub(super) proposed: Vec<Proposed>,
    pub(super) inline_commands: HashMap<CallId, InlineCommand>,
    /// Every call that the gate of an engine in a terminal has seen. A fork repeats old results.
    pub(super) judged: BTreeSet<CallId>,
    pub(super) asks: HashMap<AskId, Ask>,
    pub(super) signals: Vec<Signal>,
    pub(super) output: Vec<Output>,
}

/// The state of a headless engine's `stream-json`.
#[derive(Default)]
pub(super) struct Stream {
    /// The engine has taken the gate's callbacks.
    pub has_callbacks: bool,
    /// Baton's catch-all rule counts, which managed settings can prevent.
    pub asks_about_every_call: bool,
    /// The engine was last told to have that rule.
    pub has_catch_all: bool,
    /// The batches written and not yet taken up, by the id of their message.
    pub written: HashMap<Uuid, u64>,
    /// A batch that the model is being sent. It counts as read once the model has answered.
    pub in_flight: Option<u64>,
    /// The last batch, if the engine may take it for one of its own commands.
    pub maybe_command: Option<MessageBatch>,
    pub error_hints: ErrorHints,
    pub ended_well: bool,
    pub idle: bool,
    pub background_tasks: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Briefing {
    SessionStartHook,
    /// Managed settings have dropped the hook. Callbacks come too late for the session's start.
    Callback,
}

pub(super) struct Proposed {
    pub id: CallId,
    pub call: ToolCall,
    pub subagent: Option<String>,
    pub level: Level,
    /// The gate allowed exactly this call, and the permission request for it has yet to come.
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
    /// A callback whose answer may add to what the model reads.
    ContextCallback {
        request: String,
        event: &'static str,
    },
    /// A `can_use_tool` request on the stream.
    Permission {
        request: String,
        input: Value,
    },
    PreToolUseHook,
    /// The guard plugin's report of a call that the gate has not seen in this form.
    FinalCall(CallId),
    InlineCommand(CallId),
    PermissionHook(CallId),
    /// A hook whose output may add to what the model reads.
    ContextHook {
        event: &'static str,
    },
}

impl ClaudeConnection {
    pub fn new(workdir: PathBuf, monitor: Option<Monitor>, launch_prompt: bool) -> Self {
        Self {
            workdir,
            stream: Stream::default(),
            is_headless: monitor.is_none(),
            monitor,
            briefing: None,
            guard: Reach::NotLoaded,
            other_hooks: OtherHooks::default(),
            reported: Vec::new(),
            tokens: Tokens::default(),
            prompts: Prompts::new(launch_prompt),
            proposed: Vec::new(),
            inline_commands: HashMap::new(),
            judged: BTreeSet::new(),
            asks: HashMap::new(),
            signals: Vec::new(),
            output: Vec::new(),
        }
    }

    pub(super) fn translate(&self, used: &ToolUse) -> ToolCall {
        let cwd = used.cwd.as_deref().unwrap_or(&self.workdir);
        calls::translate(&used.tool_name, &used.tool_input, cwd)
    }

    /// Brings a call that is about to be made to the gate.
    pub(super) fn propose(&mut self, ask: AskId, id: CallId, used: ToolUse, host: &dyn Host) {
        let call = self.translate(&used);
        let (mut ruling, subagent) = (host.judge(&call), used.agent_id);
        // Managed settings can void the rule that takes these tools away.
        if DENIED_TOOLS.contains(&used.tool_name.as_str()) {
            let rule = Some(RuleId("builtin:not-in-a-run".into()));
            let reason = Some("a run's agent does not have this tool".into());
            ruling = Ruling::new(Level::Deny, rule, reason);
        }
        let stage = match self.unguarded_dialog_hook() {
            Some(_) => Stage::ProposedWithoutDialog,
            None => Stage::Proposed,
        };
        self.monitor.iter_mut().for_each(Monitor::expect_dialog);
        self.judged.extend((!self.is_headless).then(|| id.clone()));
        self.proposed.retain(|earlier| earlier.id != id);
        self.proposed.push(Proposed::new(id.clone(), call.clone(), subagent.clone(), ruling.level));
        let call = Call { ask, id, call, subagent, ruling, stage };
        self.signals.push(Signal::Call(Box::new(call)));
    }

    pub(super) fn clear(&mut self, call: &CallId) {
        self.proposed.iter_mut().filter(|p| p.id == *call).for_each(|p| p.cleared = true);
    }

    /// Names a hook that could answer a dialog unseen.
    pub(super) fn unguarded_dialog_hook(&self) -> Option<String> {
        (self.guard < Reach::CallsAndDialogs).then(|| self.other_hooks.on_dialogs())?
    }

    /// The call that a dialog is about, which the `PermissionRequest` hook's input does not say.
    pub(super) fn call_of_dialog(
        &mut self,
        call: &ToolCall,
        used: &ToolUse,
    ) -> Option<&mut Proposed> {
        let theirs = self.proposed.iter_mut().filter(|p| p.subagent == used.agent_id);
        theirs.filter(|p| p.call.tool == call.tool).max_by_key(|proposed| proposed.call == *call)
    }

    pub(super) fn finished(&mut self, call: CallId, outcome: CallOutcome) {
        self.proposed.retain(|proposed| proposed.id != call);
        self.signals.push(Signal::Finished { call, outcome });
    }

    pub(super) fn used(&mut self, tokens: u64, cost_usd: f64) {
        if tokens > 0 || cost_usd > 0.0 {
            self.signals.push(Signal::Used { tokens, cost_usd });
        }
    }

    pub(super) fn count(&mut self, message: &Message) {
        if let Some((id, usage)) = message.id.as_ref().zip(message.usage) {
            let added = self.tokens.message(id, usage);
            self.used(added, 0.0);
        }
    }

    /// Takes an assistant message. Of a subagent's, only the tokens count.
    pub(super) fn assistant(&mut self, message: &Message, subagent: bool) {
        self.count(message);
        self.finish_inline_commands_at(message);
        if !subagent {
            self.signals.extend(message.texts().cloned().map(Signal::Said));
        }
    }
}
