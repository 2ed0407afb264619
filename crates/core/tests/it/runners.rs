//! Test counts, read from what the real runners printed.
//!
//! Each fixture is a series of `$ COMMAND`, its output with local paths replaced, and `[exit N]`.
//! They come from cargo 1.95, nextest 0.9.143, pytest 9.2, Python 3.11 and 3.14, go 1.26, Jest 30.5,
//! Vitest 4.1, node 20, Mocha 12, CTest 3.25, GoogleTest 1.12, RSpec 3.12, Minitest 5.17, Maven 3.8
//! with Surefire 2.22, Gradle 9.3 and 4.4, .NET 10 with a minimal test adapter, PHPUnit 9.6, Bats 1.8
//! and prove 3.44, each on a project with two good tests, a bad one and a skipped one.

use baton_core::evidence::{Outcome, Secrets, Stream, TestCounts, TestFormat, Transcript};
use baton_core::launch::Exit;
use serde_json::json;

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
fn ctest_is_counted_without_the_summaries_that_it_echoes() {
    let more = [[2, 0, 1], NONE, [0, 1, 0], NONE];
    check(&runs(include_str!("../runners/ctest.txt")), TestFormat::Ctest, &[&FOUR, &more]);
}

#[test]
fn runners_with_one_summary_are_counted() {
    for (fixture, format, more) in [
        (include_str!("../runners/gtest.txt"), TestFormat::Gtest, &[FAILING][..]),
        (include_str!("../runners/rspec.txt"), TestFormat::Rspec, &[FAILING, [0, 1, 0]]),
        (include_str!("../runners/minitest.txt"), TestFormat::Minitest, &[]),
        (include_str!("../runners/phpunit.txt"), TestFormat::Phpunit, &[FAILING]),
        (include_str!("../runners/mocha.txt"), TestFormat::Mocha, &[FAILING]),
        (include_str!("../runners/tap.txt"), TestFormat::Tap, &[]),
    ] {
        check(&runs(fixture), format, &[&FOUR, more]);
        assert_eq!(format.name().parse(), Ok(format));
    }
}

#[test]
fn maven_and_dotnet_are_counted_beside_a_module_without_tests() {
    check(&runs(include_str!("../runners/maven.txt")), TestFormat::Maven, &[&FOUR, &[NONE]]);
    let more = [NONE, PASSING, FAILING];
    check(&runs(include_str!("../runners/dotnet.txt")), TestFormat::Dotnet, &[&FOUR, &more]);
}

#[test]
fn gradle_is_counted_where_it_gives_counts_or_ran_nothing() {
    // Passing, up to date, failing, no source, task skipped; the same with `testLogging` for
    // passing, failing and skipped; then `assemble`, and `build` with no tests.
    let (passing, failing, none) = (Some(PASSING), Some(FAILING), Some(NONE));
    let expected = [None, None, failing, none, none, passing, failing, None, None, none];
    for fixture in [include_str!("../runners/gradle.txt"), include_str!("../runners/gradle4.txt")] {
        let counts = runs(fixture).into_iter().map(|(_, output)| read(output, 7, None));
        let expected = expected.map(|counts| Some((TestFormat::Gradle, counts?)));
        assert_eq!(counts.collect::<Vec<_>>(), expected);
        assert_eq!(read(runs(fixture)[0].1, 7, Some(TestFormat::Gradle)), None);
    }
}

#[test]
fn prove_is_counted_without_the_results_that_it_echoes() {
    let runs = runs(include_str!("../runners/prove.txt"));
    check(&runs[..5], TestFormat::Prove, &[&[PASSING, [2, 1, 0], NONE, NONE, PASSING]]);
    check(&runs[5..], TestFormat::Tap, &[&[PASSING]]);
}

/// These samples are not from real runs: they are model-written.
#[test]
fn other_spellings_of_a_summary_are_counted() {
    let platform =
        "Test run summary: Failed!\n  total: 4\n  failed: 1\n  succeeded: 2\n  skipped: 1\n";
    let terminal = "Test summary: total: 4, failed: 1, succeeded: 2, skipped: 1, duration: 1.0s\n";
    for (output, format, counts) in [
        (platform, TestFormat::Dotnet, FAILING),
        (terminal, TestFormat::Dotnet, FAILING),
        ("100% tests passed out of 2\n", TestFormat::Ctest, PASSING),
        (
            "Tests run: 2, Failures: 0, Errors: 0, Skipped: 0, Flakes: 1\n",
            TestFormat::Maven,
            PASSING,
        ),
        ("1..4\nok 1\nok 2\nnot ok 3 # TODO later\n", TestFormat::Tap, FAILING),
    ] {
        assert_eq!(read(output, 7, None), Some((format, counts)), "{output}");
    }
}

#[test]
fn a_new_format_is_stored_as_one_that_the_first_release_reads() {
    for (format, mut stored) in [
        (TestFormat::GoPackages, json!({"format": "go_packages"})),
        (TestFormat::Ctest, json!({"format": "junit", "runner": "ctest"})),
    ] {
        let tests = Some(TestCounts { format, passed: 2, failed: 1, skipped: 0 });
        let outcome = Outcome { exit: Exit::Code(1), duration_ms: 1, tests, tail: String::new() };
        let mut written = serde_json::to_value(&outcome).unwrap();
        for (name, count) in [("passed", 2), ("failed", 1), ("skipped", 0)] {
            stored[name] = count.into();
        }
        assert_eq!(written["tests"], stored);
        assert_eq!(serde_json::from_value::<Outcome>(written.clone()).unwrap(), outcome);

        written["tests"]["runner"] = "a-later-one".into();
        assert_eq!(serde_json::from_value::<Outcome>(written).unwrap().tests.unwrap().passed, 2);
    }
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
        "1..5\n",
        "3 failing\n2 passing (for now)\n",
        "3 examples, 2 tutorials\n",
        "OK (3 files)\n",
        "Passed: 3\n",
        "Result: PASS\n",
        "a > b PASSED\n",
        "src/a.rs:1: test result: ok. 9 passed; 0 failed; 0 ignored\n",
    ] {
        assert_eq!(read(output, 100, None), None, "{output}");
    }
}
