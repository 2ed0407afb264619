//! What each finding of a confirmation leads to.

use super::world::{World, spec};
use crate::content::{ChangeKind, FileChange};
use crate::run::wire::Order;
use crate::run::{
    Answer, Budget, CheckOptions, Event, FailedRun, Finding, Item, Mode, ProofLevel, Spec, State,
    TestChanges,
};

fn failure() -> FailedRun {
    FailedRun { result: "it failed".into(), tail: "1 != 2".into() }
}

pub fn tests_differ(baseline_passed: bool) -> Finding {
    let changes =
        TestChanges { files: Vec::new(), patch: "+assert True".into(), cut: false, id: "1".into() };
    Finding::TestsDiffer { failure: failure(), changes, baseline_passed, protected: Vec::new() }
}

/// The agent has changed a file, made the check pass in the worktree, and stopped.
fn passed(spec: Spec, finding: Finding) -> World {
    let mut world = World::new(spec);
    world.rest();
    (world.files, world.check_passes, world.finding) = (1, true, finding);
    stop(&mut world);
    world
}

fn checked() -> Spec {
    spec(Mode::Headless, true)
}

fn stop(world: &mut World) {
    world.finish_turn();
    world.rest();
}

fn order(world: &mut World, order: Order) {
    world.order(order);
    world.rest();
}

fn outcome(world: &World) -> (State, Option<(ProofLevel, bool)>) {
    (world.run().state(), world.run().summary().proof.map(|proof| (proof.level, proof.current)))
}

fn copies(world: &World) -> usize {
    let made = world.count(|event| matches!(event, Event::CopyStarted { .. }));
    assert_eq!(world.count(|event| *event == Event::CopyRemoved), made);
    made
}

fn unread(world: &World) -> String {
    world.run().messages.pending.values().map(|message| message.text.as_str()).collect()
}

fn accept(world: &mut World) -> String {
    let (item, question) = world.run().inbox.answerable().last().unwrap();
    let Item::CheckQuestion { text, passed: true } = question.clone() else {
        panic!("{question:?}")
    };
    order(world, Order::Answer { item, answer: Answer::Approve { for_run: false } });
    text
}

#[test]
fn a_pass_completes_at_the_level_that_the_copy_shows() {
    for (spec, finding, level, made) in [
        (checked(), Finding::Passed, ProofLevel::Confirmed, 1),
        (checked(), tests_differ(true), ProofLevel::TestsChanged, 1),
        (Spec { worktree: None, ..checked() }, Finding::Passed, ProofLevel::Unconfirmed, 0),
    ] {
        let world = passed(spec, finding);
        assert_eq!(
            (outcome(&world), copies(&world)),
            ((State::Completed, Some((level, true))), made)
        );
    }
}

#[test]
fn a_shortcut_goes_back_once_and_then_to_the_person_whose_yes_lasts() {
    let mut world = passed(checked(), tests_differ(false));
    assert_eq!(outcome(&world), (State::Running, None));
    assert!(unread(&world).contains("1 != 2") && unread(&world).contains("can't be done"));

    stop(&mut world);
    assert_eq!((outcome(&world), copies(&world)), ((State::Waiting, None), 1));
    let question = accept(&mut world);
    assert!(question.contains("+assert True") && question.contains("1 != 2"), "{question}");
    assert_eq!(outcome(&world), (State::Completed, Some((ProofLevel::Accepted, true))));

    let follow_up = Order::Resume {
        prompt: Some("More.".into()),
        budget: Budget::default(),
        until: None,
        model: Default::default(),
    };
    order(&mut world, follow_up);
    world.files = 2;
    stop(&mut world);
    assert_eq!(outcome(&world), (State::Completed, Some((ProofLevel::Accepted, true))));
}

#[test]
fn a_commit_that_fails_alone_goes_back_with_what_it_lacks_until_nothing_changes() {
    let lacking = Finding::CommitFails { failure: failure(), lacks: vec!["lib/".into()] };
    let mut world = passed(checked(), lacking);
    assert!(unread(&world).contains("- lib/"));

    (0..3).for_each(|_| stop(&mut world));

    assert!(accept(&mut world).contains("passes only in the run's worktree"));
}

#[test]
fn a_check_on_request_moves_no_run_and_a_failure_takes_the_proof_away() {
    let mut world = passed(checked(), Finding::Passed);

    order(&mut world, Order::Check);
    assert_eq!((outcome(&world).1, copies(&world)), (Some((ProofLevel::Confirmed, true)), 2));

    world.finding = tests_differ(false);
    order(&mut world, Order::Check);
    assert_eq!(outcome(&world), (State::Completed, None));
}

#[test]
fn a_copy_is_removed_after_its_keeper_has_died() {
    let mut world = passed(checked(), Finding::Passed);
    world.order(Order::Check);
    while !world.run().goal.as_ref().unwrap().copy_exists {
        world.answer_next();
    }

    world.keeper_dies();
    world.rest();

    assert_eq!(copies(&world), 3);
}

#[test]
fn a_check_that_lost_its_keeper_goes_on_without_the_agent() {
    for until in [None, Some("other".to_owned())] {
        let mut world = World::new(checked());
        world.rest();
        (world.files, world.check_passes) = (1, true);
        world.finish_turn();
        while !world.run().goal.as_ref().unwrap().copy_exists {
            world.answer_next();
        }
        world.keeper_dies();
        world.rest();
        assert_eq!(world.run().state(), State::Interrupted);

        let baselines = usize::from(until.is_some());
        world.order(Order::Resume {
            prompt: None,
            budget: Budget::default(),
            until,
            model: Default::default(),
        });
        while world.count(|event| matches!(event, Event::BaselineTaken { .. })) < baselines {
            world.files = 0;
            world.answer_next();
        }
        world.files = 1;
        world.rest();

        assert_eq!(world.count(|event| matches!(event, Event::EngineStarted { .. })), 1);
        assert_eq!(outcome(&world), (State::Completed, Some((ProofLevel::Confirmed, true))));
    }
}

#[test]
fn another_check_takes_a_new_baseline_and_wakes_the_agent_only_if_it_fails() {
    for passes in [true, false] {
        let mut world = passed(checked(), Finding::Passed);
        world.check_passes = passes;
        world.order(Order::Resume {
            prompt: None,
            budget: Budget::default(),
            until: Some("other".into()),
            model: Default::default(),
        });
        while world.count(|event| matches!(event, Event::BaselineTaken { .. })) == 0 {
            world.files = 0;
            world.answer_next();
        }
        world.files = 1;
        world.rest();

        assert_eq!(world.run().state(), if passes { State::Completed } else { State::Running });
        assert_eq!(unread(&world).contains("`other`"), !passes);
    }
}

#[test]
fn nothing_to_do_is_a_good_end_only_where_that_was_allowed() {
    for (allow_no_change, state) in [(true, State::Completed), (false, State::Waiting)] {
        let check = CheckOptions { allow_no_change, ..CheckOptions::default() };
        let mut world = World::new(Spec { check, ..checked() });
        world.check_passes = true;
        world.rest();
        stop(&mut world);
        assert_eq!(world.run().state(), state);
    }
}

#[test]
fn a_check_that_fails_takes_an_accepted_proof_away_and_a_known_doubt_does_not() {
    let mut world = passed(checked(), tests_differ(false));
    stop(&mut world);
    accept(&mut world);

    order(&mut world, Order::Check);
    assert!(!world.run().summary().has_failed_since_completion());

    world.check_passes = false;
    order(&mut world, Order::Check);
    assert_eq!(outcome(&world), (State::Completed, None));
    assert!(world.run().summary().has_failed_since_completion());
}

#[test]
fn the_test_changes_that_the_copy_finds_are_among_the_changed_test_files() {
    let file = FileChange { path: "src/lib.rs".into(), kind: ChangeKind::Changed };
    let mut finding = tests_differ(true);
    if let Finding::TestsDiffer { changes, .. } = &mut finding {
        changes.files.push(file.clone());
    }

    let world = passed(checked(), finding);

    assert_eq!(world.run().summary().check.unwrap().changed_test_files, [file]);
}
