//! What came of running a check again, on a fresh copy of the run's commit.

use serde::{Deserialize, Serialize};

use super::{NewTests, TestChanges};
use crate::ids::CommitId;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Confirmation {
    pub commit: Option<CommitId>,
    #[serde(flatten)]
    pub finding: Finding,
    /// The worktree's dependency folders that the copy was given.
    pub lent: Vec<String>,
    pub new_tests: Option<NewTests>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "finding", rename_all = "snake_case")]
pub enum Finding {
    /// The commit passes, both as it is and under the person's tests.
    Passed,
    /// The commit fails as it is. `lacks` names the worktree's files that it does not hold.
    CommitFails { failure: FailedRun, lacks: Vec<String> },
    /// The commit passes as it is, and fails under the person's tests.
    TestsDiffer {
        failure: FailedRun,
        changes: TestChanges,
        /// Whether the person's tests passed on the code as it was before the run.
        baseline_passed: bool,
        /// The changed files that the person has protected, or edited in a take-over.
        protected: Vec<String>,
    },
    /// No copy can show anything, for this reason.
    NoCopy { why: String },
}

/// A run of a command that did not pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailedRun {
    /// As in "it failed with exit code 1".
    pub result: String,
    /// The end of its output.
    pub tail: String,
}

impl Confirmation {
    pub fn no_copy(commit: Option<CommitId>, why: impl Into<String>) -> Self {
        let finding = Finding::NoCopy { why: why.into() };
        Self { commit, finding, lent: Vec::new(), new_tests: None }
    }
}

impl Finding {
    /// Whether the changed tests look like a shortcut, and not like a rename or a new behaviour.
    pub fn is_suspect(&self) -> bool {
        matches!(self, Self::TestsDiffer { baseline_passed, protected, .. }
            if !baseline_passed || !protected.is_empty())
    }

    pub fn failure(&self) -> Option<&FailedRun> {
        match self {
            Self::CommitFails { failure, .. } | Self::TestsDiffer { failure, .. } => Some(failure),
            Self::Passed | Self::NoCopy { .. } => None,
        }
    }

    pub fn test_changes(&self) -> Option<&TestChanges> {
        match self {
            Self::TestsDiffer { changes, .. } => Some(changes),
            _ => None,
        }
    }
}
