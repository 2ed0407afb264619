//! Starting a run's follower. It keeps the environment that it starts with, so it matters which
//! command starts it, although any command replaces one that is missing.

use std::process::Stdio;
use std::time::{Duration, Instant};

use baton_config::RunFiles;
use baton_core::failure::{Context, Failure};
use baton_core::ids::RunId;
use baton_core::launch::Environment;
use baton_platform::lock::{self, Lock};

use crate::control::start_detached;

/// The hidden verb of `lk` that follows a run's pull request, or the run that it is queued after.
pub const FOLLOW_VERB: &str = "__follow";

const LOCK_POLL: Duration = Duration::from_millis(50);

/// Whether the run has a follower, or is about to get one.
pub fn exists(files: &RunFiles) -> bool {
    // In this order: a follower lets go of the first lock once it has the second.
    lock::is_held(&files.follower_start_lock()) || lock::is_held(&files.follower_lock())
}

/// Starts a follower for the run, unless it has one.
pub fn ensure(run: RunId, files: &RunFiles, env: &Environment) -> Result<(), Failure> {
    if exists(files) { Ok(()) } else { Reservation::new(run, files)?.start_if_none(env) }
}

/// Keeps other commands from starting the run's next follower. Make it before recording the event
/// that calls for one.
pub struct Reservation {
    run: RunId,
    files: RunFiles,
    /// The follower gets it as its standard input. `None` if another command has it.
    lock: Option<Lock>,
}

impl Reservation {
    pub fn new(run: RunId, files: &RunFiles) -> Result<Self, Failure> {
        files.create()?;
        let path = files.follower_start_lock();
        let lock =
            lock::try_take(&path).context(format_args!("could not lock {}", path.display()))?;
        Ok(Self { run, files: files.clone(), lock })
    }

    /// Starts a follower that waits for the present one to leave, if there is one.
    pub fn start(self, env: &Environment) -> Result<(), Failure> {
        self.spawn(env, &["--replace"])
    }

    pub fn start_if_none(self, env: &Environment) -> Result<(), Failure> {
        if lock::is_held(&self.files.follower_lock()) { Ok(()) } else { self.spawn(env, &[]) }
    }

    fn spawn(self, env: &Environment, options: &[&str]) -> Result<(), Failure> {
        let (id, stdin) = (self.run.to_string(), self.lock.map_or_else(Stdio::null, Stdio::from));
        let failed = format!("could not start a follower for {id}");
        start_detached(&[&[FOLLOW_VERB, &id], options].concat(), &self.files, env, stdin, &failed)
    }
}

/// Makes this process the run's follower, and ends the reservation that it was started with.
/// `None` if another process still is the follower after `wait`.
pub fn take_lock(files: &RunFiles, wait: Duration) -> Result<Option<Lock>, Failure> {
    let (path, began) = (files.follower_lock(), Instant::now());
    let failed = format!("could not lock {}", path.display());
    loop {
        let lock = lock::try_take(&path).context(&failed)?;
        if lock.is_some() || began.elapsed() >= wait {
            lock::release_stdin().context(&failed)?;
            return Ok(lock);
        }
        std::thread::sleep(LOCK_POLL);
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn a_reservation_counts_as_a_follower_until_the_child_that_was_given_it_lets_go() {
        let folder = tempfile::tempdir().unwrap();
        let id: RunId = "run_000001".parse().unwrap();
        let files = RunFiles { folder: folder.path().into() };
        let reservation = Reservation::new(id, &files).unwrap();
        assert!(exists(&files));

        let mut child =
            Command::new("sleep").arg("600").stdin(reservation.lock.unwrap()).spawn().unwrap();
        let exists_in_child = exists(&files);
        child.kill().unwrap();
        child.wait().unwrap();

        assert_eq!((exists_in_child, exists(&files)), (true, false));
    }
}
