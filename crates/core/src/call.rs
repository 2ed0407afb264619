//! A tool call as the gate sees it, whichever engine made it, and the gate's answer.

use std::borrow::Cow;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::text::shell_word;

crate::id! {
    /// A tool as policy names it: `bash`, `web-fetch`, `mcp:SERVER/TOOL`.
    ToolName(String)
}

crate::id! {
    /// A rule's `id`, or the name that the loader gave to a rule without one.
    RuleId(String)
}

crate::id! {
    /// The engine's name for one tool call.
    CallId(String)
}

/// An engine's own tools, under the names that policy uses.
#[derive(Clone, Copy, Debug, Default)]
pub struct ToolCatalog {
    /// Tools that change only the engine's own state, such as its to-do list.
    pub bookkeeping: &'static [&'static str],
    /// Tools that run a shell line.
    pub shell: &'static [&'static str],
    /// Tools that read or search a path.
    pub reading: &'static [&'static str],
    /// Tools that change a file.
    pub writing: &'static [&'static str],
    pub others: &'static [&'static str],
    /// Variables in which the engine gives its commands the folder that it started in.
    pub workdir_variables: &'static [&'static str],
    /// Keys in a bookkeeping tool's input with which it does more, such as making a worktree.
    pub acting_inputs: &'static [&'static str],
    /// It has no tool that reads a text file.
    pub reads_through_shell: bool,
}

impl ToolCatalog {
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        let lists = [self.shell, self.reading, self.writing, self.others, self.bookkeeping];
        lists.into_iter().flatten().copied()
    }
}

/// Where an engine writes outside the workdir, in one project. None of it need exist.
#[derive(Clone, Debug, Default)]
pub struct EngineFolders {
    /// The folders in which it has its agent keep notes, such as memory and plans.
    pub notes: Vec<PathBuf>,
    /// Folders in which it makes worktrees for subagents, each with how their names start.
    pub subagent_worktrees: Vec<(PathBuf, &'static str)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolCall {
    pub tool: ToolName,
    /// Where relative paths start.
    pub cwd: PathBuf,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Action {
    /// Runs a shell line.
    Shell { command: String },
    /// Reads or searches a file or folder.
    Read { path: PathBuf },
    /// Replaces a file's whole content.
    Write { path: PathBuf, content: String },
    /// Replaces text in a file. How `old` is matched is up to the engine that made the call.
    Edit { path: PathBuf, old: String, new: String, all: bool },
    /// Changes a file in a way that only the engine can carry out, such as a notebook's cell.
    Modify { path: PathBuf, input: String },
    /// Changes several files at once. `text` is the patch, in the form of the engine that made it.
    Patch { changes: Vec<FileChange>, text: String },
    /// Anything else. `subject` is what the call is about, in a few words; `input` is all of it.
    Other { subject: String, input: String },
}

/// What a patch does to one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum FileChange {
    /// Creates the file, or replaces it whole.
    Add {
        path: PathBuf,
        content: String,
    },
    /// `old` has the lines that go, and `new` those that come.
    Update {
        path: PathBuf,
        moved_to: Option<PathBuf>,
        old: String,
        new: String,
    },
    Delete {
        path: PathBuf,
    },
}

impl FileChange {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        let (path, moved_to) = match self {
            Self::Add { path, .. } | Self::Delete { path } => (path, None),
            Self::Update { path, moved_to, .. } => (path, moved_to.as_ref()),
        };
        [path].into_iter().chain(moved_to)
    }

    /// The tools and actions with which an agent that has no patches would make this change.
    fn as_actions(&self) -> Vec<(&'static str, Action)> {
        let write = |path: &PathBuf, content: &str| {
            ("write", Action::Write { path: path.clone(), content: content.into() })
        };
        let edit = |path: &PathBuf, old: &str, new: &str| {
            let (path, old, new) = (path.clone(), old.into(), new.into());
            ("edit", Action::Edit { path, old, new, all: false })
        };
        let shell = |program: &str| {
            let word = |path: &PathBuf| format!(" {}", shell_word(&path.to_string_lossy()));
            let command = format!("{program} --{}", self.paths().map(word).collect::<String>());
            ("bash", Action::Shell { command })
        };
        match self {
            Self::Add { path, content } => vec![write(path, content)],
            Self::Update { path, moved_to: None, old, new } => vec![edit(path, old, new)],
            Self::Update { path, moved_to: Some(to), old, new } => {
                vec![edit(path, old, new), write(to, new), shell("mv")]
            }
            Self::Delete { path } => vec![edit(path, "", ""), shell("rm")],
        }
    }
}

impl ToolCall {
    /// The calls that policy judges in this one's place. A patch counts as the calls that would
    /// make its changes one by one, so that a rule means the same whichever engine it meets.
    pub fn parts(&self) -> Vec<Cow<'_, Self>> {
        let Action::Patch { changes, .. } = &self.action else { return vec![Cow::Borrowed(self)] };
        let call = |(tool, action): (&str, Action)| {
            Cow::Owned(Self { tool: ToolName(tool.into()), cwd: self.cwd.clone(), action })
        };
        changes.iter().flat_map(FileChange::as_actions).map(call).collect()
    }
}

impl Action {
    /// The files that the call names as those that it changes.
    pub fn changed_paths(&self) -> Vec<&PathBuf> {
        match self {
            Self::Write { path, .. } | Self::Edit { path, .. } | Self::Modify { path, .. } => {
                vec![path]
            }
            Self::Patch { changes, .. } => changes.iter().flat_map(FileChange::paths).collect(),
            Self::Shell { .. } | Self::Read { .. } | Self::Other { .. } => Vec::new(),
        }
    }

    /// The command, or the path with the text that the call would put there.
    pub fn text(&self) -> String {
        match self {
            Self::Shell { command: text } | Self::Patch { text, .. } => text.clone(),
            Self::Read { path } => path.display().to_string(),
            Self::Write { path, content: text }
            | Self::Edit { path, new: text, .. }
            | Self::Modify { path, input: text } => format!("{}\n{text}", path.display()),
            Self::Other { subject, input } => format!("{subject}\n{input}"),
        }
    }

    /// The command, the path, or a few words.
    pub fn subject(&self) -> Cow<'_, str> {
        match self {
            Self::Shell { command: text } | Self::Other { subject: text, .. } => text.into(),
            Self::Read { path }
            | Self::Write { path, .. }
            | Self::Edit { path, .. }
            | Self::Modify { path, .. } => path.to_string_lossy(),
            Self::Patch { .. } => {
                let paths = self.changed_paths().into_iter().map(|path| path.to_string_lossy());
                paths.collect::<Vec<_>>().join(", ").into()
            }
        }
    }
}

impl fmt::Display for ToolCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.tool, self.action.subject())
    }
}

/// How much a call needs the person, from least to most strict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    AutoApprove,
    Notify,
    AskFirst,
    Deny,
}

impl Level {
    pub const ALL: [Self; 4] = [Self::AutoApprove, Self::Notify, Self::AskFirst, Self::Deny];

    pub fn name(self) -> &'static str {
        match self {
            Self::AutoApprove => "auto-approve",
            Self::Notify => "notify",
            Self::AskFirst => "ask-first",
            Self::Deny => "deny",
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The level for one call, and what set it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ruling {
    pub level: Level,
    /// `None` when a default applied.
    pub rule: Option<RuleId>,
    pub reason: Option<String>,
    /// The call touches the floor: no layer, grant or driver relaxes it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub floor: bool,
    /// What settles the call if it is held and nobody answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Timeout>,
}

impl Ruling {
    /// A ruling that is not the floor's, and has no timeout.
    pub fn new(level: Level, rule: Option<RuleId>, reason: Option<String>) -> Self {
        Self { level, rule, reason, floor: false, timeout: None }
    }

    /// ` (rule no-push: a push needs a person)`, or as much of that as there is.
    pub(crate) fn because(&self) -> String {
        let rule = self.rule.as_ref().map(|rule| format!("rule {rule}"));
        let parts: Vec<String> = rule.into_iter().chain(self.reason.clone()).collect();
        if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(": ")) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timeout {
    pub after_ms: u64,
    pub then: OnTimeout,
}

/// From least to most strict. No timeout approves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnTimeout {
    Deny,
    Abort,
}

impl Timeout {
    pub fn after(self) -> Duration {
        Duration::from_millis(self.after_ms)
    }

    /// The shortest time with the strictest outcome, so that no timeout relaxes another.
    pub fn strictest(all: impl IntoIterator<Item = Self>) -> Option<Self> {
        all.into_iter()
            .reduce(|a, b| Self { after_ms: a.after_ms.min(b.after_ms), then: a.then.max(b.then) })
    }
}

impl fmt::Display for OnTimeout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Deny => "denied",
            Self::Abort => "aborted",
        })
    }
}
