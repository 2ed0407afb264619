//! What an engine in a terminal shows through no hook, read from its transcript and its status.
//!
//! Esc fires no hook, and neither does a dialog's Yes. Both files are Claude Code's own business,
//! so whatever can't be read in them is passed over: they can show that the gate is missing, and
//! never that it is there.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use baton_core::ids::ConversationId;
use baton_core::run::CallId;
use baton_core::run::machine::Signal;
use jiff::Timestamp;
use serde::Deserialize;

use super::files::{entries, files_in};
use super::message::Message;
use crate::traits::BACKGROUND_TIMEOUT;

/// How long after a hook or a key the files may still change, though the status is idle.
const ACTIVE_FOR: Duration = Duration::from_secs(2);

pub(super) struct Monitor {
    statuses: PathBuf,
    conversation: Option<(ConversationId, PathBuf)>,
    /// Until the first hook: the conversation that was to open, and where transcripts are.
    awaited: Option<(ConversationId, PathBuf)>,
    pub began: Timestamp,
    /// The calls that the transcripts show as made since then, and not as finished.
    pub calls: BTreeSet<CallId>,
    /// How far each transcript has been read.
    offsets: BTreeMap<PathBuf, u64>,
    pub status: Option<Status>,
    pub last_activity: Instant,
    /// When the last call that may raise a dialog was proposed.
    pub proposed_at: Timestamp,
    pub dialog_open: bool,
    /// Calls that had a dialog, and those among them that our hook's answer decided.
    pub dialogs: BTreeSet<CallId>,
    pub by_hook: BTreeSet<CallId>,
    /// When the last `!` or `/` command was typed. A fork's transcript repeats earlier ones.
    pub last_command_at: Timestamp,
    /// The agent left tasks in the background when it last stopped.
    pub has_background_tasks: bool,
    cost: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    session_id: ConversationId,
    pub status: Activity,
    pub status_updated_at: i64,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Activity {
    Busy,
    Waiting,
    #[serde(other)]
    Idle,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Row {
    Assistant {
        message: Message,
        timestamp: Option<Timestamp>,
    },
    User {
        message: Message,
        timestamp: Option<Timestamp>,
        #[serde(default, rename = "toolDenialBeforeRun")]
        never_ran: bool,
    },
    System {
        content: String,
        timestamp: Option<Timestamp>,
    },
    Attachment {
        attachment: Attachment,
    },
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Attachment {
    HookPermissionDecision {
        #[serde(rename = "toolUseID")]
        call: CallId,
    },
}

impl Monitor {
    pub fn new(statuses: PathBuf) -> Self {
        Self {
            statuses,
            conversation: None,
            awaited: None,
            began: Timestamp::now(),
            calls: BTreeSet::new(),
            offsets: BTreeMap::new(),
            status: None,
            last_activity: Instant::now(),
            proposed_at: Timestamp::UNIX_EPOCH,
            dialog_open: false,
            dialogs: BTreeSet::new(),
            by_hook: BTreeSet::new(),
            last_command_at: Timestamp::now(),
            has_background_tasks: false,
            cost: None,
        }
    }

    /// Watches for an engine that opens this conversation and runs no hook.
    pub fn await_hook(&mut self, conversation: ConversationId, projects: PathBuf) {
        self.awaited = Some((conversation, projects));
        self.skip_to_end();
    }

    pub fn awaits_hook(&self) -> bool {
        self.awaited.is_some()
    }

    pub fn knows_no_conversation(&self) -> bool {
        self.conversation.is_none() && self.awaited.is_none()
    }

    fn skip_to_end(&mut self) {
        let length = |path: PathBuf| Some((path.clone(), path.metadata().ok()?.len()));
        self.offsets = self.transcripts().into_iter().filter_map(length).collect();
    }

    /// Starts reading a conversation at its present end, since what it held was counted elsewhere.
    pub fn follow(&mut self, conversation: ConversationId, transcript: &Path) {
        self.last_activity = Instant::now();
        if self.conversation.as_ref().is_none_or(|(known, _)| *known != conversation) {
            self.conversation = Some((conversation, transcript.to_owned()));
            self.awaited = None;
            self.skip_to_end();
        }
    }

    /// Whether the files may still change without a hook or a key.
    pub fn is_active(&self) -> bool {
        self.last_activity.elapsed() < ACTIVE_FOR
            || self.awaits_hook()
            || self.status.is_some_and(|status| status.status != Activity::Idle)
    }

    /// The signal that the agent has stopped.
    pub fn idle(&self) -> Signal {
        let background_wait =
            if self.has_background_tasks { BACKGROUND_TIMEOUT } else { Duration::ZERO };
        Signal::Idle { background_wait }
    }

    pub fn expect_dialog(&mut self) {
        self.proposed_at = Timestamp::now();
    }

    pub fn dialog_opened(&mut self, call: CallId) {
        self.dialog_open = true;
        self.dialogs.insert(call);
    }

    /// Returns the rise since the last total. The first is not counted: it may include earlier processes.
    pub fn added_cost(&mut self, total: f64) -> f64 {
        self.cost.replace(total).map_or(0.0, |before| (total - before).max(0.0))
    }

    /// The conversation's own transcript first, then its subagents'.
    pub fn transcripts(&self) -> Vec<PathBuf> {
        if let Some((conversation, projects)) = &self.awaited {
            let candidates = entries(projects).map(|it| it.join(format!("{conversation}.jsonl")));
            return candidates.filter(|transcript| transcript.exists()).collect();
        }
        let Some((_, main)) = &self.conversation else { return Vec::new() };
        let subagents = files_in(&main.with_extension("").join("subagents"), "jsonl");
        std::iter::once(main.clone()).chain(subagents).collect()
    }

    pub fn new_rows(&mut self, transcript: PathBuf) -> Vec<Row> {
        let Ok(mut file) = File::open(&transcript) else { return Vec::new() };
        let offset = self.offsets.entry(transcript).or_default();
        let mut rows = Vec::new();
        if file.seek(SeekFrom::Start(*offset)).is_ok() {
            let mut reader = BufReader::new(file);
            let mut line = Vec::new();
            // A line without its end is still being written.
            while reader.read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
                *offset += line.len() as u64;
                rows.extend(serde_json::from_slice::<Row>(&line).ok());
                line.clear();
            }
        }
        rows
    }

    pub fn read_status(&self) -> Option<Status> {
        let (conversation, _) = self.conversation.as_ref().or(self.awaited.as_ref())?;
        files_in(&self.statuses, "json")
            .filter_map(|path| serde_json::from_slice::<Status>(&std::fs::read(path).ok()?).ok())
            .filter(|status| status.session_id == *conversation)
            .max_by_key(|status| status.status_updated_at)
    }
}
