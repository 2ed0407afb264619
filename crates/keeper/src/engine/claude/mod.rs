//! Claude Code. All that is particular to it is in this module and in memprove's installer.

mod calls;
mod command;
mod conversations;
mod dialogue;
mod faults;
mod files;
mod guard;
mod hooks;
mod lines;
mod message;
mod stream;
mod tokens;
mod watch;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use baton_core::failure::{Context, Failure};
use baton_core::ids::ConversationId;
use baton_core::launch::Environment;
use baton_core::project::Project;
use baton_core::run::Message;
use baton_core::text;

pub use dialogue::Dialogue;
pub use hooks::hook_failure;

/// The release that the tests run. The gate relies on parts of the protocol that earlier ones lack.
const OLDEST: [u32; 3] = [2, 1, 358];

/// The person's Claude Code, as one environment finds it.
#[derive(Clone, Debug)]
pub struct Claude {
    pub program: PathBuf,
    pub version: String,
    files: files::Files,
}

impl Claude {
    pub fn find(env: &Environment, home: &Path) -> Result<Self, Failure> {
        let program = crate::programs::installed("claude", env).ok_or_else(|| {
            Failure::new("Claude Code is not installed: there is no `claude` on PATH")
                .hint("install it with `npm install -g @anthropic-ai/claude-code`")
        })?;
        let output = Command::new(&program)
            .arg("--version")
            .env_clear()
            .envs(&env.0)
            .stdin(Stdio::null())
            .output()
            .context(format_args!("could not run {}", program.display()))?;
        let printed = String::from_utf8_lossy(&output.stdout);
        let version = printed.split_whitespace().next().unwrap_or_default().to_owned();
        let numbers: Option<Vec<u32>> =
            version.split(['.', '-']).take(3).map(|n| n.parse().ok()).collect();
        let Some(numbers) = numbers.filter(|_| output.status.success()) else {
            let said =
                text::gist(&(printed.clone() + String::from_utf8_lossy(&output.stderr)), 200);
            let failure =
                Failure::new(format!("`{} --version` gave no version: {said}", program.display()));
            return Err(failure.hint("reinstall Claude Code"));
        };
        if numbers.as_slice() < OLDEST.as_slice() {
            let oldest = OLDEST.map(|number| number.to_string()).join(".");
            let failure =
                format!("Claude Code {version} is too old: Baton needs {oldest} or later");
            return Err(Failure::new(failure).hint("run `claude update`"));
        }
        Ok(Self { program, version, files: files::Files::of(env, home) })
    }

    pub fn can_resume(&self, conversation: ConversationId) -> bool {
        self.files.holds(conversation)
    }

    /// Those of the messages that a conversation has read and, if it is resumed, will not have.
    pub fn forgotten(&self, conversation: ConversationId, read: &[Message]) -> Vec<Message> {
        self.files.lacks(conversation, read)
    }

    /// What to tell a person before the engine opens in a terminal, if anything.
    pub fn notice(&self, project: &Project) -> Option<String> {
        (!self.files.trusts(project)).then(|| {
            "Claude Code will first ask whether you trust this folder. That is yours to answer, \
             and its default is to exit."
                .into()
        })
    }

    /// The folder in which the engine posts its status. Every sandboxed engine has the same pid,
    /// and so the same file name there, so each run needs a folder of its own in its place.
    pub fn status_folder(&self) -> PathBuf {
        self.files.statuses()
    }
}
