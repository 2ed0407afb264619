//! The state of the connection to one app server, and how it is written to.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::Instant;

use baton_core::call::ToolCall;
use baton_core::run::machine::{AskId, Fault, GateReport, Signal, WhichConversation};
use baton_core::run::wire::RunTool;
use baton_core::run::{CallId, ModelOptions};
use serde_json::{Value, json};

use super::protocol::{ItemKind, RateLimits};
use crate::codex::config::HookSpec;
use crate::traits::Output;

pub const HOOKS: [HookSpec; 2] = [HookSpec::PRE_TOOL_USE, HookSpec::SESSION_START];

/// What the process is started for.
pub struct Plan {
    pub folder: PathBuf,
    pub conversation: WhichConversation,
    pub model: ModelOptions,
    /// They go with each start of the conversation. As a setting they would replace the person's
    /// own, and a resumed conversation would keep the old ones.
    pub instructions: String,
}

impl Plan {
    pub fn without_run(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            conversation: WhichConversation::New { id: None, fork_of: None },
            model: ModelOptions::default(),
            instructions: String::new(),
        }
    }
}

pub struct HeadlessConnection {
    pub plan: Plan,
    /// The conversation's own thread, once it is open. Each subagent has another.
    pub root: Option<String>,
    pub threads: HashMap<String, Thread>,
    /// The root thread's latest turn to end, and whether it ended well.
    pub last_turn: Option<(String, bool)>,
    /// The messages that the model has yet to answer, oldest first.
    pub unread: Vec<Sent>,
    /// The calls that the hook has passed and that have not finished, by the id of their item.
    pub passed: BTreeMap<CallId, Passed>,
    /// Every call that the hook was run for.
    pub hooked: BTreeSet<CallId>,
    pub rate_limits: RateLimits,
    pub outage: Option<Outage>,
    pub asks: HashMap<AskId, Ask>,
    pub requests: HashMap<u64, Request>,
    last_request: u64,
    pub signals: Vec<Signal>,
    pub output: Vec<Output>,
}

#[derive(Default)]
pub struct Thread {
    pub is_in_turn: bool,
    /// The total that has been counted or, on a resumed thread, was counted before.
    pub tokens: Option<u64>,
}

/// A request to the model that Codex is retrying.
pub struct Outage {
    pub since: Instant,
    pub thread: String,
    /// What it counts as if it lasts.
    pub fault: Fault,
    pub cause: String,
}

pub struct Sent {
    /// Comes back as the receipt.
    pub id: String,
    pub text: String,
    /// The position of the last of the run's messages in it.
    pub through: u64,
    pub progress: Progress,
    pub tries: u32,
}

#[derive(PartialEq)]
pub enum Progress {
    Written,
    /// The server has queued it for this turn.
    Queued(String),
    /// The turn under way can take none.
    Refused,
    /// It is in the conversation.
    Received,
}

pub struct Passed {
    pub thread: String,
    /// The gate's ids for it. A patch in a here-document is a command and a patch.
    pub ids: Vec<CallId>,
    /// Exactly what was allowed.
    pub call: ToolCall,
    pub is_approved_by_person: bool,
    /// What Codex is about to do, or is doing.
    pub item: Option<ItemKind>,
    /// Codex has asked for its approval, and so the item has been compared with the call.
    pub is_checked: bool,
    /// How many of the model's responses have been dealt with while it had no item.
    pub responses: u32,
}

pub enum Ask {
    SessionStart,
    Call(Box<Proposal>),
    /// The hook of a call that speaks to the person.
    Inbox {
        id: CallId,
        tool: RunTool,
    },
    Approval {
        request: Value,
        accept: Value,
        decline: Value,
        thread: String,
    },
}

/// A call whose hook waits for the gate.
pub struct Proposal {
    pub id: CallId,
    pub item: CallId,
    pub thread: String,
    pub call: ToolCall,
    pub for_inbox: Option<RunTool>,
    /// It may wait for the person, so its thread is paused.
    pub is_held: bool,
}

/// What a request of Baton's was for.
pub enum Request {
    Initialize,
    ListHooks,
    OpenThread,
    Message(String),
    /// Its failure leaves every call gated, and the run can go on.
    Optional,
}

impl HeadlessConnection {
    pub fn open(plan: Plan) -> Self {
        let mut connection = Self {
            plan,
            root: None,
            threads: HashMap::new(),
            last_turn: None,
            unread: Vec::new(),
            passed: BTreeMap::new(),
            hooked: BTreeSet::new(),
            rate_limits: RateLimits::default(),
            outage: None,
            asks: HashMap::new(),
            requests: HashMap::new(),
            last_request: 0,
            signals: Vec::new(),
            output: Vec::new(),
        };
        let params = json!({
            "clientInfo": { "name": "baton", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": { "experimentalApi": true },
        });
        connection.request(Request::Initialize, "initialize", params);
        connection
    }

    pub fn request(&mut self, purpose: Request, method: &str, params: Value) {
        self.last_request += 1;
        self.requests.insert(self.last_request, purpose);
        self.write(json!({ "id": self.last_request, "method": method, "params": params }));
    }

    pub fn write(&mut self, message: Value) {
        self.output.push(Output::Line(message.to_string()));
    }

    pub fn report(&mut self, report: GateReport) {
        self.signals.push(Signal::Gate(report));
    }

    pub fn is_root(&self, thread: &str) -> bool {
        self.root.as_deref() == Some(thread)
    }

    /// Adds to what a thread's model reads next, without starting a turn.
    pub fn add_note(&mut self, thread: &str, text: &str) {
        let content = json!([{ "type": "input_text", "text": format!("[Baton] {text}") }]);
        let items = json!([{ "type": "message", "role": "developer", "content": content }]);
        let params = json!({ "threadId": thread, "items": items });
        self.request(Request::Optional, "thread/inject_items", params);
    }
}
