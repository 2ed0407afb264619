//! The content of a working copy, and how two contents differ.

use serde::{Deserialize, Serialize};

crate::id! {
    /// A hash of the tracked and untracked files, less the ignored ones. It does not depend on HEAD.
    ContentId(String)
}

/// One file's difference. Paths are relative to the top of the working copy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileChange {
    pub path: String,
    #[serde(flatten)]
    pub kind: ChangeKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "snake_case")]
pub enum ChangeKind {
    Added,
    Changed,
    Renamed { from: String },
    Deleted,
}
