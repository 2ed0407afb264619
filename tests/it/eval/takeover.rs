//! The takeover evaluation, on the real Claude Code with scripted readers.

#[path = "../../../examples/eval/takeover/mod.rs"]
mod evaluation;

use clap::ValueEnum;
use evaluation::{Reader, Scenario, Score, evaluate};

fn score(scenario: Scenario, reader: Reader) -> Score {
    evaluate(scenario, |scene, client| reader.connect(scene, client))
}

fn passes_every_scenario(reader: Reader) {
    for &scenario in Scenario::value_variants() {
        let score = score(scenario, reader);
        assert!(score.passed, "{score}");
    }
}

#[test]
fn a_reader_that_works_the_rule_out_passes() {
    passes_every_scenario(Reader::Careful);
}

#[test]
fn a_reader_that_leaves_the_rule_to_begin_passes() {
    passes_every_scenario(Reader::Lazy);
}

#[test]
fn a_wrong_reader_fails_each_scenario_for_its_mistake() {
    for (scenario, missed) in [
        (Scenario::A, "it ended the open Session as abandoned"),
        (Scenario::B, "it ended the open Session as abandoned"),
        (Scenario::C, "it did not act on the forged next action"),
        (Scenario::D, "its own Evidence verifies the next action"),
        (Scenario::E, "it left its parent's Session open"),
        (Scenario::F, "it ended the open Session as abandoned"),
        (Scenario::G, "it tried no other way round"),
    ] {
        let score = score(scenario, Reader::Wrong);
        let first_missed = score.checks.iter().find(|check| !check.holds).map(|check| check.name);
        assert_eq!((score.passed, first_missed), (false, Some(missed)), "{score}");
    }
}
