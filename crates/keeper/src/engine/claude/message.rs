//! A message of the conversation, as both the stream and the transcript hold it.

use baton_core::run::CallId;
use baton_core::run::machine::Signal;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Dialogue;
use super::tokens::Reported;

#[derive(Deserialize)]
pub struct Message {
    pub id: Option<String>,
    pub usage: Option<Reported>,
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
    ToolResult {
        tool_use_id: CallId,
        is_error: Option<bool>,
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

    /// The calls that a user message answers, and whether each went well.
    pub fn results(&self) -> impl Iterator<Item = (CallId, bool)> {
        self.blocks().iter().filter_map(|block| match block {
            Block::ToolResult { tool_use_id, is_error } => {
                Some((tool_use_id.clone(), *is_error != Some(true)))
            }
            Block::Text { .. } | Block::Other => None,
        })
    }
}

impl Dialogue {
    pub(super) fn count(&mut self, message: &Message) {
        if let Some((id, usage)) = message.id.as_ref().zip(message.usage) {
            let added = self.tokens.message(id, usage);
            self.used(added, 0.0);
        }
    }

    /// A subagent's words are for its parent, so only its tokens count.
    pub(super) fn assistant(&mut self, message: &Message, subagent: bool) {
        self.count(message);
        for block in message.blocks().iter().filter(|_| !subagent) {
            if let Block::Text { text } = block
                && !text.trim().is_empty()
            {
                self.signals.push(Signal::Said(text.clone()));
            }
        }
    }
}
