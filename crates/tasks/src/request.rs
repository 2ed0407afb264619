//! Every operation of `memprove` as one value, which can cross a keeper's socket.

use baton_core::ids::{RunId, SessionId, StreamId, TaskNumber};
use baton_core::task::pack::Selection;
use baton_core::task::{Caller, EvidenceNumber, Observation, Role, SessionRef, StatementNumber};
use serde::{Deserialize, Serialize};

/// The run that a request comes from. Its keeper knows this; the caller cannot claim it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallingRun {
    pub run: RunId,
    pub task: StreamId,
    /// The run's Session. It is `None` once the run has ended, while its pane is still open.
    pub session: Option<SessionId>,
    /// Whether the keeper's own check decides when the Task is complete.
    pub checked: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub caller: Caller,
    pub task: Option<TaskNumber>,
    pub operation: Operation,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Begin(Begin),
    /// Asks whether Evidence could be recorded, before a command takes its time.
    PrepareEvidence,
    /// The hashes of the large files under these paths, for the process that makes Evidence.
    KnownHashes {
        scope: Vec<String>,
    },
    RecordEvidence(Box<Observation>),
    Checkpoint(Checkpoint),
    Decide(Decision),
    /// Ends `session`, or else the caller's own.
    End {
        session: Option<SessionRef>,
        abandoned: bool,
        reason: Option<String>,
    },
    Complete,
    Close {
        reason: String,
    },
    Reopen,
    Pack(PackQuery),
    /// The opening alone, or how to start where there is no Task.
    Context,
    ShowEvidence(EvidenceRef),
    List,
    Verify,
    Export,
    Import {
        export: String,
    },
    /// What the SessionStart hook prints, within `limit` UTF-16 units.
    ClientStarted {
        limit: usize,
    },
    /// The client left its conversation: for good, or to go on in another.
    ClientLeft {
        quit: bool,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Begin {
    pub new_task: Option<String>,
    pub goal: Option<String>,
    pub check: Option<String>,
    pub role: Option<Role>,
    pub parent: Option<SessionRef>,
    pub takeover: bool,
    pub previous_run_gone: bool,
}

impl Begin {
    /// Whether it says that somebody dispatched the caller.
    pub fn is_for_sub_agent(&self) -> bool {
        self.role == Some(Role::SubAgent) || self.parent.is_some()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Checkpoint {
    pub facts: Vec<Fact>,
    pub open: Vec<String>,
    pub next: Option<String>,
    pub supersedes: Vec<StatementNumber>,
    pub withdraw: Vec<Withdrawal>,
    pub reaffirm: Vec<StatementNumber>,
    /// What `reaffirm` cites, in place of each fact's own commands run again.
    pub reaffirm_on: Vec<EvidenceRef>,
    pub reaffirm_all: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fact {
    pub text: String,
    pub evidence: Vec<EvidenceRef>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Withdrawal {
    pub statement: StatementNumber,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    pub text: String,
    pub rationale: Option<String>,
    pub supersedes: Vec<StatementNumber>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EvidenceRef {
    /// The last Evidence that the caller's Session recorded.
    Last,
    Number(EvidenceNumber),
}

impl std::str::FromStr for EvidenceRef {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim().eq_ignore_ascii_case("last") {
            Ok(Self::Last)
        } else {
            text.parse().map(Self::Number)
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct PackQuery {
    pub budget: Option<usize>,
    pub selection: Selection,
    /// Also returns every Session and selected statement as data, whatever the budget.
    pub with_data: bool,
}
