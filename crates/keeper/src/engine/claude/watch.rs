//! What an engine in a terminal shows through no hook, read from its transcript and its status.
//!
//! Esc fires no hook, and neither does a dialog's Yes. Both files are Claude Code's own business,
//! so whatever can't be read in them is passed over: the gate depends on neither.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use baton_core::ids::ConversationId;
use baton_core::run::CallId;
use baton_core::run::machine::Signal;
use jiff::Timestamp;
use serde::Deserialize;

use super::Dialogue;
use super::files::files_in;
use super::message::Message;
use crate::channel;

/// How long after a hook or a key the files may still change, though the status is idle.
const AFTERGLOW: Duration = Duration::from_secs(2);

pub(super) struct Watch {
    statuses: PathBuf,
    conversation: Option<(ConversationId, PathBuf)>,
    /// How far each transcript has been read.
    offsets: BTreeMap<PathBuf, u64>,
    status: Option<Status>,
    stirred: Instant,
    /// When the last call that may raise a dialog was proposed.
    proposed_at: Timestamp,
    dialog_open: bool,
    /// Calls that had a dialog, and those among them that our hook's answer decided.
    dialogs: BTreeSet<CallId>,
    by_hook: BTreeSet<CallId>,
    cost: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    session_id: ConversationId,
    status: Activity,
    status_updated_at: i64,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Activity {
    Busy,
    Waiting,
    #[serde(other)]
    Idle,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Row {
    Assistant { message: Message },
    User { message: Message },
    Attachment { attachment: Attachment },
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Attachment {
    HookPermissionDecision {
        #[serde(rename = "toolUseID")]
        call: CallId,
    },
}

impl Watch {
    pub fn new(statuses: PathBuf) -> Self {
        Self {
            statuses,
            conversation: None,
            offsets: BTreeMap::new(),
            status: None,
            stirred: Instant::now(),
            proposed_at: Timestamp::UNIX_EPOCH,
            dialog_open: false,
            dialogs: BTreeSet::new(),
            by_hook: BTreeSet::new(),
            cost: None,
        }
    }

    /// What a conversation held before it was first seen here has been counted elsewhere.
    pub fn follow(&mut self, conversation: ConversationId, transcript: &Path) {
        self.stirred = Instant::now();
        if self.conversation.as_ref().is_none_or(|(known, _)| *known != conversation) {
            self.conversation = Some((conversation, transcript.to_owned()));
            let length = |path: PathBuf| Some((path.clone(), path.metadata().ok()?.len()));
            self.offsets = self.transcripts().into_iter().filter_map(length).collect();
        }
    }

    pub fn expect_dialog(&mut self) {
        self.proposed_at = Timestamp::now();
    }

    pub fn dialog_opened(&mut self, call: CallId) {
        self.dialog_open = true;
        self.dialogs.insert(call);
    }

    /// The first figure may include what earlier processes spent.
    pub fn cost_rose_to(&mut self, total: f64) -> f64 {
        self.cost.replace(total).map_or(0.0, |before| (total - before).max(0.0))
    }

    /// The conversation's own first, then its subagents'.
    fn transcripts(&self) -> Vec<PathBuf> {
        let Some((_, main)) = &self.conversation else { return Vec::new() };
        let subagents = files_in(&main.with_extension("").join("subagents"), "jsonl");
        std::iter::once(main.clone()).chain(subagents).collect()
    }

    fn new_rows(&mut self, transcript: PathBuf) -> Vec<Row> {
        let Ok(mut file) = File::open(&transcript) else { return Vec::new() };
        let offset = self.offsets.entry(transcript).or_default();
        let mut rows = Vec::new();
        if file.seek(SeekFrom::Start(*offset)).is_ok() {
            let mut reader = BufReader::new(file);
            while let Ok(Some(line)) = channel::receive_line(&mut reader) {
                *offset += line.len() as u64;
                rows.extend(serde_json::from_slice::<Row>(&line).ok());
            }
        }
        rows
    }

    fn read_status(&self) -> Option<Status> {
        let (conversation, _) = self.conversation.as_ref()?;
        files_in(&self.statuses, "json")
            .filter_map(|path| serde_json::from_slice::<Status>(&std::fs::read(path).ok()?).ok())
            .filter(|status| status.session_id == *conversation)
            .max_by_key(|status| status.status_updated_at)
    }
}

impl Dialogue {
    pub fn key_pressed(&mut self) {
        self.watch.iter_mut().for_each(|watch| watch.stirred = Instant::now());
    }

    /// False while the engine is idle, so that an idle keeper sleeps.
    pub fn wants_poll(&self) -> bool {
        self.watch.as_ref().is_some_and(|watch| {
            watch.stirred.elapsed() < AFTERGLOW
                || watch.status.is_some_and(|status| status.status != Activity::Idle)
        })
    }

    pub fn poll(&mut self) {
        let Some(mut watch) = self.watch.take() else { return };
        for (nth, transcript) in watch.transcripts().into_iter().enumerate() {
            for row in watch.new_rows(transcript) {
                self.row(&mut watch, row, nth > 0);
            }
        }
        if let Some(status) = watch.read_status() {
            self.status(&mut watch, status);
        }
        self.watch = Some(watch);
    }

    fn row(&mut self, watch: &mut Watch, row: Row, subagent: bool) {
        match row {
            Row::Assistant { message } => self.assistant(&message, subagent),
            Row::Attachment { attachment: Attachment::HookPermissionDecision { call } } => {
                watch.by_hook.insert(call);
            }
            Row::User { message } => {
                for (call, ok) in message.results() {
                    let by_inbox = watch.by_hook.remove(&call);
                    if watch.dialogs.remove(&call) {
                        self.signals.push(Signal::Decided { call: call.clone(), by_inbox });
                    }
                    self.finished(call, ok);
                }
            }
        }
    }

    fn status(&mut self, watch: &mut Watch, status: Status) {
        // A dialog may come and go between two looks, so it is the time of the change that tells.
        let moved_on = status.status_updated_at > watch.proposed_at.as_millisecond();
        if watch.dialog_open && moved_on && status.status != Activity::Waiting {
            watch.dialog_open = false;
            self.signals.push(Signal::DialogsClosed);
        }
        // The first status seen may be from before the prompt that the engine was started with.
        let before = watch.status.replace(status);
        if before.is_some_and(|before| before != status) {
            watch.stirred = Instant::now();
            match status.status {
                Activity::Busy => self.signals.push(Signal::Working),
                Activity::Waiting if watch.dialog_open => {}
                Activity::Waiting => self.signals.push(Signal::Asking),
                Activity::Idle => self.signals.push(Signal::Idle { linger: Duration::ZERO }),
            }
        }
    }
}
