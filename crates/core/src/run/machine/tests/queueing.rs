//! A run that waits before it starts.

use super::world::{World, spec};
use crate::ids::{CommitId, EngineId, RunId};
use crate::run::wire::Order;
use crate::run::{Answer, Budget, Event, Mode, Queued, QueuedFor, State, Switch, Update, notes};
use crate::task::Entry;

fn queued(waits_for: QueuedFor) -> World {
    let (spec, queued) = (spec(Mode::Headless, true), Queued { waits_for, revision: None });
    let hold = (waits_for == QueuedFor::Approval).then(|| "An outsider asked.".into());
    World::after_order(spec.clone(), Order::Queue { spec: Box::new(spec), queued, hold })
}

fn answer(world: &mut World, answer: Answer) {
    let (item, _) = world.run().inbox.answerable().next().unwrap();
    world.order(Order::Answer { item, answer });
}

/// Gives every order that could start a run, other than a launch, and expects no trace of any.
#[track_caller]
fn assert_nothing_starts(world: &mut World, also: &[Order]) {
    let (budget, model, prompt) = (Budget::default(), Default::default, || Some("Go.".into()));
    let switch =
        Switch { engine: EngineId::Codex, model: model(), prompt: prompt(), budget, cause: None };
    let orders = [
        Order::Start(Box::new(world.run().spec.clone())),
        Order::Resume { prompt: prompt(), budget, until: Some("true".into()), model: model() },
        Order::TakeOver { here: true },
        Order::HandBack { summary: None },
        Order::Switch(switch),
        Order::Update(Update::new(CommitId("1".into()), "main")),
        Order::Check,
        Order::Pause,
        Order::Record(vec![Event::PullRequestUpdated]),
        Order::Recover,
    ];
    let recorded = world.events.len();
    for order in orders.iter().chain(also) {
        world.order(order.clone());
        assert!(world.pending.is_empty() && world.machine.is_done(), "{order:?}");
        world.keeper_dies();
    }
    assert_eq!((world.events.len(), &world.told[..]), (recorded, &[][..]));
    assert!(!world.run().needs_keeper());
}

/// Invariant: silence never allows.
#[test]
fn no_order_starts_a_held_run_before_its_approval_or_after_its_denial() {
    let mut world = queued(QueuedFor::Approval);
    assert_nothing_starts(&mut world, &[Order::Launch, Order::Requeue]);

    answer(&mut world, Answer::Deny { reason: Some("Spam.".into()) });

    let summary = world.run().summary();
    assert_eq!((summary.state, summary.queued_for), (State::Aborted, None));
    assert_eq!(summary.reason.unwrap(), "the person denied it: Spam.");
    assert_nothing_starts(&mut world, &[Order::Launch, Order::Requeue]);
}

#[test]
fn an_abort_takes_the_approval_out_of_the_inbox() {
    let mut world = queued(QueuedFor::Approval);
    world.order(Order::Abort);
    assert_eq!((world.run().state(), world.run().inbox.items.len()), (State::Aborted, 0));
    assert_nothing_starts(&mut world, &[Order::Launch]);
}

#[test]
fn an_approved_run_waits_for_its_launch_and_then_opens_its_task_once_with_the_guidance() {
    let mut world = queued(QueuedFor::Approval);
    answer(&mut world, Answer::Steer { text: "Only the docs.".into() });
    assert_eq!(world.run().summary().queued_for, Some(QueuedFor::Room));
    assert_nothing_starts(&mut world, &[]);

    for _ in 0..2 {
        world.order(Order::Launch);
        world.rest();
    }

    assert!(world.engine.is_some());
    assert!(notes::batch(world.run(), 0).unwrap().notes.contains("Only the docs."));
    assert_eq!(world.events.iter().filter(|event| **event == Event::Started).count(), 1);
    let opened = world.told.iter().map(|entry| matches!(entry, Entry::Open { .. }));
    assert_eq!(opened.enumerate().filter(|(_, is)| *is).map(|(at, _)| at).collect::<Vec<_>>(), [0]);
}

#[test]
fn a_run_that_was_given_up_has_one_note_until_it_is_queued_again() {
    let waits_for = QueuedFor::Run(RunId(7));
    let mut world = queued(waits_for);
    world.order(Order::GiveUp { reason: "run_000007 has failed".into(), next: "Resume.".into() });
    assert_eq!((world.run().state(), world.run().inbox.items.len()), (State::Failed, 1));
    assert_nothing_starts(&mut world, &[Order::Launch]);

    world.order(Order::Requeue);

    assert_eq!((world.run().queued_for(), world.run().inbox.items.len()), (Some(waits_for), 0));
}
