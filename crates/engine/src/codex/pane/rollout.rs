//! Following the file in which Codex records a thread.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

use baton_core::run::CallId;
use serde::Deserialize;
use serde_json::Value;

/// The most that one look reads, so that the keeper's loop is not held up.
const READ_LIMIT: u64 = 8 << 20;

pub struct Rollout {
    path: PathBuf,
    offset: u64,
    /// The start of a line that is not complete yet.
    partial: Vec<u8>,
}

#[derive(Deserialize)]
#[serde(tag = "type", content = "payload", rename_all = "snake_case")]
pub enum Row {
    EventMsg(Event),
    TokenUsageRecord { usage: Usage },
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    TaskStarted { turn_id: String },
    TaskComplete { turn_id: String },
    TurnAborted { turn_id: String },
    ItemCompleted { item: Item },
}

#[derive(Deserialize)]
pub struct Item {
    pub r#type: String,
    pub id: CallId,
    pub status: Option<String>,
    /// Who started a command.
    pub source: Option<String>,
    #[serde(default)]
    content: Value,
    #[serde(default)]
    command: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Usage {
    input_tokens: u64,
    cached_input_tokens: u64,
    output_tokens: u64,
}

impl Rollout {
    /// Follows the file from its present end. It need not exist yet.
    pub fn from_now(path: PathBuf) -> Self {
        Self { offset: path.metadata().map_or(0, |file| file.len()), path, partial: Vec::new() }
    }

    /// The rows written since the last look, less those of other kinds.
    pub fn new_rows(&mut self) -> Vec<Row> {
        let read = File::open(&self.path).and_then(|mut file| {
            file.seek(SeekFrom::Start(self.offset))?;
            file.take(READ_LIMIT).read_to_end(&mut self.partial)
        });
        self.offset += read.unwrap_or(0) as u64;
        let whole = self.partial.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        let lines: Vec<u8> = self.partial.drain(..whole).collect();
        let lines = lines.split(|&byte| byte == b'\n');
        lines.filter_map(|line| serde_json::from_slice(line).ok()).collect()
    }
}

impl Item {
    /// What a command gave its shell.
    pub fn shell_line(&self) -> Option<&str> {
        self.command.as_array()?.last()?.as_str()
    }

    pub fn text(&self) -> String {
        let parts = self.content.as_array().into_iter().flatten();
        parts.filter_map(|part| part["text"].as_str()).collect()
    }
}

impl Usage {
    /// What a budget counts: all but the input that was read from the cache.
    pub fn counted(&self) -> u64 {
        let fresh = self.input_tokens.saturating_sub(self.cached_input_tokens);
        fresh.saturating_add(self.output_tokens)
    }
}
