//! What takes too long to show with a real engine.

use super::world::{World, spec};
use crate::launch::Exit;
use crate::run::machine::{Fault, Input, Signal};
use crate::run::wire::Order;
use crate::run::{Event, Item, Mode, State};
use crate::task::Entry;

fn started(until: bool) -> World {
    let mut world = World::new(spec(Mode::Headless, until));
    world.rest();
    world
}

#[test]
fn a_live_or_taken_over_run_writes_to_its_task_well_within_fifteen_minutes() {
    let mut world = started(false);
    let beats =
        |world: &World| world.told.iter().filter(|e| matches!(e, Entry::Heartbeat { .. })).count();

    world.pass(15 * 60);
    assert_eq!(beats(&world), 3);
    world.order(Order::TakeOver { here: true });
    world.pass(15 * 60);
    assert_eq!(beats(&world), 6);
    world.order(Order::Abort);
    world.pass(15 * 60);
    assert_eq!((beats(&world), world.machine.deadline()), (6, None));
}

#[test]
fn restarts_back_off_and_end() {
    let mut world = started(true);

    for _ in 0..10 {
        world.engine_exits(Exit::Signal(9), false);
        world.pass(60);
    }

    let delays = world.events.iter().filter_map(|event| match event {
        Event::EngineRestarting { delay_ms, .. } => Some(delay_ms / 1000),
        _ => None,
    });
    assert_eq!(delays.collect::<Vec<_>>(), [1, 2, 4, 8, 16]);
    assert_eq!(world.run().state(), State::Failed);
    assert!(world.run().status.reason.as_ref().unwrap().ends_with("after 5 restarts"));
}

#[test]
fn restarts_end_even_if_each_engine_gets_something_done() {
    let mut world = started(true);

    for _ in 0..30 {
        world.files += 1;
        world.engine_exits(Exit::Signal(9), false);
        world.pass(60);
        world.call(crate::call::Level::AutoApprove);
        let call = crate::run::CallId((world.id() - 1).to_string());
        world.signal(Signal::Finished { call, outcome: crate::run::CallOutcome::Succeeded });
    }

    assert_eq!(world.count(|event| matches!(event, Event::EngineRestarting { .. })), 20);
    assert_eq!(world.run().state(), State::Failed);
}

#[test]
fn a_limit_with_no_reset_time_is_waited_out_for_hours_but_not_for_ever() {
    let mut world = started(true);

    while !world.run().state().has_ended() {
        world.signal(Signal::Failed(Fault::Limit { resets_at: None }, "429".into()));
        world.pass(1);
    }

    assert_eq!(world.count(|event| matches!(event, Event::Paused { .. })), 16);
    assert!((5..6).contains(&(world.now.as_secs() / 3600)));
    assert!(world.run().usage.active().as_secs() <= 16);
}

#[test]
fn rounds_end_in_a_question_even_if_each_changes_something() {
    let mut world = started(true);

    for _ in 0..30 {
        world.files += 1;
        world.finish_turn();
        world.rest();
    }

    assert_eq!(world.count(|event| matches!(event, Event::CheckFinished { .. })), 21);
    assert!(
        world
            .run()
            .inbox
            .items
            .values()
            .any(|item| matches!(item, Item::CheckQuestion { passed: false, .. }))
    );
}

#[test]
fn a_budget_that_runs_out_after_the_agent_has_stopped_does_not_interrupt_it() {
    let budget = crate::run::Budget { time_ms: Some(60_000), ..Default::default() };
    let mut world = World::new(crate::run::Spec { budget, ..spec(Mode::Headless, false) });
    world.rest();
    world.signal(Signal::Read { through: world.run().position });

    world.signal(Signal::Idle { background_wait: std::time::Duration::from_secs(600) });
    world.pass(61);

    assert_eq!(world.run().state(), State::Completed);
}

#[test]
fn an_attended_run_idles_only_after_an_hour_with_no_call_and_no_key() {
    let mut world = World::new(spec(Mode::Attended, false));
    world.rest();
    world.call(crate::call::Level::AutoApprove);
    world.pass(2 * 3600);
    world.finish_turn();
    world.pass(3000);
    world.feed(Input::KeyPressed);
    world.pass(3599);
    assert_eq!(world.run().state(), State::Running);

    world.pass(1);

    assert_eq!(world.run().status.reason.as_deref(), Some("it was idle for 1h00m"));
}

#[test]
fn a_stalled_engine_is_restarted_and_the_run_completes() {
    let mut world = started(true);
    world.pass(902);
    (world.check_passes, world.files) = (true, 1);

    world.finish_turn();
    world.rest();

    assert_eq!(world.count(|event| matches!(event, Event::EngineRestarting { .. })), 1);
    assert_eq!(world.run().state(), State::Completed);
}

#[test]
fn an_agent_is_told_why_it_stopped_once_until_it_has_done_something() {
    let mut world = World::new(crate::run::Spec { recover: true, ..spec(Mode::Headless, false) });
    world.rest();
    let park = |world: &mut World| {
        world.signal(Signal::Read { through: world.run().position });
        world.signal(Signal::Failed(Fault::Limit { resets_at: None }, "429".into()));
        world.pass(150);
        world.count(|event| matches!(event, Event::MessageQueued(it) if it.text.contains("429")))
    };

    assert_eq!([(); 3].map(|()| park(&mut world)), [1, 1, 1]);
    world.signal(Signal::Said("Back at work.".into()));
    assert_eq!(park(&mut world), 2);
}
