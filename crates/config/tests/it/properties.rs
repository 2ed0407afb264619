//! What holds for any policy and any line.

use baton_core::call::Level;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::commands::lines;
use crate::{LOCAL, PERSONAL, PROJECT, World};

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

fn policy() -> impl Strategy<Value = String> {
    let level = || select(&["auto-approve", "notify", "ask-first", "deny"][..]);
    let matcher = select(
        &[
            "",
            "tool: bash",
            "command: git",
            "command: git push",
            "command: rm",
            "paths: '**'",
            "paths: '~'",
            "contains: s",
        ][..],
    );
    let rule = (matcher, level(), any::<bool>()).prop_map(|(matcher, level, open)| {
        format!("- {{match: {{{matcher}}}, level: {level}, allow_override: {open}}}\n")
    });
    (prop::collection::vec(rule, 0..4), prop::option::of(level())).prop_map(|(rules, default)| {
        let default = default.map(|level| format!("defaults: {{level: {level}}}\n"));
        format!("rules:\n{}{}", rules.concat(), default.unwrap_or_default())
    })
}

fn some_lines() -> impl Strategy<Value = Vec<String>> {
    let all =
        lines(include_str!("lines/ordinary.txt")).chain(lines(include_str!("lines/judged.txt")));
    prop::collection::vec(select(all.collect::<Vec<_>>()), 12)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_untrusted_policy_lowers_a_level(personal in policy(), project in policy(), local in policy(), lines in some_lines()) {
        let world = World::new();
        world.write(PERSONAL, personal);
        let without = world.gate();
        world.write(PROJECT, project);
        world.write(LOCAL, local);
        let with = world.gate();
        for call in lines.iter().map(|line| world.bash(line)) {
            prop_assert!(with.judge(&call, &[]).level >= without.judge(&call, &[]).level, "{call:?}");
        }
    }

    #[test]
    fn any_line_is_answered_and_an_ask_names_its_rule(lines in prop::collection::vec(prop::collection::vec(select(PIECES), 0..16), 25)) {
        let world = World::new();
        let gate = world.gate();
        for pieces in lines {
            let ruling = gate.judge(&world.bash(&pieces.concat()), &[]);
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
        let world = World::new();
        answer.send(world.gate().judge(&world.bash(&line), &[]).floor)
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
