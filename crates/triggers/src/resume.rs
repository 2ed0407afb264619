//! Resuming the runs that a reboot cut off.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use baton_core::failure::Failure;
use baton_core::run::State;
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
        let (id, age) = (view.summary.id, Timestamp::now().duration_since(view.updated_at));
        let is_due = view.summary.state == State::Interrupted
            && age < MAX_AGE
            && runs.read(id).is_ok_and(|run| run.awaits_recovery());
        if !is_due {
            continue;
        }
        let (host, (done, wait)) = (host.clone(), mpsc::channel());
        thread::spawn(move || {
            let runs = host.runs(&view.summary.project, None);
            match runs.and_then(|mut runs| runs.resume(id, baton_runs::Resume::default())) {
                Ok(_) => host.log(format_args!("resumed {id}, which had lost its keeper")),
                Err(failure) => host.log(format_args!("could not resume {id}: {failure}")),
            }
            _ = done.send(());
        });
        _ = wait.recv_timeout(RESUME_TIMEOUT);
    }
    Ok(())
}
