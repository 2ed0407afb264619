//! Orders that come while a job is under way, or stuck.

use super::world::{World, spec};
use crate::call::Level;
use crate::ids::CommitId;
use crate::run::machine::{Input, SaveReport};
use crate::run::wire::Order;
use crate::run::{Budget, Event, Item, Mode, Spec, State, Update};

fn started(spec: Spec) -> World {
    let mut world = World::new(spec);
    world.rest();
    world
}

fn update() -> Order {
    Order::Update(Update::new(CommitId("c".into()), "main"))
}

fn has_note(world: &World, words: &str) -> bool {
    let mut items = world.run().inbox.items.values();
    items.any(|item| matches!(item, Item::Note { text, .. } if text.contains(words)))
}

#[test]
fn abort_pause_and_take_over_go_ahead_within_seconds_whatever_git_is_stuck_on() {
    let stuck_on: [fn(&mut World); 4] =
        [|_| {}, World::finish_turn, |world| world.order(update()), World::keeper_dies];
    for (nth, get_stuck) in stuck_on.into_iter().enumerate() {
        for (order, state) in [
            (Order::Abort, State::Aborted),
            (Order::TakeOver { here: true }, State::TakenOver),
            // A run whose keeper died is interrupted, which takes no pause.
            (Order::Pause, if nth == 3 { State::Interrupted } else { State::Paused }),
        ] {
            for until in [false, true] {
                let mut world = started(spec(Mode::Headless, until));
                world.git_hangs = true;
                get_stuck(&mut world);
                world.pass(100);

                world.order(order.clone());
                world.pass(7);

                assert_eq!(world.run().state(), state, "{order:?} in case {nth}");
                assert!(world.clients.is_empty());
                assert!(has_note(&world, "is not committed: saving it took over 6s"));
            }
        }
    }
}

#[test]
fn a_slow_checkpoint_commit_that_keeps_nobody_waiting_gets_its_time() {
    let mut world = started(spec(Mode::Headless, false));
    world.git_hangs = true;
    world.finish_turn();
    world.pass(100);

    world.git_recovers();
    world.rest();

    assert_eq!(world.run().state(), State::Completed);
}

#[test]
fn the_gate_goes_on_while_an_order_is_prepared_and_the_order_sees_where_the_run_is_then() {
    let mut world = started(spec(Mode::Headless, false));
    world.order(Order::TakeOver { here: true });
    let prepared = world.pending.pop_front().unwrap();

    world.call(Level::AutoApprove);
    world.finish_turn();
    world.rest();
    assert_eq!(world.count(|event| matches!(event, Event::ToolCalled { .. })), 1);
    assert_eq!(world.run().state(), State::Completed);

    world.feed(prepared);
    world.rest();
    assert_eq!(world.run().state(), State::TakenOver);
}

#[test]
fn refused_updates_leave_the_agent_both_of_its_send_backs() {
    let mut world = started(spec(Mode::Headless, false));
    world.saves = false;
    for _ in 0..3 {
        world.order(update());
        world.rest();
    }

    for expected in [State::Running, State::Running, State::Interrupted] {
        world.saves = true;
        world.finish_turn();
        world.answer_next();
        world.pending.clear();
        let off_branch = Some("it is on another branch".into());
        world.feed(Input::Saved(Ok(SaveReport { off_branch, ..SaveReport::default() })));
        world.rest();
        assert_eq!(world.run().state(), expected);
    }
}

#[test]
fn a_resume_withdraws_the_budgets_note_and_no_other() {
    let budget = Budget { time_ms: Some(60_000), ..Budget::default() };
    let mut world = started(Spec { budget, ..spec(Mode::Headless, false) });
    world.feed(Input::Notice("Its time budget is used up soon.".into()));
    world.pass(61);
    world.keeper_dies();
    assert!(has_note(&world, "time budget of 1m00s is used up"));

    world.order(Order::Resume {
        prompt: None,
        budget: Budget::default(),
        until: None,
        model: Default::default(),
    });
    world.rest();

    assert!(!has_note(&world, "time budget of 1m") && has_note(&world, "used up soon"));
}
