//! Reading Claude Code's own files.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use baton_core::ids::ConversationId;
use baton_core::launch::Environment;
use baton_core::project::Project;
use baton_core::run::Message;
use serde::Deserialize;

use crate::traits::StatusFolder;

pub const CONFIG_VARIABLE: &str = "CLAUDE_CONFIG_DIR";

pub fn status_folder(status: StatusFolder<'_>) -> PathBuf {
    match status {
        StatusFolder::Private(folder) => folder.to_owned(),
        StatusFolder::Shared { env, home } => Files::of(env, home).statuses(),
    }
}

#[derive(Clone, Debug)]
pub struct Files {
    /// The folder of the person's settings and conversations.
    pub folder: PathBuf,
    /// Claude Code's own state, with trust and the MCP servers of local scope.
    pub state: PathBuf,
    pub home: PathBuf,
}

impl Files {
    pub fn of(env: &Environment, home: &Path) -> Self {
        let moved = env.get(CONFIG_VARIABLE).map(Path::new);
        Self {
            folder: moved.map_or_else(|| home.join(".claude"), Path::to_owned),
            state: moved.unwrap_or(home).join(".claude.json"),
            home: home.to_owned(),
        }
    }

    pub fn statuses(&self) -> PathBuf {
        self.folder.join("sessions")
    }

    /// The folder that has a folder of transcripts for each project.
    pub fn projects(&self) -> PathBuf {
        self.folder.join("projects")
    }

    /// The transcripts of every folder's conversations.
    pub fn transcripts(&self) -> Vec<PathBuf> {
        entries(&self.projects()).flat_map(|project| files_in(&project, "jsonl")).collect()
    }

    /// Whether the conversation has a transcript with a message in it. In a terminal, the engine's
    /// exit code for a missing one is the same as for a declined trust dialog, so this asks first.
    pub fn has_transcript(&self, conversation: ConversationId) -> bool {
        self.rows(conversation).any(|row| has_type(&row, &["user"]))
    }

    /// An engine that is stopped in the middle of a turn reports no cost, but writes it here.
    pub fn saved_cost(&self, conversation: ConversationId) -> Option<f64> {
        let is_cost = |row: &String| row.contains("totalCostUSD") && has_type(row, &["cost-state"]);
        let row = self.rows(conversation).filter(is_cost).last()?;
        serde_json::from_str::<serde_json::Value>(&row).ok()?["totalCostUSD"].as_f64()
    }

    /// The messages among `read` that the model would not be sent again with the conversation.
    pub fn missing_messages(&self, conversation: ConversationId, read: &[Message]) -> Vec<Message> {
        let as_stored = |text: &str| {
            let quoted = serde_json::Value::from(text.trim()).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        };
        // One of the engine's own commands is stored in another form.
        let plain = read.iter().filter(|message| !message.text.starts_with('/'));
        let mut sought: Vec<_> = plain.map(|message| (message, as_stored(&message.text))).collect();
        for row in self.rows(conversation) {
            // Other rows have a message from when it is queued, which may be long before it is read.
            sought.retain(|(_, stored)| {
                !(row.contains(stored) && has_type(&row, &["user", "attachment"]))
            });
            if sought.is_empty() {
                break;
            }
        }
        sought.into_iter().map(|(message, _)| message.clone()).collect()
    }

    fn rows(&self, conversation: ConversationId) -> impl Iterator<Item = String> {
        entries(&self.projects())
            .filter_map(move |project| {
                File::open(project.join(format!("{conversation}.jsonl"))).ok()
            })
            .flat_map(|file| BufReader::new(file).split(b'\n').map_while(Result::ok))
            .map(|row| String::from_utf8_lossy(&row).into_owned())
    }

    /// Whether the person has accepted the trust dialog for the project.
    /// Trust is kept for a repository's main checkout. A plain folder also inherits it.
    pub fn trusts(&self, project: &Project) -> bool {
        #[derive(Deserialize)]
        struct State {
            projects: HashMap<PathBuf, Folder>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Folder {
            #[serde(default)]
            has_trust_dialog_accepted: bool,
        }
        let bytes = std::fs::read(&self.state).unwrap_or_default();
        let Ok(state) = serde_json::from_slice::<State>(&bytes) else { return false };
        let reach = if project.is_git() { 1 } else { usize::MAX };
        let mut folders =
            project.root.ancestors().take(reach).filter_map(|f| state.projects.get(f));
        folders.any(|folder| folder.has_trust_dialog_accepted)
    }
}

/// A settings file's content, or null if it can't be read.
pub fn read_settings(file: &Path) -> serde_json::Value {
    let text = file.is_file().then(|| std::fs::read_to_string(file).ok()).flatten();
    serde_json::from_str(text.unwrap_or_default().trim_start_matches('\u{feff}'))
        .unwrap_or_default()
}

fn has_type(row: &str, types: &[&str]) -> bool {
    #[derive(Deserialize)]
    struct Row {
        r#type: String,
    }
    serde_json::from_str::<Row>(row).is_ok_and(|row| types.contains(&row.r#type.as_str()))
}

/// `None` for a file that is missing or is not JSON.
pub fn read_json(file: &Path) -> Option<serde_json::Value> {
    Some(read_settings(file)).filter(|content| !content.is_null())
}

pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub fn files_in(folder: &Path, extension: &'static str) -> impl Iterator<Item = PathBuf> + use<> {
    entries(folder).filter(move |path| path.extension().is_some_and(|found| found == extension))
}
