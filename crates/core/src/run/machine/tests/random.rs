//! Any inputs in any order, with keepers dying in between.

use std::collections::BTreeMap;
use std::mem::replace;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::commit_check::check_commit;
use super::gate::failures;
use super::proof::tests_differ;
use super::switching::switch_to;
use super::world::{World, spec};
use crate::call::Level;
use crate::ids::{CommitId, EngineId};
use crate::launch::Exit;
use crate::run::machine::{AskId, Fault, Input, Signal};
use crate::run::wire::{Order, RunTool};
use crate::run::{Answer, Budget, Ending, Event, Finding, Mode, Phase, State, Update};

const MOVES: u8 = 39;

fn play(world: &mut World, choice: u8, flag: bool) {
    match choice {
        0..=4 => world.answer_next(),
        5..=7 => world.rest(),
        8 => world.order(Order::Pause),
        9 => world.order(Order::Resume {
            prompt: flag.then(|| "More.".into()),
            budget: Budget::default(),
            until: None,
            model: Default::default(),
        }),
        10 => world.order(Order::TakeOver { here: flag }),
        11 => world.order(Order::HandBack { summary: flag.then(|| "Mine.".into()) }),
        12 => world.order(if flag { Order::Abort } else { Order::Finish }),
        13 => world.order(Order::Steer { text: "Left.".into() }),
        14 => world.order(Order::Update(Update::new(CommitId("c".into()), "main"))),
        15 | 16 => {
            let answer = if flag {
                Answer::Approve { for_run: false }
            } else {
                Answer::Deny { reason: None }
            };
            if let Some(&item) = world.run().inbox.items.keys().next_back() {
                world.order(Order::Answer { item, answer });
            }
        }
        17 => world.call(Level::AskFirst),
        18 => world.call(if flag { Level::Deny } else { Level::Notify }),
        19 | 20 => world.finish_turn(),
        21 => world.engine_exits(if flag { Exit::Code(0) } else { Exit::Signal(9) }, flag),
        22 => world.keeper_dies(),
        23 => world.pass(if flag { 2 } else { 4_000 }),
        24 => world.saves = flag,
        25 => (world.check_passes, world.files) = (flag, world.files + 1),
        26 => world.signal(Signal::Unresumable),
        27 => {
            let fault = if flag { Fault::Conversation } else { Fault::Limit { resets_at: None } };
            world.signal(Signal::Failed(fault, "it failed".into()));
        }
        28 => {
            let tool = if flag {
                RunTool::EndRun
            } else {
                RunTool::EmitOutput { output: "x".into(), title: None }
            };
            let ask = AskId(world.id());
            world.signal(Signal::Tool { ask, tool });
        }
        30 => world.order(Order::Check),
        31 => {
            let until = Some("another".into());
            world.order(Order::Resume {
                prompt: None,
                budget: Budget::default(),
                until,
                model: Default::default(),
            });
        }
        32 => world.finding = if flag { tests_differ(false) } else { Finding::Passed },
        33 => {
            world.signal(Signal::Gate(failures()[usize::from(flag)].clone()));
        }
        34 | 35 => world.order(Order::Switch(switch_to(EngineId::ALL[usize::from(flag)]))),
        36 => {
            let fault = if flag { Fault::Exhausted } else { Fault::Overloaded };
            world.signal(Signal::Failed(fault, "it is out".into()));
        }
        37 => world.order(check_commit("merge")),
        29 if flag => world.git_hangs = true,
        29 => world.git_recovers(),
        _ => {
            if let Some(client) = world.clients.pop_first() {
                world.feed(Input::ClientLeft(client));
            }
        }
    }
}

fn check_at_rest(world: &mut World) {
    world.git_recovers();
    // Long enough for a restart's delay, and for a terminal that never comes.
    world.pass(40);
    world.rest();
    let run = world.run();
    assert!(world.clients.is_empty(), "an order is never answered");
    assert_eq!(run.status.change, None);
    assert_eq!(run.conversation.engine.is_some(), world.engine.is_some());
    assert!(run.state() != State::Running || world.engine.is_some(), "nobody is at work");
    assert_eq!(
        world.open_session().is_some(),
        matches!(run.status.phase, Phase::Live | Phase::TakenOver)
    );

    let started = world.count(|event| matches!(event, Event::TakeoverStarted(_)));
    let ended = world.count(|event| matches!(event, Event::TakeoverEnded { .. }));
    assert_eq!(started - ended, usize::from(run.status.phase == Phase::TakenOver));
    assert!(run.goal.as_ref().is_none_or(|goal| !goal.is_checking()));
    // Invariant: one driver. No conversation is ever opened by the other engine.
    let (mut engine, mut owners) = (run.spec.engines.first, BTreeMap::new());
    for event in &world.events {
        match event {
            Event::EngineSwitched { from, to, .. } => assert_eq!(replace(&mut engine, *to), *from),
            Event::EngineStarted { conversation: Some(id), .. } => {
                assert_eq!(*owners.entry(*id).or_insert(engine), engine);
            }
            _ => {}
        }
    }
    let mut gate_failed = false;
    for event in &world.events {
        match event {
            Event::GateFailed { .. } => gate_failed = true,
            Event::Resumed { .. } | Event::EngineStarted { .. } => gate_failed = false,
            Event::Ended(end) => assert!(!gate_failed || end.state != Ending::Completed),
            _ => {}
        }
    }
    // Invariant: no model judges.
    let checked_since = world
        .events
        .iter()
        .skip_while(|it| run.spec.until.is_none() && !matches!(it, Event::CheckChanged { .. }));
    let mut is_proved = false;
    for event in checked_since {
        match event {
            Event::Proved(_) => is_proved = true,
            Event::EngineStarted { driver: crate::run::Holder::Agent, .. } => is_proved = false,
            Event::Ended(end) => assert!(is_proved || end.state != Ending::Completed),
            _ => {}
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1_500, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_invariants_hold_whatever_happens(
        kind in 0..3,
        has_fallback: bool,
        moves in prop::collection::vec((0..MOVES, any::<bool>()), 0..60),
    ) {
        let mut spec = spec(if kind == 0 { Mode::Attended } else { Mode::Headless }, kind == 2);
        spec.engines.fallback = Some(EngineId::ALL[1]).filter(|_| has_fallback && kind > 0);
        let mut world = World::new(spec);
        for (choice, flag) in moves {
            play(&mut world, choice, flag);
        }
        check_at_rest(&mut world);
        world.keeper_dies();
        check_at_rest(&mut world);
    }
}
