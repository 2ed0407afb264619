//! From recorded firings to runs, within each workflow's limits.

mod coalesce;
mod queue;
mod starter;

use std::collections::BTreeMap;
use std::fs::File;
use std::thread::JoinHandle;
use std::time::Duration;

use baton_core::failure::{Context, Failure};
use baton_ledger::Ledger;
use baton_ledger::firings::Firing;

use self::queue::Queue;
pub use self::starter::DispatchState;
use self::starter::Starter;
use crate::context::DaemonContext;
use crate::due::DEBOUNCE;

/// What is left after a round.
#[derive(Default)]
pub struct Dispatched {
    /// When to try again, if nothing is written to the ledger before.
    pub again: Option<Duration>,
    /// The threads that wait for the new runs' engines to start.
    pub starts: Vec<JoinHandle<()>>,
}

/// Serves the open firings that are `wanted`. Rounds take turns, since a command does one itself
/// when no daemon runs.
pub fn dispatch(
    host: &DaemonContext,
    ledger: &mut Ledger,
    state: &mut DispatchState,
    wanted: impl Fn(&Firing) -> bool,
) -> Result<Dispatched, Failure> {
    ledger.wait_for_writer()?;
    let path = host.home.state.join("dispatch.lock");
    let lock = File::options().create(true).append(true).open(&path);
    let lock = lock.and_then(|file| file.lock().map(|()| file));
    let _lock = lock.context(format_args!("could not lock {}", path.display()))?;

    let mut queues = BTreeMap::<_, Vec<_>>::new();
    for firing in ledger.open_firings()?.into_iter().filter(wanted) {
        queues.entry((firing.project.clone(), firing.workflow.clone())).or_default().push(firing);
    }
    state.outages.review(|project| queues.keys().any(|(root, _)| root == project));
    let (mut starter, mut again) = (Starter::new(host, ledger, state), None);
    for firings in queues.into_values() {
        again = again.into_iter().chain(Queue::serve(&mut starter, firings)?).min();
    }
    let Starter { state, threads, .. } = starter;
    let slow = state.slow_starts.first_key_value().map(|_| DEBOUNCE);
    let again = [again, slow, state.outages.next_try()].into_iter().flatten().min();
    Ok(Dispatched { again, starts: threads })
}
