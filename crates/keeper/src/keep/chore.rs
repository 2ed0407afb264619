//! Long work in the workdir that must not keep the loop from obeying the person.

use std::process::{Command, Stdio};
use std::thread::JoinHandle;
use std::time::Duration;

use baton_core::evidence::Outcome;
use baton_core::failure::Failure;
use baton_core::launch::Environment;
use baton_core::run::machine::Input;
use baton_process::Limit;
use baton_tasks::capture::{self, Capture};

use super::arrivals::Post;

/// Dropping it returns when none of its processes is left.
pub struct Chore {
    cancelled: Limit,
    worker: Option<JoinHandle<()>>,
}

impl Chore {
    /// `work` ends early once its limit is cancelled.
    pub fn begin(post: &Post, work: impl FnOnce(&Limit) -> Input + Send + 'static) -> Self {
        let cancelled = Limit::cancellable();
        let (flag, post) = (cancelled.clone(), post.clone());
        let worker = std::thread::spawn(move || {
            let report = work(&flag);
            // Sending may wait for the loop, which may be waiting for this thread.
            std::thread::spawn(move || post.input(report));
        });
        Self { cancelled, worker: Some(worker) }
    }
}

impl Drop for Chore {
    fn drop(&mut self) {
        self.cancelled.cancel();
        self.worker.take().into_iter().for_each(|worker| _ = worker.join());
    }
}

/// Runs a chore's command, with the secrets of `env` masked in what is kept of its output.
pub fn capture(
    mut command: Command,
    env: &Environment,
    limit: Duration,
    cancel: &Limit,
) -> Result<Outcome, Failure> {
    command.stdin(Stdio::null());
    let limit = &cancel.at_most(limit);
    Ok(capture::run(Capture { command, format: None, junit: None, env, echo: false, limit })?)
}
