//! Held calls and held safe outputs that nobody answers.

use std::time::Duration;

use super::world::{World, spec};
use crate::call::{Level, OnTimeout, Ruling, Timeout};
use crate::forge::{IssueNumber, RepoName};
use crate::run::machine::Input;
use crate::run::wire::Order;
use crate::run::{
    Answer, Event, IssueLink, LabelOptions, Mode, SafeOutput, SafeOutputOptions, SafeOutputStage,
    Spec, State, Workflow,
};

fn asks_for_ten_minutes(then: OnTimeout) -> Ruling {
    let timeout = Some(Timeout { after_ms: 600_000, then });
    Ruling { timeout, ..Ruling::new(Level::AskFirst, None, None) }
}

/// A workflow's run on an issue, which comments and labels.
fn started() -> World {
    let labels = Some(LabelOptions::Fixed(vec!["bug".into()]));
    let safe_outputs = SafeOutputOptions { comment: true, labels, ..Default::default() };
    let (name, tags, tools) = ("w".into(), Vec::new(), Default::default());
    let workflow = Some(Workflow {
        name,
        tags,
        depth: 0,
        firing: None,
        is_remote: false,
        tools,
        safe_outputs,
    });
    let repo = RepoName { owner: "ann".into(), name: "shop".into() };
    let issue = Some(IssueLink { repo, number: IssueNumber(1), title: "".into(), url: "".into() });
    let mut world = World::new(Spec { workflow, issue, ..spec(Mode::Headless, false) });
    world.rest();
    world
}

fn holding(then: OnTimeout) -> World {
    let mut world = started();
    world.call_with(asks_for_ten_minutes(then));
    world
}

#[test]
fn an_unanswered_call_is_denied_or_aborts_the_run_when_its_time_is_up() {
    for (then, state) in [(OnTimeout::Deny, State::Running), (OnTimeout::Abort, State::Aborted)] {
        let mut world = holding(then);
        world.pass(599);
        assert_eq!(world.run().state(), State::Waiting);
        world.pass(1);
        assert_eq!(world.run().state(), state);
        assert!(then == OnTimeout::Abort || !world.awaits_answer());
    }
}

#[test]
fn an_approval_that_comes_after_a_suspend_past_the_deadline_is_too_late() {
    let mut world = holding(OnTimeout::Deny);
    let item = world.run().inbox.answerable().next().unwrap().0;

    world.slept = Duration::from_secs(600);
    world.order(Order::Answer { item, answer: Answer::Approve { for_run: true } });

    assert!(world.run().dialogue.guidance[0].ends_with("nobody answered within 10m00s"));
}

#[test]
fn a_new_keeper_keeps_the_deadline_and_a_pause_starts_it_anew() {
    let mut late = holding(OnTimeout::Abort);
    late.now += Duration::from_secs(600);
    late.keeper_dies();
    late.rest();
    assert_eq!(late.run().state(), State::Aborted);

    for (is_paused, state) in [(false, State::Aborted), (true, State::Waiting)] {
        let mut world = holding(OnTimeout::Abort);
        world.pass(400);
        if is_paused {
            world.order(Order::Pause)
        } else {
            world.keeper_dies()
        }
        world.rest();
        world.resume(None);
        world.call_with(asks_for_ten_minutes(OnTimeout::Abort));
        world.pass(200);
        assert_eq!(world.run().state(), state);
    }
}

fn holding_comment(then: OnTimeout) -> World {
    let mut world = started();
    world.finish_turn();
    world.pass(60);
    let output = SafeOutput::AddComment { body: "Done.".into() };
    let (call, ruling) = (output.as_call("#1", "/w".as_ref()), asks_for_ten_minutes(then));
    world.order(Order::Record(vec![Event::SafeOutputJudged { output, call, ruling }]));
    assert_eq!(world.run().safe_outputs.held().count(), 1);
    world
}

#[test]
fn a_held_effects_timeout_drops_it_or_all_that_are_left_and_the_run_stays_completed() {
    for (then, left) in [(OnTimeout::Deny, 1), (OnTimeout::Abort, 0)] {
        let mut world = holding_comment(then);
        world.now += Duration::from_secs(600);
        world.feed(Input::Tick);
        let run = world.run();
        assert_eq!((run.state(), run.due_safe_outputs().count()), (State::Completed, left));
    }
}

/// Invariant: an approval covers one exact call.
#[test]
fn a_follow_up_takes_back_both_a_held_effect_and_its_approval() {
    for is_approved in [false, true] {
        let mut world = holding_comment(OnTimeout::Deny);
        let (kind, item) = world.run().safe_outputs.held().next().unwrap();
        if is_approved {
            world.order(Order::Answer { item, answer: Answer::Approve { for_run: false } });
            assert_eq!(world.run().next_safe_output(), Some(kind));
        }

        world.resume(Some("Say it better."));

        assert_eq!(world.run().state(), State::Running);
        assert_eq!(world.run().safe_outputs.pending[&kind], SafeOutputStage::Unjudged);
    }
}
