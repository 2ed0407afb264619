//! A message of the conversation, as both the stream and the transcript hold it.

use baton_core::run::{CallId, CallOutcome};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::tokens::Usage;

/// How the result of a call starts that the person has interrupted, or refused in a dialog.
const INTERRUPTED: [&str; 2] = ["The user doesn't want to proceed", "[Request interrupted by user"];
/// How it starts if one of Claude Code's own rules has refused the call.
const DENIED: &str = "Permission to use ";

#[derive(Deserialize)]
pub struct Message {
    pub id: Option<String>,
    pub usage: Option<Usage>,
    content: Option<Content>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Blocks(Vec<Block>),
    Text(String),
    Other(IgnoredAny),
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block {
    Text {
        text: String,
    },
    ToolUse {
        id: CallId,
    },
    ToolResult {
        tool_use_id: CallId,
        is_error: Option<bool>,
        #[serde(default)]
        content: Value,
    },
    #[serde(other)]
    Other,
}

impl Message {
    fn blocks(&self) -> &[Block] {
        match &self.content {
            Some(Content::Blocks(blocks)) => blocks,
            Some(Content::Text(_) | Content::Other(_)) | None => &[],
        }
    }

    pub fn texts(&self) -> impl Iterator<Item = &String> {
        self.blocks().iter().filter_map(|block| match block {
            Block::Text { text } if !text.trim().is_empty() => Some(text),
            _ => None,
        })
    }

    /// The calls that a user message answers, and whether each went well.
    pub fn results(&self) -> impl Iterator<Item = (CallId, bool)> {
        self.blocks().iter().filter_map(|block| match block {
            Block::ToolResult { tool_use_id, is_error, .. } => {
                Some((tool_use_id.clone(), *is_error != Some(true)))
            }
            _ => None,
        })
    }

    /// How a call that this message answers has ended, going by what the model was told.
    pub fn outcome(&self, call: &CallId, ok: bool) -> CallOutcome {
        match self.errors().find(|(failed, _)| *failed == call) {
            Some((_, error)) if INTERRUPTED.iter().any(|it| error.starts_with(it)) => {
                CallOutcome::Stopped
            }
            Some((_, error)) if error.starts_with(DENIED) => CallOutcome::Refused,
            _ => CallOutcome::of(ok),
        }
    }

    /// The content, if it is one string and no list of blocks.
    pub fn plain_text(&self) -> Option<&str> {
        match &self.content {
            Some(Content::Text(text)) => Some(text),
            _ => None,
        }
    }

    /// The calls that failed or were refused, each with what the model was told.
    pub fn errors(&self) -> impl Iterator<Item = (&CallId, &str)> {
        self.blocks().iter().filter_map(|block| match block {
            Block::ToolResult { tool_use_id, is_error: Some(true), content } => {
                Some((tool_use_id, content.as_str().or_else(|| content[0]["text"].as_str())?))
            }
            _ => None,
        })
    }

    /// The calls that an assistant message makes.
    pub fn calls(&self) -> impl Iterator<Item = &CallId> {
        self.blocks().iter().filter_map(|block| match block {
            Block::ToolUse { id } => Some(id),
            _ => None,
        })
    }
}
