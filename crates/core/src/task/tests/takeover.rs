use super::*;
use crate::ids::TaskNumber;
use crate::task::opening::{Reader, opening};
use crate::task::takeover::{Conditions, left_open_item, left_open_session};

#[derive(Clone, Copy, Debug)]
enum Dispatcher {
    Nobody,
    Working,
    Ended,
    Abandoned,
    Unlisted,
}

/// Session 1 is the dispatcher, if any; Session 2 is the one in question, last written at 0.
fn task_with(name: Option<&str>, dispatcher: Dispatcher) -> Task {
    let mut task = opened("t");
    let first = begin(&mut task, agent(Some("first"), None));
    let parent = match dispatcher {
        Dispatcher::Nobody => None,
        Dispatcher::Unlisted => Some(99),
        _ => Some(1),
    };
    begin(&mut task, agent(name, parent));
    if !matches!(dispatcher, Dispatcher::Working) {
        end(&mut task, first, matches!(dispatcher, Dispatcher::Abandoned), "done");
    }
    task
}

#[test]
fn a_session_is_ended_exactly_when_all_three_conditions_hold() {
    // Each table says by hand whether its row counts towards its condition.
    let names = [
        (None, None, false),
        (Some("a"), Some("a"), false),
        (Some("a"), Some("b"), true),
        (Some("a"), Some("A"), true),
        (Some("a"), None, true),
        (None, Some("b"), true),
    ];
    let silences =
        [(-86_400, false), (0, false), (899, false), (900, false), (901, true), (86_400, true)];
    let dispatchers = [
        (Dispatcher::Nobody, false),
        (Dispatcher::Working, false),
        (Dispatcher::Unlisted, false),
        (Dispatcher::Ended, true),
        (Dispatcher::Abandoned, true),
    ];
    let parents = [(None, true), (Some(1), true), (Some(99), true), (Some(2), false)];
    for (theirs, mine, a) in names {
        for (dispatcher, dispatcher_ended) in dispatchers {
            let task = task_with(theirs, dispatcher);
            let session = task.sessions.get(id(2)).unwrap();
            for ((now, silent), (parent, c)) in
                silences.iter().flat_map(|s| parents.map(|p| (*s, p)))
            {
                for told in [false, true] {
                    let found = Conditions::of(
                        session,
                        &task.sessions,
                        &agent(mine, parent),
                        at(now),
                        &[],
                        told,
                    );
                    let b = silent || dispatcher_ended || told;
                    assert_eq!(
                        (
                            found.other_agent,
                            found.gone.is_some(),
                            found.not_parent,
                            found.verdict().is_some()
                        ),
                        (a, b, c, a && b && c),
                        "{theirs:?} read by {mine:?}, {dispatcher:?}, after {now} s, parent {parent:?}, told {told}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_live_keeper_outweighs_silence_and_not_the_operator() {
    let (task, reader) = (task_with(Some("a"), Dispatcher::Nobody), agent(Some("b"), None));
    let verdict = |supervised: &[_], told| {
        let session = task.sessions.get(id(2)).unwrap();
        Conditions::of(session, &task.sessions, &reader, at(86_400), supervised, told).verdict()
    };
    assert_eq!(verdict(&[id(2)], false), None);
    assert_eq!(verdict(&[id(1)], false), Some(crate::task::takeover::GoneReason::Silent));
    assert!(verdict(&[id(2)], true).is_some());
}

#[test]
fn the_opening_says_how_the_rule_comes_out_for_each_open_session() {
    let mut task = opened("t");
    for name in ["boss", "silent", "busy", "me"] {
        begin(&mut task, agent(Some(name), None));
    }
    task.apply(at(600), Event::Heartbeat { session: id(3) });
    let reader = Reader {
        agent: agent(Some("me"), Some(1)),
        session: None,
        now: at(1000),
        run: None,
        supervised: Vec::new(),
    };
    insta::assert_snapshot!(opening(&task, TaskNumber(7), &reader));
}

#[test]
fn the_left_open_item_is_recognised_as_an_agent_copies_it() {
    let item = left_open_item(SessionNumber(3));
    assert_eq!(item, "another Session (Session 3) may still be working, not ended");
    assert_eq!(left_open_session(&format!("「{item}」")), Some(SessionNumber(3)));
    assert_eq!(left_open_session(&format!("{}.", item.to_uppercase())), Some(SessionNumber(3)));
    assert_eq!(left_open_session(&format!("{item}, and the build is broken")), None);
}
