//! What every engine offers. Nothing outside an adapter names an engine's tools, files or limits.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use baton_core::call::{EngineFolders, Ruling, ToolCall, ToolCatalog};
use baton_core::failure::Failure;
use baton_core::ids::{ConversationId, EngineId};
use baton_core::launch::{Environment, Launch};
use baton_core::project::Project;
use baton_core::run::machine::{AskId, Response, Signal, Start};
use baton_core::run::notes::MessageBatch;
use baton_core::run::{Message, Run, Spec};
use baton_process::Limit;

use crate::check::Check;
use crate::self_test::SelfTest;
use crate::setup::Integration;

use crate::programs::{Programs, find_on_path};

/// How long a run waits for a background command, which may be a server that never ends.
pub(crate) const BACKGROUND_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(600);

/// The hidden verbs of `lk` through which an engine reaches its keeper.
pub const HOOK_VERB: &str = "__hook";
pub const STATUS_VERB: &str = "__status";
pub const TOOLS_VERB: &str = "__tools";

/// A kind of agent program, whether or not it is installed.
pub trait Engine: Send + Sync {
    fn id(&self) -> EngineId;

    /// Other names that config files may use for it.
    fn aliases(&self) -> &'static [&'static str];

    /// Its name in messages.
    fn display_name(&self) -> &'static str;

    /// How memprove works with it when a person runs it outside Baton.
    fn integration(&self) -> &'static dyn Integration;

    fn self_test(&self) -> &'static dyn SelfTest;

    fn hints(&self) -> Hints;

    /// The environment variables that place its settings and its login. None holds a secret.
    fn config_variables(&self) -> &'static [&'static str];

    fn capabilities(&self) -> Capabilities;

    fn tools(&self) -> ToolCatalog;

    /// Where its agent is meant to write outside the workdir. It may read the engine's settings.
    fn folders(&self, _env: &Environment, _home: &Path, _project: &Project) -> EngineFolders {
        EngineFolders::default()
    }

    /// Whether its program is on `env`'s `PATH`, in whatever version. It runs nothing.
    fn is_installed(&self, env: &Environment) -> bool {
        find_on_path(self.id().as_str(), env).is_some()
    }

    /// Finds the program on `env`'s `PATH`, and runs it to check its version.
    fn find(&self, env: &Environment, home: &Path) -> Result<Arc<dyn Installation>, Failure>;

    /// What a call of one of its file tools would do, without doing it. Fails where the engine
    /// would refuse the call, or where only the engine can carry it out.
    fn file_edits(&self, call: &ToolCall) -> Result<Vec<FileEdit>, Failure>;

    /// What a hook with this input prints, so as to block a call, when it can't get an answer.
    fn hook_failure(&self, input: &str, reason: &str) -> String;

    /// The reason, if what a hook is about to print must be given as its failure instead.
    fn hook_refusal(&self, _printed: &str) -> Option<String> {
        None
    }

    /// The connection to a headless engine that is about to start in `workdir`.
    fn connect(&self, workdir: &Path) -> Box<dyn Connection>;

    /// The connection to an engine in a terminal that an earlier keeper started.
    fn reconnect(&self, workdir: &Path, status: StatusFolder<'_>) -> Box<dyn Connection>;
}

#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    /// Whether it can be told the id of a new conversation. Otherwise it chooses one.
    pub accepts_conversation_id: bool,
    /// Whether it says what its work costs. Otherwise the run's cost is shown as unknown.
    pub reports_cost: bool,
    /// The most text that it adds to a conversation from one hook, in UTF-16 units.
    pub context_limit: usize,
    /// The values of `--effort`, the lowest first.
    pub effort_levels: &'static [&'static str],
}

/// Advice that names an engine's own commands or settings.
#[derive(Clone, Copy, Debug)]
pub struct Hints {
    /// How to find the conversation that `lk adopt` did not.
    pub list_conversations: &'static str,
    /// What to do when the engine's own sandbox keeps a command from the agent socket.
    pub socket_blocked: &'static str,
}

/// An engine as one environment finds it. Its methods read and write files, and so may block.
pub trait Installation: Send + Sync {
    fn program(&self) -> &Path;

    fn version(&self) -> &str;

    fn can_resume(&self, conversation: ConversationId) -> bool;

    /// The messages among `read` that the conversation would lack if it were resumed.
    fn forgotten(&self, conversation: ConversationId, read: &[Message]) -> Vec<Message>;

    /// All that the conversation had cost when its engine last exited, if the engine saves that.
    fn saved_cost(&self, _conversation: ConversationId) -> Option<f64> {
        None
    }

    /// The conversations that were started in `top` or under it, the one last written to first.
    fn conversations<'a>(&self, top: &'a Path) -> Box<dyn Iterator<Item = FoundConversation> + 'a>;

    /// What to tell a person before the engine opens in a terminal, if anything.
    fn notice(&self, project: &Project) -> Option<String>;

    /// The files and links of the working copy at `top` that the engine reads when it is started in
    /// `subfolder`, with those that they name. `listed` has the tracked and the ignored paths, where
    /// a folder stands for all that is in it. All paths count from `top`.
    fn project_files(
        &self,
        _top: &Path,
        _subfolder: Option<&Path>,
        _listed: &BTreeSet<PathBuf>,
    ) -> BTreeSet<PathBuf> {
        BTreeSet::new()
    }

    /// The files and folders that the engine writes outside the workdir. A missing one is a folder.
    fn written_paths(&self, _env: &Environment, _project: &Project) -> Vec<PathBuf> {
        Vec::new()
    }

    /// What this version does less well in this run, as far as the person's settings are concerned.
    fn weaknesses(&self, _spec: &Spec) -> Vec<String> {
        Vec::new()
    }

    /// What `lk doctor` says of its login and its settings. It changes none of the engine's files.
    fn checks(&self, _env: &Environment) -> Vec<Check> {
        Vec::new()
    }

    /// Makes the [`PreparedEngine::gate_trial`] of a launch in a terminal that is about to be asked
    /// for. That launch tries again if this fails, or if its request differs.
    fn try_ahead(&self, _request: &TrialRequest<'_>) {}

    fn launch(&self, request: LaunchRequest<'_>) -> Result<PreparedEngine, Failure>;
}

/// The process to start, and the connection to it.
pub struct PreparedEngine {
    pub launch: Launch,
    /// It must report [`Signal::Gate`] once the engine has shown its gate, and if it loses it.
    pub connection: Box<dyn Connection>,
    /// An engine in a terminal takes prompts that the keeper can't hold back, so the adapter first
    /// tries, without one, whether the gate loads. After a failure no agent starts, and a person
    /// is told what is left of the floor.
    pub gate_trial: Result<(), Failure>,
}

pub struct LaunchRequest<'a> {
    pub run: &'a Run,
    pub start: &'a Start,
    pub programs: &'a Programs,
    /// Where the engine starts: the workdir, or a folder in it.
    pub folder: &'a Path,
    pub env: Environment,
    /// The adapter may add the engine's own folders to it.
    pub sandbox: Option<baton_core::launch::SandboxSpec>,
    /// A folder that the engine can read and can't change.
    pub agent_folder: &'a Path,
    pub status: StatusFolder<'a>,
    pub limit: &'a Limit,
}

/// The parts of a [`LaunchRequest`] that a trial of the gate needs.
pub struct TrialRequest<'a> {
    pub start: &'a Start,
    pub programs: &'a Programs,
    pub env: &'a Environment,
    pub agent_folder: &'a Path,
    pub limit: &'a Limit,
}

/// Where an engine in a terminal posts what it is doing.
#[derive(Clone, Copy)]
pub enum StatusFolder<'a> {
    /// Sandboxed engines all have one pid, so each run gives its engine this folder of its own.
    Private(&'a Path),
    /// The engine's usual folder, as this environment and home folder place it.
    Shared { env: &'a Environment, home: &'a Path },
}

/// A conversation that the person had with the engine alone.
#[derive(Clone, Debug)]
pub struct FoundConversation {
    pub id: ConversationId,
    /// Where the engine was started.
    pub folder: PathBuf,
    pub name: Option<String>,
    pub first_prompt: String,
}

impl FoundConversation {
    /// Whether `wanted` is its name, its id, or at least the first four characters of its id.
    pub fn is_called(&self, wanted: &str) -> bool {
        let by_id = wanted.len() >= 4 && self.id.to_string().starts_with(&wanted.to_lowercase());
        by_id || self.name.as_deref() == Some(wanted)
    }
}

/// One file before and after a call. A file that does not exist yet is empty. `after` is
/// exact; where the call replaces a binary or very large file whole, `before` is only fit to show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileEdit {
    pub path: PathBuf,
    pub before: String,
    pub after: String,
    /// The file is deleted, and `after` is empty.
    pub removes: bool,
}

/// The keeper's side of one engine process. The keeper's loop calls it, so it never waits.
pub trait Connection: Send {
    /// Takes a line from a headless engine's standard output.
    fn read_line(&mut self, line: &[u8], host: &mut dyn Host);

    /// Takes the input of a hook, which waits for an [`Output::Hook`].
    fn read_hook(&mut self, ask: AskId, input: &str, host: &mut dyn Host);

    /// Takes the input of the status line of an engine in a terminal.
    fn read_status_line(&mut self, _input: &str) {}

    /// Gives a headless engine messages for its agent. Never called before it has shown its gate.
    fn deliver(&mut self, batch: MessageBatch);

    /// Returns false if the ask is not this engine's.
    fn respond(&mut self, ask: AskId, response: &Response) -> bool;

    fn key_pressed(&mut self) {}

    /// Whether [`Self::poll`] may find something. False while the engine is idle.
    fn wants_poll(&self) -> bool {
        false
    }

    /// Looks for what the engine has done without reporting it.
    fn poll(&mut self) {}

    fn take_signals(&mut self) -> Vec<Signal>;

    fn take_output(&mut self) -> Vec<Output>;
}

/// What a connection needs from its keeper.
pub trait Host {
    fn new_ask(&mut self) -> AskId;

    fn judge(&self, call: &ToolCall) -> Ruling;

    /// The ruling for a call that the engine's own settings want the person asked about, under
    /// the id `rule`.
    fn judge_asked(&self, call: &ToolCall, rule: &str, reason: &str) -> Ruling;
}

/// Something for the keeper to write.
#[derive(Debug, PartialEq, Eq)]
pub enum Output {
    /// A line for a headless engine's standard input.
    Line(String),
    /// What the hook that asked should print.
    Hook(AskId, String),
}
