//! Who is calling: the agent, and the client that it calls through.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{SessionRef, quote};
use crate::ids::SessionId;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    #[default]
    Orchestrator,
    SubAgent,
    Human,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Orchestrator => "orchestrator",
            Self::SubAgent => "sub_agent",
            Self::Human => "human",
        })
    }
}

impl FromStr for Role {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let spelled = text.trim().to_lowercase().replace('-', "_");
        [Self::Orchestrator, Self::SubAgent, Self::Human]
            .into_iter()
            .find(|role| role.to_string() == spelled)
            .ok_or_else(|| format!("{text:?} is not a role: orchestrator, sub_agent or human"))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Agent {
    pub name: Option<String>,
    pub role: Role,
    /// The Session that dispatched it, which may be another Task's.
    pub parent: Option<SessionId>,
}

impl Agent {
    /// Formats the agent as `agent「name」(role)`, with `more` after the role.
    pub(super) fn described(&self, more: &str) -> String {
        match &self.name {
            Some(name) => format!("agent{}({}{more})", quote(name), self.role),
            None => format!("an agent with no name ({}{more})", self.role),
        }
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.described(""))
    }
}

/// The context that a Session belongs to.
///
/// Neither field is enough alone: `/clear` gives a process a new conversation and does not tell
/// its MCP servers, and `--resume` gives a conversation a new process.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Client {
    /// `MEMPROVE_CLIENT_SESSION`, else the conversation, else the worktree.
    pub key: String,
    /// The engine's process, in a form that no other process ever has.
    pub process: Option<String>,
}

impl Client {
    /// The client of a keeper's Session and of its children.
    pub fn of_run(session: SessionId) -> Self {
        Self { key: format!("run:{session}"), process: None }
    }

    pub fn same_process(&self, other: &Self) -> bool {
        self.process.is_some() && self.process == other.process
    }

    pub fn is(&self, other: &Self) -> bool {
        self.key == other.key || self.same_process(other)
    }
}

/// All that a request says about its sender.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Caller {
    pub client: Client,
    /// The agent that the client was started as.
    pub given: Agent,
    /// The name on this one call. It tells a subagent from its parent, whose client it shares.
    pub declared_name: Option<String>,
    /// The caller's Session, where it names one.
    pub session: Option<SessionRef>,
}

impl Caller {
    pub fn agent(&self) -> Agent {
        let name = self.declared_name.clone().or_else(|| self.given.name.clone());
        Agent { name, ..self.given }
    }
}
