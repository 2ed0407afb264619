//! The person's Codex, as one environment finds it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use baton_core::failure::Failure;
use baton_core::ids::ConversationId;
use baton_core::launch::{Environment, TerminalKind};
use baton_core::project::Project;
use baton_core::run::Message;

use super::files::Files;
use super::{conversations, headless, login, pane, project_files, versions};
use crate::check::Check;
use crate::traits::{FoundConversation, Installation, LaunchRequest, PreparedEngine};

pub struct CodexInstallation {
    program: PathBuf,
    version: String,
    files: Files,
}

impl CodexInstallation {
    pub fn find(env: &Environment, home: &Path) -> Result<Self, Failure> {
        let program = versions::find_program(env)?;
        let version = versions::check(&program, env)?;
        Ok(Self { program, version, files: Files::of(env, home) })
    }
}

impl Installation for CodexInstallation {
    fn program(&self) -> &Path {
        &self.program
    }

    fn version(&self) -> &str {
        &self.version
    }

    fn can_resume(&self, conversation: ConversationId) -> bool {
        self.files.rollout(conversation).is_some()
    }

    fn forgotten(&self, conversation: ConversationId, read: &[Message]) -> Vec<Message> {
        conversations::missing_messages(&self.files, conversation, read)
    }

    fn conversations<'a>(&self, top: &'a Path) -> Box<dyn Iterator<Item = FoundConversation> + 'a> {
        Box::new(conversations::started_in(top, &self.files))
    }

    fn notice(&self, project: &Project) -> Option<String> {
        pane::notice(&self.files, project)
    }

    fn checks(&self, _: &Environment) -> Vec<Check> {
        vec![Check::new("codex-login", login::check(&self.files))]
    }

    fn project_files(
        &self,
        top: &Path,
        subfolder: Option<&Path>,
        listed: &BTreeSet<PathBuf>,
    ) -> BTreeSet<PathBuf> {
        crate::project_files::find(
            &project_files::LAYOUT,
            top,
            subfolder,
            listed,
            &self.files.folder,
        )
    }

    fn written_paths(&self, _: &Environment, _: &Project) -> Vec<PathBuf> {
        vec![self.files.folder.clone()]
    }

    fn launch(&self, request: LaunchRequest<'_>) -> Result<PreparedEngine, Failure> {
        match request.start.terminal_kind {
            TerminalKind::Headless => Ok(headless::launch(&self.program, request)),
            _ => pane::launch(&self.program, request),
        }
    }
}
