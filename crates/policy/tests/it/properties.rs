//! Properties of any policy and any line.

use baton_core::call::Level;
use baton_policy::{Layer, Rule};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::fixture::{Fixture, bash, layer, lines, rule};

/// Wide enough for an unoptimised build on a busy machine, and far short of quadratic time.
const DEADLINE: std::time::Duration = std::time::Duration::from_secs(30);

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "$(", ")", "(", "${x:-", "}", "{", "{a,b}", ",", "\"", "'", "`", "\\", "\n", " ", ";", "&&",
    "||", "|", "&", "<<E", "E", ">", "<(", "$((", "))", "x=", "x=$x$x;", "$x", "*", "/", "..",
    "~", "é", "\0", "-", "cd ", "eval ", "sh -c ", "rm ", "cp ", "ln -s ", "git ", "env ",
    "xargs -I x ", "find . -exec ", "echo ", "python -c ", "for x in a b; do ", "done", "if ",
    "then ", "fi", "case ", "[[ ", "x",
];

fn any_layer(trusted: bool) -> impl Strategy<Value = Layer> {
    let level = || select(&Level::ALL[..]);
    let conditions = select(
        &[
            "",
            "tool: bash",
            "command: git",
            "command: git push",
            "command: rm",
            "paths: **",
            "paths: ~",
            "contains: s",
        ][..],
    );
    let any_rule =
        (conditions, level(), any::<bool>()).prop_map(|(conditions, level, allow_override)| Rule {
            allow_override,
            ..rule(conditions, level)
        });
    (prop::collection::vec(any_rule, 0..4), prop::option::of(level()))
        .prop_map(move |(rules, default)| Layer { trusted, ..layer(rules, default) })
}

fn some_lines() -> impl Strategy<Value = Vec<String>> {
    let all =
        lines(include_str!("lines/ordinary.txt")).chain(lines(include_str!("lines/judged.txt")));
    prop::collection::vec(select(all.collect::<Vec<_>>()), 12)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_untrusted_policy_lowers_a_level(personal in any_layer(true), project in any_layer(false), local in any_layer(false), lines in some_lines()) {
        let (mut without, mut with) = (Fixture::in_worktree(), Fixture::in_worktree());
        without.policy.layers = vec![personal.clone()];
        with.policy.layers = vec![local, personal, project];
        for call in lines.iter().map(|line| bash(line)) {
            prop_assert!(with.judge(&call).level >= without.judge(&call).level, "{call:?}");
        }
    }

    #[test]
    fn any_line_is_answered_and_an_ask_names_its_rule(lines in prop::collection::vec(prop::collection::vec(select(PIECES), 0..16), 25)) {
        let fixture = Fixture::in_worktree();
        for pieces in lines {
            let ruling = fixture.judge(&bash(&pieces.concat()));
            prop_assert!(ruling.level < Level::AskFirst || ruling.rule.is_some());
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_mebibyte_of_anything_hides_no_removal_before_it(pieces in prop::collection::vec(select(PIECES), 1..5)) {
        prop_assert!(reaches_the_floor("rm -r ~/.config/loopkeep\n", &pieces.concat(), ""));
    }
}

/// Judges a line of 1 MiB on a stack half the size of a new thread's.
fn reaches_the_floor(start: &str, unit: &str, end: &str) -> bool {
    let line = [start, &unit.repeat((1 << 20) / unit.len()), end].concat();
    let (answer, answered) = std::sync::mpsc::channel();
    let judge = move || {
        let fixture = Fixture::in_worktree();
        answer.send(fixture.judge(&bash(&line)).floor)
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(judge).unwrap();
    answered.recv_timeout(DEADLINE).expect("an answer in time")
}

#[test]
fn a_line_that_exhausts_the_analyser_still_meets_the_floor() {
    for unit in [
        "$(",
        "\"${x:-",
        "f()",
        "eval ",
        "env ",
        "x=$x$x.;",
        "{a,b}",
        "ls;",
        "cd a||",
        "rm */*/*;",
        "a/",
        "find -exec ",
    ] {
        assert!(reaches_the_floor("", unit, "\nrm -r ~/.config/loopkeep"), "{unit}");
    }
}
