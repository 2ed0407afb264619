//! The order to check a given commit.

use super::world::{World, spec};
use crate::ids::CommitId;
use crate::run::machine::Input;
use crate::run::wire::Order;
use crate::run::{Budget, CommitToCheck, Event, Mode, State};

pub fn check_commit(commit: &str) -> Order {
    Order::CheckCommit(CommitToCheck { commit: CommitId(commit.into()), tests_from: None })
}

fn completed() -> World {
    let mut world = World::new(spec(Mode::Headless, true));
    world.rest();
    (world.files, world.check_passes) = (1, true);
    world.finish_turn();
    world.rest();
    assert_eq!(world.run().state(), State::Completed);
    world
}

/// Returns while the job is running.
fn checking() -> World {
    let mut world = completed();
    world.order(check_commit("merge"));
    world.answer_next();
    assert!(has_copy(&world));
    world
}

fn has_copy(world: &World) -> bool {
    world.run().goal.as_ref().unwrap().copy_exists
}

fn resume(until: Option<&str>) -> Order {
    let (prompt, until) = (Some("More.".into()), until.map(Into::into));
    Order::Resume { prompt, budget: Budget::default(), until, model: Default::default() }
}

#[test]
fn a_result_is_recorded_and_changes_nothing_else() {
    for passes in [true, false] {
        let mut world = completed();
        let (before, told) = (world.run().summary(), world.told.len());
        world.check_passes = passes;

        world.order(check_commit("merge"));
        world.rest();

        assert_eq!(world.run().commit_check("merge").unwrap().failure.is_none(), passes);
        assert_eq!(world.run().commit_check("other"), None);
        assert_eq!((world.run().summary(), world.told.len()), (before, told));
        assert!(world.machine.is_done() && world.clients.is_empty());
    }
}

#[test]
fn only_an_ended_run_with_a_check_takes_the_order() {
    let mut unchecked = World::new(spec(Mode::Headless, false));
    unchecked.rest();
    unchecked.order(Order::Abort);
    for (mut world, why) in
        [(unchecked, "has no check"), (World::new(spec(Mode::Headless, true)), "is running")]
    {
        world.rest();
        let refusal = world.run().permits(&check_commit("merge")).unwrap_err();
        assert!(refusal.message.contains(why), "{refusal}");
    }
}

#[test]
fn a_check_that_is_cut_off_leaves_no_result_and_no_copy() {
    let leave = |world: &mut World| {
        let client = world.clients.pop_first().unwrap();
        world.feed(Input::ClientLeft(client));
    };
    let take_over = |world: &mut World| world.order(Order::TakeOver { here: true });
    for cut_off in [leave, take_over, World::keeper_dies] {
        let mut world = checking();

        cut_off(&mut world);
        world.rest();

        assert_eq!(world.run().commit_check("merge"), None);
        assert!(!has_copy(&world) && world.clients.is_empty());
    }
}

#[test]
fn a_resume_waits_for_the_check_and_another_check_drops_its_result() {
    for (until, is_kept) in [(None, true), (Some("other"), false)] {
        let mut world = checking();

        world.order(resume(until));
        assert_eq!(world.run().state(), State::Completed);
        world.rest();

        assert_eq!(world.count(|event| matches!(event, Event::CommitChecked(_))), 1);
        assert_eq!(world.run().state(), State::Running);
        assert_eq!(world.run().commit_check("merge").is_some(), is_kept);
    }
}

#[test]
fn it_waits_for_a_check_that_the_person_asked_for() {
    let mut world = completed();
    world.order(Order::Check);
    world.order(check_commit("merge"));
    world.rest();

    let position = |is: fn(&Event) -> bool| world.events.iter().position(is).unwrap();
    assert!(
        position(|it| *it == Event::CheckJudged)
            < position(|it| matches!(it, Event::CommitChecked(_)))
    );
}
