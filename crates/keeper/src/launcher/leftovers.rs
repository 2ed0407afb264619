//! The conversation's lock, and the processes that outlived its last holder.

use std::io;
use std::time::{Duration, Instant};

use baton_config::RunFiles;

use crate::os::lock::{self, Lock};
use crate::os::process;

/// The variable that marks every process of an engine. Its value is the run's folder.
pub const MARKER: &str = "BATON_ENGINE_OF";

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
        && !process::marked(&marker(files)).is_empty()
        && let Ok(Some(_lock)) = lock::try_take(&files.engine_lock())
    {
        end_marked(files);
    }
}

/// Takes the lock and makes sure that no earlier engine is left. `None` if another has it.
pub fn claim(files: &RunFiles) -> io::Result<Option<Lock>> {
    let deadline = Instant::now() + LOCK_TIMEOUT;
    while Instant::now() < deadline {
        if let Some(lock) = lock::try_take(&files.engine_lock())? {
            end_marked(files);
            return Ok(Some(lock));
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(None)
}

fn marker(files: &RunFiles) -> Vec<u8> {
    [MARKER.as_bytes(), b"=", files.folder.as_os_str().as_encoded_bytes()].concat()
}

fn end_marked(files: &RunFiles) {
    // One may have started another since it was found.
    while process::kill_all(process::marked(&marker(files))) > 0 {}
}
