//! Finding a conversation that the person had in plain `claude`.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::traits::FoundConversation;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    r#type: String,
    cwd: Option<PathBuf>,
    custom_title: Option<String>,
    #[serde(default)]
    is_meta: bool,
    #[serde(default)]
    message: Value,
}

/// Returns `None` if the conversation began outside `top`, or the person never said anything in it.
fn read(transcript: &Path, top: &Path) -> Option<FoundConversation> {
    let id = transcript.file_stem()?.to_str()?.parse().ok()?;
    let lines = BufReader::new(File::open(transcript).ok()?).split(b'\n').map_while(Result::ok);
    let (mut folder, mut name, mut first_prompt) = (None, None, None);
    for row in lines.filter_map(|line| serde_json::from_slice::<Row>(&line).ok()) {
        first_prompt = first_prompt.or_else(|| row.prompt());
        name = row.custom_title.or(name);
        folder = folder.or(row.cwd);
        if folder.as_ref().is_some_and(|folder| !folder.starts_with(top)) {
            return None;
        }
    }
    Some(FoundConversation { id, folder: folder?, name, first_prompt: first_prompt? })
}

impl Row {
    /// What the person typed. The engine puts tags around what it adds itself.
    fn prompt(&self) -> Option<String> {
        let content = &self.message["content"];
        let blocks =
            content.as_array().into_iter().flatten().filter_map(|block| block["text"].as_str());
        let typed = content.as_str().into_iter().chain(blocks).find(|text| !text.starts_with('<'));
        typed.filter(|_| self.r#type == "user" && !self.is_meta).map(str::to_owned)
    }
}

/// The conversations that were started in `top` or under it, the one last written to first.
pub fn started_in(
    top: &Path,
    mut transcripts: Vec<PathBuf>,
) -> impl Iterator<Item = FoundConversation> {
    transcripts.sort_by_cached_key(|path| path.metadata().and_then(|file| file.modified()).ok());
    transcripts.into_iter().rev().filter_map(move |transcript| read(&transcript, top))
}
