//! Reading the conversations that Codex has stored.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use baton_core::ids::ConversationId;
use baton_core::run::Message;
use serde_json::Value;

use super::files::Files;
use crate::traits::FoundConversation;

/// The conversations that were started in `top` or under it, the one last written to first.
pub fn started_in<'a>(
    top: &'a Path,
    files: &Files,
) -> impl Iterator<Item = FoundConversation> + use<'a> {
    let (mut rollouts, names): (Vec<_>, _) = (files.rollouts().collect(), names(files));
    rollouts.sort_by_cached_key(|path| path.metadata().and_then(|file| file.modified()).ok());
    rollouts.into_iter().rev().filter_map(move |rollout| {
        let mut rows = rows(&rollout);
        let meta = rows.next()?["payload"].take();
        let (id, folder) = (meta["id"].as_str()?, Path::new(meta["cwd"].as_str()?));
        if !folder.starts_with(top) || meta["source"].get("subagent").is_some() {
            return None;
        }
        let first_prompt = rows.find_map(|row| prompt(&row))?;
        let name = names.get(id).cloned();
        Some(FoundConversation { id: id.parse().ok()?, folder: folder.into(), name, first_prompt })
    })
}

/// The messages among `read` that the model would not be sent again with the conversation.
pub fn missing_messages(files: &Files, id: ConversationId, read: &[Message]) -> Vec<Message> {
    let mut sought: Vec<_> = read.iter().collect();
    for row in files.rollout(id).iter().flat_map(|rollout| rows(rollout)) {
        if sought.is_empty() {
            break;
        }
        if row["type"] == "response_item" && row["payload"]["role"] != "assistant" {
            let said = text_of(&row["payload"]);
            sought.retain(|message| !said.contains(message.text.trim()));
        }
    }
    sought.into_iter().cloned().collect()
}

/// The latest name of each conversation that has one, by its id.
fn names(files: &Files) -> HashMap<String, String> {
    let name = |row: Value| Some((row["id"].as_str()?.into(), row["thread_name"].as_str()?.into()));
    rows(&files.folder.join("session_index.jsonl")).filter_map(name).collect()
}

fn rows(file: &Path) -> impl Iterator<Item = Value> + use<> {
    let lines = File::open(file).into_iter().flat_map(|file| BufReader::new(file).split(b'\n'));
    lines.map_while(Result::ok).filter_map(|line| serde_json::from_slice(&line).ok())
}

/// What the person typed. The model's messages from the user also have what Codex adds itself.
fn prompt(row: &Value) -> Option<String> {
    let event = row.get("payload").filter(|_| row["type"] == "event_msg")?;
    match event["type"].as_str()? {
        "item_completed" if event["item"]["type"] == "UserMessage" => Some(text_of(&event["item"])),
        "user_message" => event["message"].as_str().map(str::to_owned),
        _ => None,
    }
}

fn text_of(message: &Value) -> String {
    let parts = message["content"].as_array().into_iter().flatten();
    parts.filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n")
}
