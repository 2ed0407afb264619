//! The conversation's lock, and the processes that outlived its last holder.

use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use baton_config::RunFiles;
use baton_platform::lock::{self, Lock};
use baton_platform::mark::Mark;
use baton_platform::tree;

/// How long to wait for an exiting launcher to release the lock.
const LOCK_TIMEOUT: Duration = Duration::from_secs(2);

/// Whether a launcher holds the conversation's lock. This does not take it.
pub fn engine_is_open(files: &RunFiles) -> bool {
    lock::is_held(&files.engine_lock())
}

/// Ends whatever an engine of this run left when its launcher was killed, and waits for that.
/// An engine whose launcher lives is left alone.
pub fn kill_leftovers(files: &RunFiles) {
    if !engine_is_open(files)
        && (tree::may_be_left(&process_list(files)) || mark(files).is_in_use())
        && let Ok(Some(_lock)) = lock::try_take(&files.engine_lock())
    {
        // The next engine does not start until this has worked.
        let _ = end_all(files);
    }
}

/// Takes the lock and makes sure that no earlier engine is left. `None` if another has it.
pub fn claim(files: &RunFiles) -> io::Result<Option<Lock>> {
    let deadline = Instant::now() + LOCK_TIMEOUT;
    while Instant::now() < deadline {
        if let Some(lock) = lock::try_take(&files.engine_lock())? {
            end_all(files)?;
            return Ok(Some(lock));
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(None)
}

/// Every process of an engine has this mark, as has what the keeper runs for the agent.
pub fn mark(files: &RunFiles) -> Mark {
    Mark::new("BATON_ENGINE_OF", &files.folder)
}

/// Where the platform may list the engine's processes.
pub fn process_list(files: &RunFiles) -> PathBuf {
    files.folder.join("engine.processes")
}

fn end_all(files: &RunFiles) -> io::Result<()> {
    tree::kill_left(&process_list(files))?;
    mark(files).kill_all()
}
