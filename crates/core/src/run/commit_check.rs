//! Running a run's check on a commit that is not the run's own, such as a merge of its work.

use serde::{Deserialize, Serialize};

use crate::ids::CommitId;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CommitToCheck {
    pub commit: CommitId,
    /// The commit must also pass with the files that decide the check as this one has them.
    pub tests_from: Option<CommitId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CommitCheck {
    #[serde(flatten)]
    pub checked: CommitToCheck,
    pub tree: String,
    /// Why it did not pass, as in "it failed with exit code 1".
    pub failure: Option<String>,
    /// How many tests passed, where it passed and the runner counts them.
    pub tests_passed: Option<u64>,
    /// The end of the output that explains the result.
    pub output: String,
    /// The worktree's dependency folders that the copy was given.
    pub lent: Vec<String>,
}
