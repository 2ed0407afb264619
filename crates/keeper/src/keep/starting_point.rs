//! Recording where a queued run starts. A keeper holds its run's spec for as long as it lives, so
//! this is written under the keeper's lock while there is none.

use baton_config::Home;
use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::launch::Environment;
use baton_core::run::wire::Order;
use baton_core::run::{Event, StartingPoint};
use baton_ledger::{Ledger, RunLog};

use super::journal::Journal;
use crate::control;

/// Returns false, and writes nothing, if the run has a keeper. Fails unless it may be launched.
pub fn record_starting_point(
    home: &Home,
    id: RunId,
    start: &StartingPoint,
    env: &Environment,
) -> Result<bool, Failure> {
    let Some(_lock) = control::block_keeper(&home.run(id))? else { return Ok(false) };
    let ledger = Ledger::open(&home.ledger())?;
    let mut run = RunLog::read(&ledger, id)?;
    run.permits(&Order::Launch)?;
    let mut journal = Journal::continuing(ledger, &run)?;
    let event = Event::StartingPointChosen(Box::new(start.clone()));
    run.apply(&event);
    journal.commit(&[event], &run, env).map(|()| true)
}
