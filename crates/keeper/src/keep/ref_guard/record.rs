//! What the guard knows of the refs, in a file that the next keeper goes on from.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use baton_core::ids::CommitId;
use baton_workspace::{GitConfig, LOST_REFS, RefName};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// Something of the agent's has started since the refs were last compared at rest.
    pub is_guarding: bool,
    #[serde(with = "pairs")]
    pub refs: BTreeMap<RefName, Entry>,
    /// The losses that the person has yet to be told of.
    pub losses: Vec<Loss>,
    /// The losses that they have been told of since the run was last at rest.
    pub kept: Vec<Loss>,
    /// How many times the person has been told of losses.
    pub reports: u32,
    /// The notes that may not be in the inbox yet.
    pub notes: Vec<String>,
    /// What refs held before a change that was probably the person's.
    pub dropped: Vec<(RefName, CommitId)>,
    /// The shared config when it was last read. It may hold a token, so it is not stored.
    #[serde(skip)]
    pub config: Option<GitConfig>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// Where the ref was at the last comparison.
    pub seen: Option<CommitId>,
    /// Where the person last put it. `None` for one that the run made.
    pub persons: Option<CommitId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stash_message: Option<String>,
}

/// A ref that the run has deleted, or moved off the person's commit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loss {
    pub name: RefName,
    pub id: CommitId,
    pub stash_message: Option<String>,
    /// The ref that is to hold it.
    pub kept_as: String,
}

impl Record {
    pub fn read(file: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(file).ok()?).ok()
    }

    pub fn write(&self, file: &Path) -> io::Result<()> {
        let partial = file.with_added_extension("partial");
        let mut written = File::create(&partial)?;
        written.write_all(&serde_json::to_vec(self)?)?;
        written.sync_data()?;
        fs::rename(partial, file)
    }

    /// The refs of the next report. Below it a ref has its own full name, so that one refspec
    /// restores them all.
    pub fn report_refs(&self, run: &str) -> String {
        format!("{LOST_REFS}/{run}/{}", self.reports + 1)
    }

    /// The person's commits that are where they put them.
    pub fn intact(&self) -> impl Iterator<Item = &CommitId> {
        self.refs.values().filter(|it| it.seen == it.persons).filter_map(|it| it.persons.as_ref())
    }
}

/// A map as a list of pairs, since JSON has only strings for keys.
mod pairs {
    use serde::{Deserializer, Serializer};

    use super::{BTreeMap, Deserialize, Entry, RefName};

    type Map = BTreeMap<RefName, Entry>;

    pub fn serialize<S: Serializer>(map: &Map, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(map)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Map, D::Error> {
        Vec::<(RefName, Entry)>::deserialize(deserializer).map(Map::from_iter)
    }
}
