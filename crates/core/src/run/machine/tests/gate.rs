//! An engine shows its gate, or its agent does no work.

use super::world::{World, spec};
use crate::failure::Failure;
use crate::launch::Exit;
use crate::run::machine::{AskId, GateReport, Signal};
use crate::run::wire::{Order, RunTool};
use crate::run::{Answer, Budget, Event, Item, Mode, State};

pub fn failures() -> [GateReport; 2] {
    [GateReport::Missing(Failure::new("it broke")), GateReport::Unanswered("it broke".into())]
}

fn started(mode: Mode, shows_gate: bool) -> World {
    let mut world = World::new(spec(mode, false));
    world.shows_gate = shows_gate;
    world.rest();
    world
}

fn report(world: &mut World, report: GateReport) {
    world.signal(Signal::Gate(report));
    world.rest();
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

fn starts(world: &World) -> usize {
    world.count(|event| matches!(event, Event::EngineStarted { .. }))
}

/// Invariant: silence never allows.
#[test]
fn a_headless_engine_gets_no_message_before_it_shows_its_gate() {
    let mut world = started(Mode::Headless, false);
    world.order(Order::Steer { text: "Left.".into() });
    world.pass(60);
    assert_eq!(world.delivered, 0);

    report(&mut world, GateReport::Loaded);
    assert_eq!(world.delivered, 1);
}

#[test]
fn a_pane_may_wait_on_a_dialog_but_not_take_prompts_without_its_gate() {
    let mut world = started(Mode::Attended, false);
    world.pass(600);
    assert_eq!(world.run().state(), State::Running);

    report(&mut world, GateReport::Expected);
    world.pass(15);
    assert_eq!((world.run().state(), &world.engine), (State::Failed, &None));
}

#[test]
fn a_run_whose_gate_failed_does_not_complete() {
    for failure in failures() {
        for ending in 0..3 {
            let mut world = started(Mode::Attended, true);
            let tool = RunTool::EmitOutput { output: "Done.".into(), title: None };
            world.signal(Signal::Tool { ask: AskId(99), tool });
            report(&mut world, failure.clone());
            match ending {
                0 => world.engine_exits(Exit::Code(0), false),
                1 => world.order(Order::Finish),
                _ => [Order::Pause, Order::Finish].into_iter().for_each(|it| world.order(it)),
            }
            world.rest();
            assert_eq!(world.run().state(), State::Failed);
            assert_eq!(world.run().status.reason.as_deref(), Some("it broke"));
        }
    }
}

#[test]
fn a_released_pane_that_lost_its_gate_is_started_again_on_resume() {
    let mut world = started(Mode::Attended, true);
    world.order(Order::Finish);
    world.rest();
    report(&mut world, GateReport::Missing(Failure::new("hooks are off")));
    assert!(world.run().gate.weaknesses[0].contains("Only the sandbox is left"));
    assert!(world.engine.is_some());

    resume(&mut world);
    assert_eq!((world.run().state(), starts(&world)), (State::Running, 2));
}

#[test]
fn a_pane_that_outlived_its_keeper_goes_on_only_if_it_shows_its_gate() {
    for (shows_gate, expected) in [(true, 1), (false, 2)] {
        let mut world = started(Mode::Attended, true);
        world.shows_gate = shows_gate;
        world.keeper_dies();
        world.rest();
        resume(&mut world);
        world.pass(5);
        assert_eq!(starts(&world), expected);
    }
}

#[test]
fn a_weakness_is_noted_once_in_a_run() {
    let mut world = started(Mode::Headless, true);
    for _ in 0..2 {
        report(&mut world, GateReport::Weaker("less".into()));
        assert_eq!(world.run().gate.weaknesses, ["less"]);
        if let Some(&item) = world.run().inbox.items.keys().next() {
            world.order(Order::Answer { item, answer: Answer::Ack });
        }
        world.order(Order::Pause);
        resume(&mut world);
    }
    assert_eq!(world.count(|event| matches!(event, Event::ItemOpened(Item::Note { .. }))), 1);
}
