//! How a call is said to have ended.

use super::world::{World, spec};
use crate::call::Level;
use crate::run::machine::Signal;
use crate::run::wire::Order;
use crate::run::{CallOutcome, Event, Mode};

#[test]
fn a_call_is_refused_stopped_or_failed_whatever_its_engine_calls_it() {
    let mut world = World::new(spec(Mode::Headless, false));
    world.rest();
    for level in [Level::Deny, Level::AutoApprove] {
        world.call(level);
        world.signal(Signal::Finished { call: world.last_call(), outcome: CallOutcome::Failed });
    }
    world.call(Level::AutoApprove);
    world.order(Order::Pause);
    world.rest();

    let outcome = |event: &Event| match event {
        Event::ToolFinished { outcome, .. } => *outcome,
        _ => None,
    };
    let outcomes: Vec<_> = world.events.iter().filter_map(outcome).collect();
    assert_eq!(outcomes, [CallOutcome::Refused, CallOutcome::Failed, CallOutcome::Stopped]);
}
