//! What a keeper and a launcher say to each other.
//!
//! The launcher connects, so the engine's environment travels over a socket: never in an
//! argument, and never through a file or a multiplexer.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// A process's whole environment. `Debug` shows no value, so a secret can't reach a log.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<(OsString, OsString)>", into = "Vec<(OsString, OsString)>")]
pub struct Environment(pub BTreeMap<OsString, OsString>);

impl Environment {
    /// A variable that is set, is text and is not empty.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(std::ffi::OsStr::new(name))?.to_str().filter(|value| !value.is_empty())
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.0.insert(name.into(), value.into());
    }

    pub fn remove(&mut self, name: &str) {
        self.0.remove(std::ffi::OsStr::new(name));
    }
}

impl From<Vec<(OsString, OsString)>> for Environment {
    fn from(pairs: Vec<(OsString, OsString)>) -> Self {
        Self(pairs.into_iter().collect())
    }
}

impl From<Environment> for Vec<(OsString, OsString)> {
    fn from(environment: Environment) -> Self {
        environment.0.into_iter().collect()
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Environment({} variables)", self.0.len())
    }
}

/// What holds the floor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FloorLevel {
    /// The sandbox, behind the gate.
    Kernel,
    /// The gate alone.
    Gate,
}

impl FloorLevel {
    /// What it means, for somebody who does not know the word.
    pub fn protection(self) -> &'static str {
        match self {
            Self::Kernel => "a sandbox keeps the agent from Baton's rules and records",
            Self::Gate => {
                "no sandbox: only the check on each tool call guards Baton's rules and records"
            }
        }
    }
}

/// What the sandbox keeps from a process tree. Everything else is as outside.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SandboxSpec {
    /// Can't be written, removed or renamed, whether or not they exist yet.
    pub read_only: Vec<PathBuf>,
    /// Writable again, though under a read-only path. A missing one is made, as a folder.
    pub writable: Vec<PathBuf>,
    /// Out of reach, with every socket and lock under them. An empty folder stands in for each, which
    /// the tree may write in unless the path is read-only too.
    pub hidden: Vec<PathBuf>,
    /// Readable again, though under a hidden path.
    pub visible: Vec<PathBuf>,
    /// Writable folders that stand in for others.
    pub replaced: Vec<Replacement>,
    /// Folders that are covered last, over all of the above.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub covered: Vec<Cover>,
}

/// A folder in whose place another is seen, read-only.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cover {
    pub folder: PathBuf,
    pub with: PathBuf,
    /// Where the real folder can still be read.
    pub original: Option<PathBuf>,
    /// Real folders under it that stay in their place, writable.
    pub writable: Vec<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replacement {
    pub target: PathBuf,
    pub with: PathBuf,
}

/// One engine process to start.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub cwd: PathBuf,
    pub env: Environment,
    /// `None` where the gate alone holds the floor.
    #[serde(rename = "walls")]
    pub sandbox: Option<SandboxSpec>,
    /// Text for the person, printed before an engine in a terminal starts.
    pub banner: Option<String>,
}

/// Which multiplexer the person wants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MuxDriver {
    #[default]
    Detect,
    Tmux,
    Zellij,
    None,
}

/// What one file says of where panes open.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MuxOptions {
    pub driver: Option<MuxDriver>,
    pub space: Option<String>,
    pub tab: Option<String>,
}

impl MuxOptions {
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Multiplexer {
    Tmux,
    Zellij,
}

/// The program's name.
impl fmt::Display for Multiplexer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Tmux => "tmux",
            Self::Zellij => "zellij",
        })
    }
}

/// A pane in a multiplexer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pane {
    pub multiplexer: Multiplexer,
    /// The multiplexer's own id, such as tmux's `%3`.
    pub id: String,
}

/// Where a launcher's engines run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TerminalKind {
    /// On the launcher's standard streams, which are the keeper's pipes.
    Headless,
    /// In the terminal of the command that asked for it.
    Here,
    Pane(Pane),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    Code(i32),
    Signal(i32),
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exit code {code}"),
            Self::Signal(signal) => write!(f, "signal {signal}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToLauncher {
    /// Takes the conversation's lock and starts an engine. Answered by `Started` or `Failed`.
    Launch(Box<Launch>),
    /// Ends the engine and all that it started. Answered by `Exited`; ignored with no engine.
    Stop,
    /// With no engine running: prints `notice`, then asks whether to hand the run back.
    OfferHandBack { notice: String },
    /// Stops any engine, prints `last_message` in a terminal, and exits.
    Close {
        #[serde(rename = "farewell")]
        last_message: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FromLauncher {
    /// First on every connection. `running` is true when a new keeper finds an engine at work.
    Attach {
        #[serde(rename = "seat")]
        terminal_kind: TerminalKind,
        running: bool,
    },
    Started,
    Failed {
        reason: String,
    },
    /// No process of the engine is left, and the conversation's lock is free.
    /// `closed` says that the terminal has gone, so the launcher is about to exit too.
    Exited {
        exit: Exit,
        closed: bool,
    },
    /// The person pressed a key in the terminal. Sent at most twice a second.
    Typed,
    /// The person accepted the offer. One who declines makes the launcher exit.
    HandBack {
        summary: Option<String>,
    },
}
