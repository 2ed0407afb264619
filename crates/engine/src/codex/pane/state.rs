//! The state of the connection to one Codex in a terminal.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use baton_core::call::ToolCall;
use baton_core::ids::ConversationId;
use baton_core::run::machine::{AskId, GateReport, Signal};
use baton_core::run::{CallId, CallOutcome};

use super::rollout::Rollout;
use crate::traits::{BACKGROUND_TIMEOUT, Output};

#[derive(Default)]
pub struct PaneConnection {
    pub workdir: PathBuf,
    /// The conversation that the person was last heard in.
    pub conversation: Option<ConversationId>,
    /// The next conversation to start is the run's, and not one that the person asked for.
    pub starts_fresh: bool,
    /// What the next conversation to start must be told. A fork ignores new instructions.
    pub instructions: Option<String>,
    pub launch_prompt_is_next: bool,
    /// Codex has more access than the person's settings give it, for as long as it is supervised.
    pub has_borrowed_access: bool,
    pub has_shown_gate: bool,
    pub last_key: Option<Instant>,
    /// Each thread's file, by the thread's id.
    pub rollouts: BTreeMap<String, Rollout>,
    /// The turn that each working thread is in.
    pub turns: BTreeMap<String, String>,
    /// The calls that have not finished.
    pub calls: BTreeMap<CallId, OpenCall>,
    /// The commands of interrupted turns, which Codex lets run on.
    pub left_running: BTreeSet<CallId>,
    /// Every call that the gate has seen. `None` if an earlier keeper saw some.
    pub hooked: Option<BTreeSet<CallId>>,
    pub asks: HashMap<AskId, Ask>,
    /// The hooks whose answer adds to what the model reads.
    pub contexts: HashMap<AskId, Context>,
    pub signals: Vec<Signal>,
    pub output: Vec<Output>,
}

pub struct OpenCall {
    pub thread: String,
    /// What the thread's file calls it: a patch in a here-document goes by its command's id.
    pub item: CallId,
    pub call: ToolCall,
    pub is_allowed: bool,
}

pub enum Ask {
    Call {
        id: CallId,
        skips_prompts: bool,
    },
    /// A part of this hook's [`Context`].
    Context(AskId),
}

pub struct Context {
    pub event: &'static str,
    pub unanswered: usize,
    pub texts: Vec<String>,
}

impl PaneConnection {
    pub fn new(workdir: &Path) -> Self {
        let workdir = workdir.canonicalize().unwrap_or_else(|_| workdir.to_owned());
        Self { workdir, ..Self::default() }
    }

    pub fn show_gate(&mut self) {
        if !std::mem::replace(&mut self.has_shown_gate, true) {
            self.signals.push(Signal::Gate(GateReport::Loaded));
        }
    }

    pub fn is_current(&self, thread: &str) -> bool {
        self.conversation.is_some_and(|id| id.to_string() == thread)
    }

    pub fn finish_calls(
        &mut self,
        outcome: CallOutcome,
        which: impl Fn(&CallId, &OpenCall) -> bool,
    ) {
        let finished: Vec<_> = self.calls.extract_if(.., |id, call| which(id, call)).collect();
        if !finished.is_empty() {
            self.signals
                .extend(finished.into_iter().map(|(call, _)| Signal::Finished { call, outcome }));
            // A script or a subagent can make a call after the turn, which takes the turn back.
            self.report_if_idle();
        }
    }

    pub fn report_if_idle(&mut self) {
        if self.turns.is_empty() {
            let background_wait =
                if self.left_running.is_empty() { Duration::ZERO } else { BACKGROUND_TIMEOUT };
            self.signals.push(Signal::Idle { background_wait });
        }
    }
}
