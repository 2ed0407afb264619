//! Guidance that the agent has not read.

use super::world::{World, spec};
use crate::launch::Exit;
use crate::run::Mode;
use crate::run::machine::Signal;
use crate::run::wire::Order;
use crate::task::Entry;

const GUIDANCE: &str = "Use tabs.";

fn steered() -> World {
    let mut world = World::new(spec(Mode::Headless, false));
    world.rest();
    world.signal(Signal::Read { through: 1 });
    world.order(Order::Steer { text: GUIDANCE.into() });
    world
}

/// Lets the agent read what is left, and says whether the Task has the guidance then.
fn is_read(world: &mut World) -> bool {
    world.signal(Signal::Read { through: world.run().position });
    world.told.iter().any(|entry| matches!(entry, Entry::Guidance { text, .. } if text == GUIDANCE))
}

#[test]
fn guidance_outlasts_only_a_stop_after_which_the_same_work_goes_on() {
    for (stop, follow_up, expected) in [
        (Some(Order::Pause), None, true),
        (Some(Order::Pause), Some("Also this."), true),
        (Some(Order::Abort), Some("Something else."), false),
        (None, None, true),
        (None, Some("Something else."), false),
    ] {
        let mut world = steered();
        match stop.clone() {
            Some(order) => world.order(order),
            None => world.engine_exits(Exit::Code(137), false),
        }
        world.rest();
        assert_eq!(world.run().summary().unread_guidance, [GUIDANCE]);

        world.resume(follow_up);

        assert_eq!(is_read(&mut world), expected, "{stop:?} {follow_up:?}");
    }
}

#[test]
fn an_engine_that_holds_withdrawn_guidance_starts_again_without_it() {
    let mut world = steered();
    world.order(Order::Withdraw { message: None });
    world.rest();
    assert_eq!(world.engine, None);

    world.pass(1);

    assert!(world.engine.is_some() && !is_read(&mut world));
}

#[test]
fn guidance_that_was_read_cannot_be_withdrawn() {
    let mut world = steered();
    assert!(is_read(&mut world));
    assert!(world.run().permits(&Order::Withdraw { message: None }).is_err());
}

#[test]
fn the_task_of_an_interrupted_run_gets_its_guidance_as_unread_and_hears_of_a_withdrawal() {
    let mut world = steered();
    world.engine_exits(Exit::Code(137), false);
    world.rest();
    world.order(Order::Withdraw { message: None });

    let told = world.told.iter().filter_map(|entry| match entry {
        Entry::Guidance { text, .. } => text.strip_suffix(GUIDANCE),
        _ => None,
    });
    let expected = ["Unread when its run was cut off: ", "Withdrawn, so disregard it: "];
    assert_eq!(told.collect::<Vec<_>>(), expected);
}
