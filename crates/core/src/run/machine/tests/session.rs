//! A run's Session, when the clock jumps or somebody else ends it.

use std::time::Duration;

use super::world::{World, spec};
use crate::run::machine::{Fault, Input, Signal};
use crate::run::wire::Order;
use crate::run::{Budget, Event, Mode, State};

fn at_work(until: bool) -> World {
    let mut world = World::new(spec(Mode::Headless, until));
    world.rest();
    (world.files, world.check_passes) = (1, true);
    world
}

fn resume(world: &mut World) {
    world.order(Order::Resume {
        prompt: None,
        budget: Budget::default(),
        until: None,
        model: Default::default(),
    });
    world.rest();
}

#[test]
fn a_run_writes_to_its_task_as_soon_as_it_wakes_from_a_suspend() {
    let mut world = at_work(false);
    world.slept = Duration::from_secs(3600);
    world.feed(Input::Tick);
    world.feed(Input::Tick);
    assert_eq!(world.count(|event| *event == Event::KeeperAlive), 1);
}

/// Invariant: ended means ended.
#[test]
fn a_run_whose_session_is_ended_at_any_step_before_its_last_commit_does_not_complete() {
    for (until, steps) in [(false, 0), (true, 0), (true, 1), (true, 2), (true, 3)] {
        let mut world = at_work(until);
        let session = world.open_session();
        world.taken = session.filter(|_| steps == 0);
        world.finish_turn();
        (0..steps).for_each(|_| world.answer_next());
        world.taken = session;
        world.pass(3600);
        assert_eq!(world.run().state(), State::Paused, "{until} {steps}");

        resume(&mut world);
        world.finish_turn();
        world.rest();
        assert_eq!(world.run().state(), State::Completed, "{until} {steps}");
    }
}

#[test]
fn no_recovery_gives_such_a_run_a_new_session() {
    for fault in [Fault::Transient, Fault::Conversation, Fault::Limit { resets_at: None }] {
        let mut world = at_work(true);
        world.signal(Signal::Read { through: world.run().position });
        world.taken = world.open_session();
        world.signal(Signal::Failed(fault, "trouble".into()));
        world.pass(3600);
        assert_eq!((world.run().state(), world.run().status.resume_at), (State::Paused, None));
    }
    let mut world = at_work(true);
    world.taken = world.open_session();
    world.keeper_dies();
    world.rest();
    assert!(world.run().state() == State::Interrupted && !world.run().awaits_recovery());
}

#[test]
fn a_run_whose_keepers_keep_dying_is_left_to_the_person() {
    let mut world = at_work(true);
    for death in 1..=6 {
        world.keeper_dies();
        world.rest();
        assert_eq!(world.run().awaits_recovery(), death < 6);
        assert_eq!(world.run().inbox.items.len(), usize::from(death == 6));
        resume(&mut world);
    }
}
