//! What the person has trusted during a run, kept where the agent can't write.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use baton_config::RunFiles;
use baton_core::failure::{Context, Failure};
use serde::{Deserialize, Serialize};

const FILE: &str = "tool-trust.json";

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// Each file, from the checkout's top, with a digest that it had while trusted. The run keeps its
    /// version when the checkout's moves on.
    trusted: BTreeSet<(PathBuf, String)>,
    /// The approvals that were added to direnv's, each with the file that it is for.
    pub approvals: BTreeMap<PathBuf, PathBuf>,
}

impl Record {
    /// One that can't be read trusts nothing.
    pub fn read(files: &RunFiles) -> Self {
        let bytes = fs::read(files.folder.join(FILE)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub fn write(&self, files: &RunFiles) -> Result<(), Failure> {
        let file = files.folder.join(FILE);
        let failed = format!("could not write {}", file.display());
        fs::write(file, serde_json::to_vec(self).context(&failed)?).context(&failed)
    }

    /// Returns whether the person has taken their trust back.
    pub fn note(&mut self, file: &Path, digest: String, is_trusted: bool) -> bool {
        let entry = (file.to_owned(), digest);
        if is_trusted {
            self.trusted.insert(entry);
            return false;
        }
        self.trusted.remove(&entry)
    }

    /// The files that have a trusted content in the working copy at `top`.
    pub fn trusted_in(
        &self,
        top: &Path,
        digest: impl Fn(&Path) -> Option<String>,
    ) -> BTreeSet<PathBuf> {
        let same =
            self.trusted.iter().filter(|(it, was)| digest(&top.join(it)).as_ref() == Some(was));
        same.map(|(file, _)| file.clone()).collect()
    }

    pub fn withdraw_approvals(&mut self, is_due: impl Fn(&Path) -> bool) {
        for (approval, _) in self.approvals.extract_if(.., |_, file| is_due(file)) {
            // The person may have pruned it.
            let _ = fs::remove_file(approval);
        }
    }
}

/// Takes back what was added to the person's approvals for files of the run that are gone.
pub fn withdraw(files: &RunFiles) {
    Record::read(files).withdraw_approvals(|file| !file.exists());
}
