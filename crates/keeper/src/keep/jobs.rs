//! Running work off the loop. Every job has a time limit, can be cancelled, and reports once.

use std::collections::BTreeMap;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use baton_core::failure::Failure;
use baton_core::run::machine::JobId;
use baton_process::{GRACE, Limit};

use super::events::{EventSender, LoopEvent};

/// The machine cancels its own jobs by id. The keeper numbers the rest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Machine(JobId),
    Keeper(u64),
}

/// Dropping it cancels all jobs, and returns when they have stopped or been abandoned.
pub struct Jobs {
    events: EventSender,
    running: BTreeMap<Key, (Limit, JoinHandle<()>)>,
}

impl Jobs {
    pub fn new(events: EventSender) -> Self {
        Self { events, running: BTreeMap::new() }
    }

    /// Runs `work`, which stops at its limit, and sends the loop what `report` makes of the result.
    ///
    /// Work that does not stop, as in a call to a server that hangs, is abandoned and reported as
    /// failed.
    pub fn start<T: Send + 'static>(
        &mut self,
        id: Option<JobId>,
        timeout: Duration,
        work: impl FnOnce(&Limit) -> Result<T, Failure> + Send + 'static,
        report: impl FnOnce(Result<T, Failure>) -> Option<LoopEvent> + Send + 'static,
    ) {
        self.running.retain(|_, (_, supervisor)| !supervisor.is_finished());
        let limit = Limit::cancellable().at_most(timeout);
        let (own, watched, events) = (limit.clone(), limit.clone(), self.events.clone());
        let supervisor = thread::spawn(move || {
            let (sender, result) = mpsc::channel();
            thread::spawn(move || sender.send(work(&own)));
            let result = watched.receive(&result).unwrap_or_else(|stopped| {
                let late = result.recv_timeout(GRACE + Duration::from_secs(1));
                Some(late.unwrap_or_else(|_| Err(stopped.into())))
            });
            let panicked = || Err(Failure::new("a job of the keeper crashed; its log says more"));
            if let Some(event) = report(result.unwrap_or_else(panicked)) {
                // Sending may wait for the loop, which at its end waits for this thread.
                thread::spawn(move || events.send(event));
            }
        });
        let key = id.map_or_else(|| Key::Keeper(self.events.new_id()), Key::Machine);
        self.running.insert(key, (limit, supervisor));
    }

    pub fn events(&self) -> &EventSender {
        &self.events
    }

    pub fn cancel(&self, id: JobId) {
        self.running.get(&Key::Machine(id)).into_iter().for_each(|(limit, _)| limit.cancel());
    }
}

impl Drop for Jobs {
    fn drop(&mut self) {
        self.running.values().for_each(|(limit, _)| limit.cancel());
        for (_, supervisor) in std::mem::take(&mut self.running).into_values() {
            let _ = supervisor.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use baton_core::failure::FailureKind;
    use baton_core::run::machine::Input;

    use super::*;

    #[test]
    fn work_that_ignores_its_limit_is_abandoned_and_reported() {
        let (events, reports) = EventSender::new();
        let mut jobs = Jobs::new(events);
        let (_held, never) = mpsc::channel::<()>();
        let work =
            move |_: &Limit| never.recv().map(|()| Vec::new()).map_err(|_| Failure::new("late"));

        jobs.start(Some(JobId::SetUp), Duration::MAX, work, |it| Some(Input::SetUp(it).into()));
        jobs.cancel(JobId::SetUp);

        let Ok(LoopEvent::Input(input)) = reports.recv() else { panic!("no report") };
        assert!(matches!(*input, Input::SetUp(Err(it)) if it.kind == FailureKind::Cancelled));
    }
}
