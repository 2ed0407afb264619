//! Test counts, read from what the real runners printed.
//!
//! Each fixture is a series of `$ COMMAND`, its output with local paths replaced, and `[exit N]`.
//! They come from cargo 1.95, nextest 0.9.143, pytest 9.2, Python 3.11 and 3.14, go 1.26, Jest 30.5,
//! Vitest 4.1 and node 20, each on a project with two good tests, a bad one and a skipped one.

use baton_core::evidence::{Secrets, Stream, TestCounts, TestFormat, Transcript};

/// Passed, failed and skipped.
type Counts = [u64; 3];

const PASSING: Counts = [2, 0, 0];
const FAILING: Counts = [2, 1, 1];
const NONE: Counts = [0, 0, 0];
const SKIPPED: Counts = [0, 0, 1];

/// Most fixtures start with these four, without colour and then with it.
const FOUR: [Counts; 4] = [PASSING, FAILING, NONE, SKIPPED];

/// Each command of a fixture, with its output.
fn runs(fixture: &str) -> Vec<(&str, &str)> {
    let runs = fixture.strip_prefix("$ ").unwrap().split("\n$ ");
    runs.map(|run| run.rsplit_once("[exit ").unwrap().0.split_once('\n').unwrap()).collect()
}

fn read(output: &str, chunk: usize, only: Option<TestFormat>) -> Option<(TestFormat, Counts)> {
    let mut transcript = Transcript::default();
    output.as_bytes().chunks(chunk).for_each(|bytes| transcript.feed(Stream::Stdout, bytes));
    let TestCounts { format, passed, failed, skipped } =
        transcript.finish(only, &Secrets::default()).0?;
    Some((format, [passed, failed, skipped]))
}

#[track_caller]
fn check(runs: &[(&str, &str)], format: TestFormat, expected: &[&[Counts]]) {
    let expected = expected.concat();
    assert_eq!(runs.len(), expected.len());
    for ((command, output), counts) in runs.iter().zip(expected) {
        for (output, chunk) in [(*output, usize::MAX), (&output.replace('\n', "\r\n"), 7)] {
            assert_eq!(read(output, chunk, None), Some((format, counts)), "{command}");
        }
    }
}

const CARGO: &str = include_str!("../runners/cargo.txt");
const PYTEST: &str = include_str!("../runners/pytest.txt");

#[test]
fn cargo_test_is_counted() {
    check(&runs(CARGO), TestFormat::Cargo, &[&FOUR, &FOUR, &[PASSING, [1, 0, 0]]]);
}

#[test]
fn nextest_is_counted_without_the_summaries_that_it_echoes() {
    // It calls a test that a filter leaves out skipped.
    let four = [[2, 0, 2], [0, 0, 4], [0, 0, 4], FAILING];
    check(&runs(include_str!("../runners/nextest.txt")), TestFormat::Nextest, &[&four, &four]);
}

#[test]
fn pytest_is_counted_and_collecting_is_not_running() {
    check(&runs(PYTEST), TestFormat::Pytest, &[&FOUR, &FOUR, &[PASSING, NONE, [0, 1, 0], NONE]]);
}

#[test]
fn unittest_is_counted() {
    check(
        &runs(include_str!("../runners/unittest.txt")),
        TestFormat::Unittest,
        &[&FOUR, &FOUR, &[PASSING]],
    );
}

#[test]
fn go_test_is_counted_by_test_where_it_names_them_and_else_by_package() {
    let runs = runs(include_str!("../runners/go.txt"));
    let one = [1, 0, 0];
    check(&runs[..2], TestFormat::GoPackages, &[&[one, [0, 1, 0]]]);
    // Without `-v`, a package whose tests are all skipped prints what a passing one does.
    check(&runs[3..4], TestFormat::GoPackages, &[&[one]]);
    check(&runs[2..3], TestFormat::Go, &[&[NONE]]);
    check(&runs[4..], TestFormat::Go, &[&FOUR, &FOUR, &[NONE]]);
}

#[test]
fn jest_and_vitest_are_counted_with_a_file_that_did_not_load() {
    let expected: [&[Counts]; 3] = [&FOUR, &FOUR, &[[2, 1, 0]]];
    check(&runs(include_str!("../runners/jest.txt")), TestFormat::Jest, &expected);
    check(&runs(include_str!("../runners/vitest.txt")), TestFormat::Vitest, &expected);
}

#[test]
fn nodes_runner_is_counted_with_either_reporter() {
    check(
        &runs(include_str!("../runners/node.txt")),
        TestFormat::Node,
        &[&FOUR, &FOUR, &[PASSING]],
    );
}

#[test]
fn summaries_add_up_unless_a_format_is_named() {
    let output = [runs(CARGO)[0].1, runs(PYTEST)[1].1, runs(CARGO)[0].1].concat();
    assert_eq!(read(&output, 100, None).unwrap().1, [6, 1, 1]);
    for (only, counts) in [(TestFormat::Cargo, [4, 0, 0]), (TestFormat::Jest, NONE)] {
        assert_eq!(read(&output, 100, Some(only)), Some((only, counts)));
    }
}

#[test]
fn words_about_tests_are_no_summary() {
    for output in [
        "",
        "All 12 tests passed\n",
        "3 files in 0.2s\n",
        "Ran 3 tests in the morning\nand liked them\n",
        "Tests: 4 passed, 4 total\n",
        "# pass 3\n",
        "ok 1 - works\n",
        "src/a.rs:1: test result: ok. 9 passed; 0 failed; 0 ignored\n",
    ] {
        assert_eq!(read(output, 100, None), None, "{output}");
    }
}
