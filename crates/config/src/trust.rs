//! The stored record of a project's trusted files. Trust applies to one exact text of one file.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use baton_core::project::Project;
use baton_core::record::Digest;
use baton_workspace::{Direct, Workspace};
use serde::{Deserialize, Serialize};

use crate::files::{FOLDER, LOCAL_POLICY};
use crate::{Error, Home};

/// The stored record. It keeps whole texts, so that `lk trust` can show what changed.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct TrustRecord {
    /// The checkout's path, which the daemon uses to find its workflows.
    pub root: Option<String>,
    pub files: BTreeMap<String, String>,
    /// The triggers and outputs of these files that the first release ignored, and that had their
    /// meaning when the files were trusted.
    #[serde(default)]
    pub features: BTreeSet<String>,
}

impl TrustRecord {
    /// Reads a project's record. One that is missing or damaged trusts nothing.
    pub fn read(home: &Home, project: &Project) -> Self {
        Self::read_file(&record_path(home, project))
    }

    /// Reads the records of all projects.
    pub fn all(home: &Home) -> impl Iterator<Item = Self> {
        let entries = fs::read_dir(folder(home)).into_iter().flatten().flatten();
        let records = entries.map(|entry| entry.path());
        records
            .filter(|file| file.extension().is_some_and(|e| e == "json"))
            .map(|f| Self::read_file(&f))
    }

    fn read_file(record: &Path) -> Self {
        serde_json::from_slice(&fs::read(record).unwrap_or_default()).unwrap_or_default()
    }

    pub fn trusts(&self, name: &str, text: &str) -> bool {
        self.files.get(name).is_some_and(|trusted| trusted == text)
    }
}

/// Returns the path of a project's record. It depends on the checkout, so no other clone shares it.
pub(crate) fn record_path(home: &Home, project: &Project) -> PathBuf {
    let key = Digest::of(project.root.as_os_str().as_encoded_bytes());
    folder(home).join(format!("{key}.json"))
}

/// The checkouts that have trusted files.
pub fn trusted_roots(home: &Home) -> impl Iterator<Item = PathBuf> {
    TrustRecord::all(home).filter_map(|record| record.root.map(PathBuf::from))
}

/// Returns the folder that contains the trust records.
pub fn folder(home: &Home) -> PathBuf {
    home.state.join("trust")
}

/// Whether git shows that `policy.local.yaml` did not come with the repository.
pub(crate) fn local_policy_is_personal(project: &Project) -> bool {
    let checkout = Workspace::at(project.clone(), project.root.clone(), Arc::new(Direct));
    // The folder itself is listed when it is a link or a submodule.
    let shipped = [FOLDER.to_owned(), format!("{FOLDER}/{LOCAL_POLICY}")];
    let is_shipped =
        |path: &PathBuf| shipped.iter().any(|name| path.as_os_str().eq_ignore_ascii_case(name));
    checkout.tracked_ignoring_case(FOLDER).is_ok_and(|tracked| !tracked.iter().any(is_shipped))
}

pub(crate) fn store(record: &Path, trusted: &TrustRecord) -> io::Result<()> {
    let folder = record.parent().unwrap_or(record);
    fs::create_dir_all(folder)?;
    let file = tempfile::NamedTempFile::new_in(folder)?;
    fs::write(&file, serde_json::to_vec(trusted)?)?;
    file.as_file().sync_all()?;
    file.persist(record)?;
    Ok(())
}

/// Withdraws trust, and says whether there was any.
pub fn untrust(home: &Home, project: &Project) -> Result<bool, Error> {
    let file = record_path(home, project);
    match fs::remove_file(&file) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Err(source) => Err(Error::Write { file, source }),
    }
}
