//! Finding a conversation that the person had in plain `claude`.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use baton_core::ids::ConversationId;
use serde::Deserialize;
use serde_json::Value;

use super::Claude;

/// The shortest start of an id that names a conversation.
const SHORTEST_ID: usize = 4;

#[derive(Clone, Debug)]
pub struct Conversation {
    pub id: ConversationId,
    /// Where `claude` was started.
    pub folder: PathBuf,
    pub name: Option<String>,
    pub first_prompt: String,
}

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

impl Conversation {
    /// By its name, its id or the start of that.
    pub fn is_called(&self, wanted: &str) -> bool {
        let by_id =
            wanted.len() >= SHORTEST_ID && self.id.to_string().starts_with(&wanted.to_lowercase());
        by_id || self.name.as_deref() == Some(wanted)
    }

    /// `None` for one from outside `top`, and for one in which the person never said anything.
    fn read(transcript: &Path, top: &Path) -> Option<Self> {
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
        Some(Self { id, folder: folder?, name, first_prompt: first_prompt? })
    }
}

impl Row {
    /// The engine puts tags around what it adds itself, such as a slash command's output.
    fn prompt(&self) -> Option<String> {
        let content = &self.message["content"];
        let blocks =
            content.as_array().into_iter().flatten().filter_map(|block| block["text"].as_str());
        let typed = content.as_str().into_iter().chain(blocks).find(|text| !text.starts_with('<'));
        typed.filter(|_| self.r#type == "user" && !self.is_meta).map(str::to_owned)
    }
}

impl Claude {
    /// Those that were started in `top` or under it, the one last written to first.
    pub fn conversations<'a>(&self, top: &'a Path) -> impl Iterator<Item = Conversation> + use<'a> {
        let mut transcripts = self.files.transcripts();
        transcripts
            .sort_by_cached_key(|path| path.metadata().and_then(|file| file.modified()).ok());
        transcripts
            .into_iter()
            .rev()
            .filter_map(move |transcript| Conversation::read(&transcript, top))
    }
}
