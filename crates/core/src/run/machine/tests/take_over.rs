//! What a take-over gets ready while the agent stops and its work is saved.

use super::world::{World, spec};
use crate::launch::TerminalKind;
use crate::run::machine::Input;
use crate::run::wire::Order;
use crate::run::{Mode, Phase};

/// With the order prepared, and the engine still stopping.
fn taking_over(here: bool) -> World {
    let mut world = World::new(spec(Mode::Headless, false));
    world.rest();
    world.order(Order::TakeOver { here });
    world.answer_next();
    assert_eq!(world.engine, Some(TerminalKind::Headless));
    world
}

#[test]
fn the_pane_opens_early_and_gets_no_engine_before_the_work_is_saved() {
    let mut world = taking_over(false);
    assert!(world.machine.awaits_terminal());
    while world.run().status.phase != Phase::TakenOver {
        assert_ne!(world.engine, Some(TerminalKind::Here));
        world.answer_next();
    }
    assert_eq!(world.engine, Some(TerminalKind::Here));
}

#[test]
fn a_pane_that_was_closed_meanwhile_is_asked_for_again() {
    let mut world = taking_over(false);
    world.answer_next();
    world.feed(Input::TerminalClosed);
    world.rest();
    assert_eq!(world.engine, Some(TerminalKind::Here));
}

#[test]
fn the_callers_own_terminal_stays_free_to_show_a_slow_save() {
    assert!(!taking_over(true).machine.awaits_terminal());
}
