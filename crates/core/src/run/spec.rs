//! What a run was asked to do. It is fixed once the run has started.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Budget, CheckOptions, IssueLink, ModelOptions, PullRequestOptions, SafeOutputOptions};
use crate::evidence::mask_prose;
use crate::ids::{CommitId, ConversationId, EngineId, RunId, StreamId};
use crate::launch::MuxOptions;
use crate::project::Project;
use crate::record::Digest;
use crate::text;
use crate::tool_limits::ToolLimits;

/// The longest prompt, guidance or summary, in bytes. A pane gets its prompt as one argument,
/// which Linux limits to 128 KiB.
pub const PROMPT_LIMIT: usize = 100_000;

/// The prompt of a run that continues a Task, where the person gives none.
pub const CONTINUE: &str = "Continue this Task from where its Pack says that it stands.";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spec {
    pub id: RunId,
    pub name: String,
    pub prompt: String,
    pub mode: Mode,
    #[serde(default, skip_serializing_if = "EngineChoice::is_default")]
    pub engines: EngineChoice,
    /// The model and the effort that it starts with. [`super::Run::model`] has the present ones.
    pub model: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effort: Option<String>,
    pub project: Project,
    pub workdir: PathBuf,
    /// `None` in a plain folder, where the run works in place.
    pub worktree: Option<Worktree>,
    pub task: StreamId,
    /// The name of the run's Sessions, unique to this run and machine.
    pub agent: String,
    pub budget: Budget,
    pub on_ask: OnAsk,
    /// The shell line whose pass completes the run, until `lk resume --until` gives it another.
    pub until: Option<String>,
    #[serde(default, skip_serializing_if = "CheckOptions::is_default")]
    pub check: CheckOptions,
    /// It recovers from failures, although it may have neither a check nor a workflow.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub recover: bool,
    pub workflow: Option<Workflow>,
    /// The Task was there before the run.
    pub continues_task: bool,
    /// The Task is on a team's server. Where that is, is never written down.
    pub shared_ledger: bool,
    pub adopted: Option<Adopted>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub issue: Option<IssueLink>,
    /// `Some` if it opens a pull request when it completes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pull_request: Option<PullRequestOptions>,
    /// The run whose work it starts from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub builds_on: Option<RunId>,
    /// Where its panes open, as far as its workflow overrides the config.
    #[serde(default, skip_serializing_if = "MuxOptions::is_default")]
    pub mux: MuxOptions,
}

impl Spec {
    /// The start of its prompt, or its issue's title, with the known shapes of secrets masked.
    pub fn title(&self) -> String {
        let issue = self.issue.as_ref().map(|issue| format!("#{} {}", issue.number, issue.title));
        text::gist(&mask_prose(issue.as_ref().unwrap_or(&self.prompt)), 80)
    }

    /// The name of the Sessions in which `engine` has the work.
    pub fn agent_name(&self, engine: EngineId) -> String {
        let agent = &self.agent;
        if engine == EngineId::default() { agent.clone() } else { format!("{agent}/{engine}") }
    }

    /// Whether a Session with this name is one of the run's agents'.
    pub fn is_own_agent(&self, name: Option<&String>) -> bool {
        EngineId::ALL.into_iter().any(|engine| name == Some(&self.agent_name(engine)))
    }

    /// The run's name within its repository, where a number may repeat across homes.
    pub fn unique_name(&self) -> String {
        format!("{}-{:.6}", self.id, Digest::of(&self.agent))
    }

    /// `None` where the run may use any tool.
    pub fn tool_limits(&self) -> Option<&ToolLimits> {
        self.workflow.as_ref().map(|workflow| &workflow.tools).filter(|it| !it.is_unlimited())
    }

    /// Whether its workflow limits its tools, or has effects that policy must judge.
    pub fn has_workflow_limits(&self) -> bool {
        self.tool_limits().is_some()
            || self.workflow.as_ref().is_some_and(|workflow| !workflow.safe_outputs.is_empty())
    }

    /// See [`Workflow::is_remote`]. No keeper of such a run gets a forge's token.
    pub fn is_remote(&self) -> bool {
        self.workflow.as_ref().is_some_and(|workflow| workflow.is_remote)
    }

    pub fn subfolder(&self) -> Option<&Path> {
        self.worktree.as_ref()?.subfolder.as_deref()
    }

    /// The folder in which each of the run's engines starts.
    pub fn start_folder(&self) -> PathBuf {
        self.subfolder().map_or_else(|| self.workdir.clone(), |folder| self.workdir.join(folder))
    }
}

/// Which engines a run was set up to use.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct EngineChoice {
    /// The one that it starts with. [`super::Run::engine`] is the present one.
    pub first: EngineId,
    /// The run goes from either of the two to the other when one is out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fallback: Option<EngineId>,
    /// What the config chose for the other engines, in case the run switches.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub models: BTreeMap<EngineId, ModelOptions>,
}

impl EngineChoice {
    fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

/// The refs under this hold the last checkpoint commit of each of the Task's runs, on a team's remote.
pub fn sync_refs(task: StreamId) -> String {
    format!("refs/baton/tasks/{task}")
}

/// The person's own conversation, of which the run's is a fork.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Adopted {
    pub conversation: ConversationId,
    /// The top of the working copy that it was in.
    pub folder: PathBuf,
    /// The start of its first prompt.
    pub about: String,
}

/// The workflow that a run came from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Workflow {
    pub name: String,
    pub tags: Vec<String>,
    /// How many runs led to this one, each by triggering the next.
    pub depth: u32,
    /// The number of the firing that it is for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub firing: Option<u32>,
    #[serde(default, skip_serializing_if = "ToolLimits::is_unlimited")]
    pub tools: ToolLimits,
    #[serde(default, skip_serializing_if = "SafeOutputOptions::is_empty")]
    pub safe_outputs: SafeOutputOptions,
    /// Whether an event from elsewhere led to it, so that its prompt may have anybody's words.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_remote: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Worktree {
    pub branch: String,
    /// The commit that the run started from. [`super::Work::base`] follows updates.
    pub base: CommitId,
    /// The branch that it started from.
    pub from: Option<String>,
    /// The working copy that it was started in.
    pub checkout: PathBuf,
    /// Where in that working copy it was started, from the top. `None` for the top itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subfolder: Option<PathBuf>,
    /// Untracked files of that checkout that look like credentials. The worktree gets a copy of
    /// each, and no commit does.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kept_out: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Headless,
    Attended,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Headless => "headless",
            Self::Attended => "attended",
        })
    }
}

/// What becomes of a call or a question that needs the person.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnAsk {
    #[default]
    Wait,
    Deny,
}
