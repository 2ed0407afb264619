//! Clearing the lock files that a killed git leaves behind.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use crate::{Error, Result};

/// How long a git that is alive, such as an editor's, gets to finish with a lock.
pub const GRACE: Duration = Duration::from_secs(3);

/// Removes the stale lock on `file`, which must belong to a run whose processes have all ended.
pub fn remove_stale(file: &Path) -> Result<()> {
    let lock = file.with_added_extension("lock");
    let start = Instant::now();
    while let Ok(made) = lock.metadata().and_then(|found| found.modified()) {
        if made.elapsed().unwrap_or_default().max(start.elapsed()) >= GRACE {
            return ignore_missing(fs::remove_file(&lock), &lock);
        }
        thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

/// Converts the result of removing `path`, and treats a missing path as success.
pub fn ignore_missing(result: io::Result<()>, path: &Path) -> Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result.map_err(Error::io("remove", path)),
    }
}

/// Deletes a folder, with the read-only folders in it, such as Go's module cache has.
pub fn remove_tree(folder: &Path) -> Result<()> {
    fn make_writable(folder: &Path) {
        let _ = fs::set_permissions(folder, fs::Permissions::from_mode(0o700));
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.for_each(|entry| make_writable(&entry.path()));
    }
    if fs::remove_dir_all(folder)
        .is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
    {
        make_writable(folder);
    }
    ignore_missing(fs::remove_dir_all(folder), folder)
}
