//! A message of the conversation, as both the stream and the transcript hold it.

use baton_core::run::CallId;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::tokens::Usage;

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
            Some(Content::Other(_)) | None => &[],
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
