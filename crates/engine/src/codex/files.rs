//! Where Codex keeps its own files.

use std::path::{Path, PathBuf};

use baton_core::ids::ConversationId;
use baton_core::launch::Environment;
use toml_edit::DocumentMut;

pub const HOME_VARIABLE: &str = "CODEX_HOME";

#[derive(Clone, Debug)]
pub struct Files {
    /// The folder of the person's settings, login and conversations.
    pub folder: PathBuf,
}

impl Files {
    pub fn of(env: &Environment, home: &Path) -> Self {
        Self { folder: env.get(HOME_VARIABLE).map_or_else(|| home.join(".codex"), PathBuf::from) }
    }

    /// The person's `config.toml`. One that is missing or broken counts as empty.
    pub fn config(&self) -> DocumentMut {
        let text = std::fs::read_to_string(self.folder.join("config.toml")).unwrap_or_default();
        text.parse().unwrap_or_default()
    }

    /// The file of each conversation. They are kept by year, month and day.
    pub fn rollouts(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let files = entries(self.folder.join("sessions")).flat_map(entries).flat_map(entries);
        files.flat_map(entries).filter(|path| path.extension().is_some_and(|it| it == "jsonl"))
    }

    /// A conversation's file, which appears with its first turn.
    pub fn rollout(&self, conversation: ConversationId) -> Option<PathBuf> {
        let end = format!("-{conversation}.jsonl");
        self.rollouts().find(|path| path.to_string_lossy().ends_with(&end))
    }
}

pub fn entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
