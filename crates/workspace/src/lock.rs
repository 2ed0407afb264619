//! Clearing the lock files that a killed git leaves behind.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use crate::{Error, Result};

/// How long a git that is alive, such as an editor's, gets to finish with a lock.
const GRACE: Duration = Duration::from_secs(3);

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
