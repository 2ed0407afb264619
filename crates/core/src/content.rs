//! The content of a working copy, and how two contents differ.

use serde::{Deserialize, Serialize};

crate::id! {
    /// Equal exactly when the files are: tracked and untracked, less ignored, whatever HEAD is.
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
