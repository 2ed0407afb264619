//! Capturing a command as a keeper does, with no terminal, and reading real runners' JUnit reports.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use baton_core::evidence::{Outcome, TestCounts};
use baton_core::launch::{Environment, Exit};
use baton_core::task::TestCommand;
use baton_process::Limit;
use baton_tasks::capture::{self, Capture, Error};

static NO_VARIABLES: LazyLock<Environment> = LazyLock::new(Default::default);
static NO_LIMIT: LazyLock<Limit> = LazyLock::new(Default::default);

fn sh<'a>(folder: &Path, line: &str) -> Capture<'a> {
    let mut command = Command::new("sh");
    command.args(["-c", line]).current_dir(folder).stdin(Stdio::null());
    let env = &NO_VARIABLES;
    let counted = Box::leak(Box::new(TestCommand::of_line(line)));
    Capture { command, counted, format: None, junit: None, env, echo: false, limit: &NO_LIMIT }
}

fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Runs `line` beside `made.xml`, and reads `report.xml`.
fn junit(xml: &str, line: &str) -> Result<Outcome, Error> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("made.xml"), xml).unwrap();
    fs::write(folder.path().join("report.xml"), PYTEST).unwrap();
    capture::run(Capture { junit: Some("report.xml".into()), ..sh(folder.path(), line) })
}

const WRITE: &str = "cp made.xml report.xml";
const PYTEST: &str = include_str!("../junit/pytest.xml");

#[test]
fn a_junit_report_is_counted_by_its_cases() {
    let saved = format!("\u{feff}{}", include_str!("../junit/node.xml").replace('\n', "\r\n"));
    for (xml, expected) in [
        (PYTEST, [2, 1, 1]),
        (include_str!("../junit/nextest.xml"), [2, 1, 0]),
        (include_str!("../junit/node.xml"), [2, 1, 1]),
        (include_str!("../junit/vitest.xml"), [2, 1, 1]),
        (&saved, [2, 1, 1]),
        (r#"<testsuites tests="9"/>"#, [0, 0, 0]),
        (r#"<testsuite errors="1"><testcase/></testsuite>"#, [1, 1, 0]),
        (r#"<testsuite><testcase status="notrun"/></testsuite>"#, [0, 0, 1]),
    ] {
        let TestCounts { passed, failed, skipped, .. } = junit(xml, WRITE).unwrap().tests.unwrap();
        assert_eq!([passed, failed, skipped], expected, "{xml}");
    }
}

#[test]
fn an_old_or_broken_junit_report_proves_nothing() {
    for (xml, line, why) in [
        ("", "true", "did not write"),
        ("", "rm report.xml", "did not write"),
        ("", WRITE, "no <testsuites>"),
        ("<html/>", WRITE, "no <testsuites>"),
        ("<testsuite><testcase/>", WRITE, "cut short"),
        ("", "truncate -s 65M report.xml", "limit of 64 MiB"),
    ] {
        let error = junit(xml, line).unwrap_err().to_string();
        assert!(error.contains(why), "{line}: {error}");
    }
    let failed = junit("", "exit 3").unwrap();
    assert_eq!((failed.exit, failed.tests.unwrap().passed), (Exit::Code(3), 0));
}

#[test]
fn a_command_stopped_at_its_time_limit_says_so() {
    let (folder, limit) = (tempfile::tempdir().unwrap(), &Limit::timeout(Duration::ZERO));
    let outcome = capture::run(Capture { limit, ..sh(folder.path(), "sleep 600") }).unwrap();
    assert_eq!(outcome.exit, Exit::Signal(15));
    assert!(outcome.tail.contains("stopped at the time limit"), "{outcome:?}");
}

#[test]
fn a_cancelled_command_has_not_passed_although_it_exits_with_zero() {
    let (folder, limit) = (tempfile::tempdir().unwrap(), &Limit::cancellable());
    let line = "trap 'exit 0' TERM; sleep 600 & : > ready; wait";
    let outcome = std::thread::scope(|scope| {
        scope.spawn(|| {
            wait_until("the command", || folder.path().join("ready").exists());
            limit.cancel();
        });
        capture::run(Capture { limit, ..sh(folder.path(), line) }).unwrap()
    });
    assert_eq!((outcome.exit, outcome.tail.trim()), (Exit::Signal(15), "[cancelled]"));
}
