//! Whose the changes of a pause, an ended run and an attended turn are.

use std::time::Duration;

use super::world::{World, spec};
use crate::call::Level;
use crate::run::machine::Signal;
use crate::run::wire::Order;
use crate::run::{CallOutcome, Event, Holder, Mode};

fn started(mode: Mode) -> World {
    let mut world = World::new(spec(mode, false));
    world.rest();
    world
}

fn authors(world: &World) -> Vec<Holder> {
    let author = |event: &Event| match event {
        Event::Committed { by, .. } => Some(*by),
        _ => None,
    };
    world.events.iter().filter_map(author).collect()
}

fn carry_out(world: &mut World, order: Order) {
    world.order(order);
    world.rest();
}

#[test]
fn edits_in_a_stopped_run_are_the_persons_and_never_their_tests() {
    for stop in [Order::Pause, Order::Abort] {
        let mut world = started(Mode::Headless);
        world.files += 1;
        carry_out(&mut world, stop);
        world.files += 1;
        world.resume(Some("Go on."));
        world.files += 1;
        carry_out(&mut world, Order::Abort);

        assert_eq!(authors(&world), [Holder::Agent, Holder::Person, Holder::Agent]);
        assert_eq!(world.run().work.persons_edits(), []);
    }
}

#[test]
fn work_that_a_pause_could_not_save_stays_the_agents() {
    let mut world = started(Mode::Headless);
    (world.files, world.saves) = (1, false);
    carry_out(&mut world, Order::Pause);
    world.saves = true;
    world.resume(None);
    carry_out(&mut world, Order::Abort);

    assert_eq!(authors(&world), [Holder::Agent]);
}

#[test]
fn the_agents_first_call_waits_for_the_commit_of_the_persons_turn() {
    let mut world = started(Mode::Attended);
    world.finish_turn();
    assert_eq!(world.run().conversation.turn, Holder::Agent);
    world.rest();
    assert_eq!(world.run().conversation.turn, Holder::Person);
    world.files += 1;
    world.keeper_dies();
    world.rest();
    world.resume(None);
    world.files += 1;

    world.call(Level::AutoApprove);
    assert!(world.awaits_answer());
    world.rest();

    assert!(!world.awaits_answer());
    assert_eq!(authors(&world), [Holder::Person, Holder::Person]);
    assert_eq!(world.run().work.persons_edits(), []);
}

#[test]
fn beside_a_background_task_the_changes_of_a_turn_stay_the_agents() {
    let mut world = started(Mode::Attended);
    world.signal(Signal::Idle { background_wait: Duration::from_secs(600) });
    world.rest();
    world.files += 1;
    carry_out(&mut world, Order::Abort);

    assert_eq!(authors(&world), [Holder::Agent]);
}

#[test]
fn the_persons_turn_waits_for_a_result_that_is_reported_after_the_stop() {
    let mut world = started(Mode::Attended);
    world.call(Level::AutoApprove);
    world.files += 1;
    world.finish_turn();
    world.pass(1);
    assert_eq!(world.run().conversation.turn, Holder::Agent);

    world.signal(Signal::Finished { call: world.last_call(), outcome: CallOutcome::Succeeded });
    world.rest();
    assert_eq!(world.run().conversation.turn, Holder::Person);
    world.files += 1;
    carry_out(&mut world, Order::Abort);

    assert_eq!(authors(&world).last(), Some(&Holder::Person));
}

#[test]
fn a_result_that_never_comes_does_not_keep_the_turn_from_the_person() {
    let mut world = started(Mode::Attended);
    world.call(Level::AutoApprove);
    world.finish_turn();

    world.pass(3);

    assert_eq!(world.run().conversation.turn, Holder::Person);
}
