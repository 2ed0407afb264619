//! Resuming the runs that a reboot, or their keeper's death, cut off.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::{Run, State};
use baton_runs::{Resume, RunReader};
use jiff::{SignedDuration, Timestamp};

use crate::context::DaemonContext;

/// The person has moved on from a run that was left interrupted for longer.
const MAX_AGE: SignedDuration = SignedDuration::from_hours(7 * 24);
/// How long each resume is waited for. A resumed run should count against its workflow's limit
/// before anything fires, but the check that it may begin with is not waited for.
const RESUME_TIMEOUT: Duration = Duration::from_secs(10);

/// Resumes the runs that lost their keeper. Parked runs only need the new keeper that recovery starts.
pub fn resume_interrupted(host: &DaemonContext) -> Result<(), Failure> {
    let runs = host.recover()?;
    for view in runs.list(None)?.into_iter().rev() {
        let age = Timestamp::now().duration_since(view.updated_at);
        if view.summary.state == State::Interrupted && age < MAX_AGE {
            resume_if_due(host, &runs, view.summary.id);
        }
    }
    Ok(())
}

/// Resumes a run if only its keeper's death has stopped it.
pub fn resume_if_due(host: &DaemonContext, runs: &RunReader, id: RunId) {
    let Some(run) = runs.read(id).ok().filter(Run::awaits_recovery) else { return };
    let (host, (done, wait)) = (host.clone(), mpsc::channel());
    thread::spawn(move || {
        let runs = host.runs(&run.spec.project.root, None);
        match runs.and_then(|mut runs| runs.resume(id, Resume::default())) {
            Ok(_) => host.log(format_args!("resumed {id}, which had lost its keeper")),
            Err(failure) => host.log(format_args!("could not resume {id}: {failure}")),
        }
        _ = done.send(());
    });
    _ = wait.recv_timeout(RESUME_TIMEOUT);
}
