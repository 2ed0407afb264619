//! Where the hashes of large files are kept, so that an unchanged one is read only once.
//!
//! A wrong entry would verify a stale fact, so the folder must be one that no run's agent can write.
//! Each file has one entry, which is replaced whole. A lost or damaged one only costs a read.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Once, PoisonError};
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::large_file::{self, LargeFile};

/// An older entry is removed, since its file may be gone.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

/// Hashes by the keys of their files.
pub type KnownHashes = BTreeMap<String, String>;

#[derive(Clone, Default)]
pub enum HashCache {
    /// Every file is read.
    #[default]
    None,
    Folder {
        folder: PathBuf,
        /// Collects the entries that are found or made.
        used: Option<Arc<Mutex<KnownHashes>>>,
    },
    /// Another process has the folder, and is asked for what is not known yet.
    Remote { known: Arc<Mutex<KnownHashes>>, ask: Arc<dyn Fn() -> KnownHashes + Send + Sync> },
    /// No large file is read: its status stands for its content.
    ByStatus,
}

impl HashCache {
    /// The hash of each file with its key, where one is known.
    pub fn look_up(&self, files: &[(&LargeFile, String)]) -> Vec<Option<String>> {
        match self {
            Self::None | Self::ByStatus => vec![None; files.len()],
            Self::Folder { folder, .. } => {
                let find = |(file, key): &(&LargeFile, String)| {
                    read(&entry_path(folder, file), key).inspect(|hash| self.note_used(key, hash))
                };
                files.iter().map(find).collect()
            }
            Self::Remote { known, ask } => {
                let mut known = known.lock().unwrap_or_else(PoisonError::into_inner);
                if files.iter().any(|(_, key)| !known.contains_key(key)) {
                    known.extend(ask());
                }
                files.iter().map(|(_, key)| known.get(key).cloned()).collect()
            }
        }
    }

    /// Prepares for reading these files. Returns whether their hashes may then be stored.
    pub fn prepare(&self, files: &[&LargeFile], is_hurried: bool) -> bool {
        let Self::Folder { folder, .. } = self else { return false };
        // Waiting for a disk can't be interrupted.
        if is_hurried && files.iter().any(|file| file.is_recent()) {
            return false;
        }
        // Once in a process, since it looks at every entry.
        static PRUNED: Once = Once::new();
        PRUNED.call_once(|| remove_old_entries(folder));
        large_file::settle(files.iter().copied())
    }

    /// Keeps the hash that was taken after [`Self::prepare`], unless the file has changed meanwhile.
    pub fn store(&self, file: &LargeFile, key: &str, hash: &str) {
        if let Self::Folder { folder, .. } = self
            && file.is_unchanged()
        {
            self.note_used(key, hash);
            let _ = write(folder, &entry_path(folder, file), &entry(key, hash));
        }
    }

    fn note_used(&self, key: &str, hash: &str) {
        if let Self::Folder { used: Some(used), .. } = self {
            used.lock().unwrap_or_else(PoisonError::into_inner).insert(key.into(), hash.into());
        }
    }
}

fn entry_path(folder: &Path, file: &LargeFile) -> PathBuf {
    folder.join(hex::encode(Sha256::digest(file.full_path.as_os_str().as_encoded_bytes())))
}

/// The hash, and a check that holds only for it and for this key.
fn entry(key: &str, hash: &str) -> String {
    format!("{hash}\n{}\n", hex::encode(Sha256::digest(format!("{key} {hash}"))))
}

fn read(path: &Path, key: &str) -> Option<String> {
    let text = fs::read_to_string(path).ok()?;
    let hash = text.lines().next()?;
    (text == entry(key, hash)).then(|| hash.to_owned())
}

fn write(folder: &Path, path: &Path, text: &str) -> io::Result<()> {
    // Not its parents: reading must leave no state behind where there was none.
    let _ = fs::create_dir(folder);
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    Ok(file.persist(path).map(drop)?)
}

fn remove_old_entries(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let written = entry.metadata().and_then(|found| found.modified());
        if written.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR)) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
