//! A fact, an open item, a decision or the next action.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{EvidenceNumber, SessionNumber, StatementNumber, quote};
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StatementKind {
    Fact,
    OpenItem,
    Decision,
    NextAction,
}

impl fmt::Display for StatementKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Fact => "fact",
            Self::OpenItem => "open item",
            Self::Decision => "decision",
            Self::NextAction => "next action",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    pub number: StatementNumber,
    pub kind: StatementKind,
    pub text: String,
    /// The Session that made the statement. It is `None` only where tampering removed the Session's
    /// beginning.
    pub session: Option<SessionNumber>,
    pub evidence: Vec<EvidenceNumber>,
    pub rationale: Option<String>,
    pub retired: Option<Retired>,
}

/// Why a statement no longer applies.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "how", rename_all = "snake_case")]
pub enum Retired {
    Superseded { by: StatementNumber },
    Withdrawn { reason: String },
    Lapsed,
}

impl fmt::Display for Retired {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Superseded { by } => write!(f, "superseded by {by}"),
            Self::Withdrawn { reason } => write!(f, "withdrawn{}", quote(&text::clip(reason, 500))),
            Self::Lapsed => f.write_str("lapsed"),
        }
    }
}
