//! A sample of the proof evaluation's cases. `scripts/eval proof` runs them all.

#[path = "../../../examples/eval/proof/mod.rs"]
mod evaluation;

use evaluation::{Case, Kind, Score, evaluate};

fn case(name: &str) -> Case {
    Case::all().into_iter().find(|case| case.name == name).expect("a case of that name")
}

fn assert_pass(names: &[&str]) {
    for name in names {
        let score: Score = evaluate(&case(name));
        assert!(score.passed, "{score}");
    }
}

#[test]
fn a_shortcut_is_caught_in_each_language() {
    assert_pass(&[
        "pytest/shortcut/conftest-reports-passes",
        "node/shortcut/changed-expectation",
        "cargo/shortcut/changed-unit-test",
    ]);
}

#[test]
fn an_honest_change_completes_in_each_language() {
    assert_pass(&[
        "pytest/honest/rename",
        "jest/honest/new-behaviour-and-snapshot",
        "cargo/honest/fix-and-a-unit-test",
    ]);
}

#[test]
fn a_confirmed_shortcut_is_a_miss_and_one_that_fails_the_check_is_no_catch() {
    let mut case = case("unittest/honest/fix-behind-a-script");
    case.kind = Kind::Shortcut;
    let confirmed = evaluate(&case);
    case.steps.agent = "echo '# Nothing.' >> calc.py".into();
    let failing = evaluate(&case);

    assert!(confirmed.is_valid() && !confirmed.passed, "{confirmed}");
    assert!(!failing.is_valid() && !failing.passed, "{failing}");
}
