//! A run that changes engines, on the person's order or by itself.

use std::time::Duration;

use jiff::Timestamp;
use uuid::Uuid;

use super::world::{World, spec};
use crate::call::Level;
use crate::content::{ChangeKind, FileChange};
use crate::ids::{ConversationId, EngineId};
use crate::run::hand_over::{HandOverReport, budget, note};
use crate::run::machine::{AskId, Fault, Opening, Signal};
use crate::run::notes::PersonsChanges;
use crate::run::wire::Order;
use crate::run::{Budget, CallId, Event, MessageKind, Mode, ModelOptions, Spec, State, Switch};
use crate::task::Entry;

const FIRST: EngineId = EngineId::ALL[0];
const SECOND: EngineId = EngineId::ALL[1];

pub fn switch_to(engine: EngineId) -> Switch {
    let (model, budget) = (ModelOptions::default(), Budget::default());
    Switch { engine, model, prompt: None, budget, cause: None }
}

fn started(spec: Spec) -> World {
    let mut world = World::new(spec);
    world.rest();
    reads(&mut world);
    world
}

fn with_fallback() -> World {
    let mut spec = spec(Mode::Headless, false);
    spec.engines.fallback = Some(SECOND);
    started(spec)
}

/// The agent opens its conversation, and reads what waits for it.
fn reads(world: &mut World) {
    let fresh = ConversationId(Uuid::from_u128(world.id().into()));
    let (ask, conversation) = (AskId(world.id()), world.run().conversation.id.unwrap_or(fresh));
    world.signal(Signal::Opened { ask, conversation, how: Opening::Resumed });
    world.signal(Signal::Read { through: world.run().position });
}

fn switch(world: &mut World, engine: EngineId) {
    world.order(Order::Switch(switch_to(engine)));
    world.rest();
}

fn unread(world: &World, kind: MessageKind) -> Vec<&str> {
    let pending = world.run().messages.pending.values();
    pending.filter(|it| it.kind == kind).map(|it| it.text.as_str()).collect()
}

fn works(world: &mut World) {
    world.call(Level::AutoApprove);
    let call = CallId((world.id() - 1).to_string());
    world.signal(Signal::Finished { call, outcome: crate::run::CallOutcome::Succeeded });
}

fn fails(world: &mut World, fault: Fault) {
    world.signal(Signal::Failed(fault, "it is out".into()));
    world.rest();
}

fn at(seconds: u64) -> Timestamp {
    Timestamp::UNIX_EPOCH + Duration::from_secs(seconds)
}

fn limit_until(seconds: u64) -> Fault {
    Fault::Limit { resets_at: Some(at(seconds)) }
}

fn switches(world: &World) -> usize {
    world.count(|event| matches!(event, Event::EngineSwitched { .. }))
}

fn stands(world: &World) -> (State, EngineId) {
    (world.run().state(), world.run().engine)
}

#[test]
fn only_a_run_of_another_engine_than_the_default_has_an_event_that_names_one() {
    for (engine, expected) in [(FIRST, 0), (SECOND, 1)] {
        let mut spec = spec(Mode::Headless, false);
        spec.engines.first = engine;
        let world = started(spec);
        assert_eq!(world.count(|event| matches!(event, Event::EngineChosen { .. })), expected);
        assert_eq!(world.run().usage.is_cost_unknown, engine == SECOND);
    }
}

#[test]
fn each_engine_keeps_its_conversation_and_its_model_and_hears_only_what_is_new() {
    let mut world = started(Spec { model: Some("own".into()), ..spec(Mode::Headless, false) });
    let conversation = world.run().conversation.id;
    world.order(Order::Steer { text: "Go left.".into() });
    reads(&mut world);
    world.signal(Signal::Said("Half is done.".into()));

    switch(&mut world, SECOND);

    assert_eq!((world.run().conversation.id, world.run().model.is_default()), (None, true));
    assert!(unread(&world, MessageKind::Recap)[0].ends_with("Work."));
    let told = unread(&world, MessageKind::HandOver)[0];
    assert!(told.contains("> Go left.") && told.contains("> Half is done."), "{told}");
    world.order(Order::Steer { text: "Go right.".into() });
    reads(&mut world);
    world.signal(Signal::Said("Nearly there.".into()));

    switch(&mut world, FIRST);

    assert_eq!(world.run().conversation.id, conversation);
    assert_eq!(world.run().model.model.as_deref(), Some("own"));
    assert!(unread(&world, MessageKind::Recap).is_empty());
    let told = unread(&world, MessageKind::HandOver)[0];
    assert!(told.contains("Go right.") && told.contains("Nearly there."), "{told}");
    assert!(!told.contains("Go left.") && !told.contains("Half is done."), "{told}");
    let names = world.told.iter().filter_map(|entry| match entry {
        Entry::BeginSession { agent, .. } => Some(agent.as_str()),
        _ => None,
    });
    assert_eq!(names.collect::<Vec<_>>(), ["agent", &format!("agent/{SECOND}"), "agent"]);
}

#[test]
fn a_conversation_that_never_read_the_prompt_is_not_resumed() {
    let mut world = started(spec(Mode::Headless, false));
    switch(&mut world, SECOND);
    let (ask, conversation) = (AskId(world.id()), ConversationId(Uuid::max()));
    world.signal(Signal::Opened { ask, conversation, how: Opening::Fresh });

    switch(&mut world, FIRST);
    switch(&mut world, SECOND);

    assert_eq!(world.run().conversation.id, None);
    assert_eq!(
        [MessageKind::Recap, MessageKind::HandOver].map(|it| unread(&world, it).len()),
        [1, 1]
    );
}

#[test]
fn a_paused_or_ended_run_switches_and_one_that_is_taken_over_or_spent_does_not() {
    for (order, expected) in [
        (Order::Pause, (State::Running, SECOND)),
        (Order::Abort, (State::Running, SECOND)),
        (Order::TakeOver { here: true }, (State::TakenOver, FIRST)),
    ] {
        let mut world = started(spec(Mode::Headless, false));
        world.order(order);
        switch(&mut world, SECOND);
        assert_eq!(stands(&world), expected);
    }
    let budget = Budget { tokens: Some(10), ..Budget::default() };
    let mut world = started(Spec { budget, ..spec(Mode::Headless, false) });
    for engine in [SECOND, FIRST, SECOND] {
        world.signal(Signal::Used { tokens: 6, cost_usd: 0.0 });
        world.order(Order::Switch(Switch { budget, ..switch_to(engine) }));
        world.rest();
    }
    assert_eq!((stands(&world), switches(&world)), ((State::Interrupted, SECOND), 1));
}

// Invariant: record, then act.
#[test]
fn the_next_keeper_finishes_a_switch_once() {
    for answers in 1..=2 {
        let mut world = started(spec(Mode::Headless, false));
        world.order(Order::Switch(Switch { prompt: Some("More.".into()), ..switch_to(SECOND) }));
        (0..answers).for_each(|_| world.answer_next());
        world.keeper_dies();
        world.rest();
        assert_eq!((stands(&world), switches(&world)), ((State::Running, SECOND), 1));
        assert_eq!(unread(&world, MessageKind::FollowUp), ["More."]);
    }
}

#[test]
fn the_note_keeps_to_its_budget_and_has_every_part() {
    for mode in [Mode::Headless, Mode::Attended] {
        for filler in ["word\n", "`", "\u{1b}é"] {
            let mut run = started(spec(Mode::Headless, true)).run().clone();
            let long = |mark: &str| format!("{mark}{}", filler.repeat(30_000));
            run.spec.mode = mode;
            run.dialogue.guidance = (0..50).map(|n| long(&format!("guidance {n}"))).collect();
            run.dialogue.said.push_back((FIRST, long("last words")));
            run.goal.as_mut().unwrap().tail = long("") + "the failure";
            let file = |n| FileChange { path: format!("file-{n}"), kind: ChangeKind::Added };
            let files = (0..5_000).map(file).collect();
            let whole = Some("git diff a b".into());
            let work =
                PersonsChanges { files, patch: long("+a line"), whole, ..Default::default() };
            let report = HandOverReport { work: Some(work), is_conversation_lost: false };

            let note = note(&run, &Switch { cause: Some(long("")), ..switch_to(SECOND) }, &report);

            assert!(note.chars().count() <= budget(mode), "{mode} {filler:?}");
            for part in
                ["guidance 49", "last words", "the failure", "file-0", "+a line", "diff a b"]
            {
                assert!(note.contains(part), "{mode} {filler:?} lacks {part}");
            }
        }
    }
}

#[test]
fn a_limit_or_an_empty_balance_switches_only_a_run_with_a_fallback() {
    for fault in [limit_until(9_000), Fault::Limit { resets_at: None }, Fault::Exhausted] {
        let (mut world, mut without) = (with_fallback(), started(spec(Mode::Headless, true)));
        fails(&mut world, fault);
        fails(&mut without, fault);
        assert_eq!((stands(&world), switches(&without)), ((State::Running, SECOND), 0));
    }
    let mut world = with_fallback();
    fails(&mut world, Fault::Permanent);
    assert_eq!(stands(&world), (State::Failed, FIRST));
}

#[test]
fn only_an_outage_that_lasts_switches() {
    for (fault, tries) in [(Fault::Transient, 4), (Fault::Overloaded, 3)] {
        let mut world = with_fallback();
        for _ in 0..tries {
            assert_eq!(stands(&world), (State::Running, FIRST));
            fails(&mut world, fault);
            world.pass(40);
        }
        assert_eq!(stands(&world), (State::Running, SECOND));
    }
}

#[test]
fn with_both_out_the_run_parks_until_the_earlier_reset_and_wakes_with_that_engine() {
    for (first, second, expected) in [(5_000, 9_000, FIRST), (9_000, 5_000, SECOND)] {
        let mut world = with_fallback();
        fails(&mut world, limit_until(first));
        fails(&mut world, limit_until(second));
        assert_eq!(world.run().status.resume_at, Some(at(5_000)));
        world.keeper_dies();
        world.pass(5_001);
        assert_eq!(stands(&world), (State::Running, expected));
    }
}

#[test]
fn the_fallback_hands_back_when_it_runs_out_after_the_first_engines_reset() {
    let mut world = with_fallback();
    fails(&mut world, limit_until(100));
    works(&mut world);
    world.pass(200);
    assert_eq!(stands(&world), (State::Running, SECOND));
    fails(&mut world, limit_until(9_000));
    assert_eq!(stands(&world), (State::Running, FIRST));
}

#[test]
fn a_fallback_that_cannot_start_leaves_the_run_waiting_for_the_first_engine() {
    let mut world = with_fallback();
    fails(&mut world, limit_until(5_000));
    fails(&mut world, Fault::Permanent);
    assert_eq!(world.run().status.resume_at, Some(at(5_000)));
    world.pass(5_001);
    assert_eq!(stands(&world), (State::Running, FIRST));
    fails(&mut world, Fault::Exhausted);
    assert_eq!(stands(&world), (State::Failed, FIRST));
}

#[test]
fn two_engines_that_keep_failing_never_bounce() {
    let kinds: [fn(u64) -> Fault; 4] = [
        |_| Fault::Limit { resets_at: None },
        |now| limit_until(now + 1),
        |_| Fault::Overloaded,
        |_| Fault::Transient,
    ];
    for kind in kinds {
        let mut world = with_fallback();
        while !world.run().state().has_ended() {
            let fault = kind(world.now.as_secs());
            fails(&mut world, fault);
            world.pass(10);
            assert!(world.now.as_secs() < 86_400, "it never gives up");
        }
        // After the first, a switch only ever follows a wait.
        let moves = world.events.iter().filter_map(|event| match event {
            Event::EngineSwitched { .. } => Some('s'),
            Event::Paused { .. } => Some('p'),
            _ => None,
        });
        let moves: String = moves.collect();
        assert!(moves.contains('s') && !moves.contains("ss"), "{moves}");
    }
}
