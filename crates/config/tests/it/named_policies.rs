//! A policy file's `policies` and `delivery`.

use baton_core::call::Level::{AskFirst, Deny};
use baton_core::call::OnTimeout::{self, Abort};
use jiff::civil::time;

use crate::{Fixture, LOCAL, PERSONAL, PROJECT};

fn careful(timeout: &str, rest: &str) -> String {
    format!("policies:\n  careful: {{ level: ask-first, timeout: {{ {timeout} }} }}\n{rest}\n")
}

const ON_MAKE: &str = "rules: [{ match: { command: make }, policy: careful }]";
const BY_DEFAULT: &str = "defaults: { policy: careful }";

/// The timeout of a line that asks first, in hours.
#[track_caller]
fn timeout(fixture: &Fixture, line: &str) -> Option<(u64, OnTimeout)> {
    let ruling = fixture.gate().judge(&fixture.bash(line), &[]);
    assert_eq!(ruling.level, AskFirst, "{line}");
    ruling.timeout.map(|timeout| (timeout.after().as_secs() / 3600, timeout.then))
}

#[test]
fn a_rule_and_the_default_take_the_level_and_the_timeout_of_the_policy_that_they_name() {
    let fixture = Fixture::new();
    fixture.write(PERSONAL, careful("after: 72h, then: abort", ON_MAKE));
    assert_eq!(timeout(&fixture, "git push; make"), Some((72, Abort)));
    assert_eq!(timeout(&fixture, "git push"), None);
    let denied = fixture.gate().judge(&fixture.bash("make; lk trust"), &[]);
    assert_eq!((denied.level, denied.timeout), (Deny, None));

    fixture.write(PERSONAL, careful("after: 2 days, then: deny", BY_DEFAULT));
    for line in ["ls", "git push"] {
        assert_eq!(timeout(&fixture, line), Some((48, OnTimeout::Deny)));
    }
}

#[test]
fn a_projects_policy_neither_redefines_nor_relaxes_a_personal_one() {
    for rest in [ON_MAKE, BY_DEFAULT] {
        let fixture = Fixture::new();
        fixture.write(PERSONAL, careful("after: 2h, then: abort", rest));
        for project in [
            format!("policies: {{ careful: {{ level: auto-approve }} }}\n{rest}"),
            format!("policies: {{ careful: {{ level: ask-first }} }}\n{rest}"),
            careful("after: 99h, then: deny", rest),
        ] {
            fixture.write(PROJECT, &project);
            assert_eq!(timeout(&fixture, "make"), Some((2, Abort)), "{project}");
            fixture.trust();
            assert_eq!(timeout(&fixture, "make"), Some((2, Abort)), "{project}");
        }
    }
}

#[test]
fn a_mistake_in_a_policy_or_in_quiet_hours_names_its_line_and_its_cause() {
    let fixture = Fixture::new();
    for (text, expected) in [
        (careful("after: 1h, then: approve", ""), ":2: then can't be `approve`"),
        (careful("after: 72, then: deny", ""), ":2: `72` has no unit"),
        (careful("after: 0s, then: deny", ""), ":2: nobody can answer"),
        (careful("after: 1h", ""), ":2: a timeout needs both"),
        (ON_MAKE.into(), ":1: this file has no policy `careful`"),
        ("policies: { a: }".into(), ":1: this policy has no level"),
        ("defaults: { level: deny, policy: a }".into(), ":1: both level and policy"),
        ("delivery: { quiet_hours: ['23:00-25:00'] }".into(), ":1: this is not a range"),
        ("delivery: { quiet_hours: ['07:00-07:00'] }".into(), ":1: this range ends where"),
    ] {
        fixture.write(PERSONAL, &text);
        let error = fixture.load().err().unwrap().to_string();
        assert!(error.contains(expected), "{text}: {error}");
    }
}

#[test]
fn quiet_hours_come_from_the_persons_own_files_and_may_cross_midnight() {
    let fixture = Fixture::new();
    let quiet = || {
        let times = [(22, 59), (23, 0), (6, 59), (7, 0), (12, 30)];
        times.map(|(hour, minute)| fixture.gate().is_quiet_at(time(hour, minute, 0, 0)))
    };
    let warnings = || fixture.gate().warnings().join("\n");
    fixture.write(PROJECT, "delivery: { quiet_hours: ['00:00-24:00'] }");
    fixture.trust();
    assert_eq!(quiet(), [false; 5]);
    assert!(warnings().contains("only in your personal policy"));

    fixture.write(PERSONAL, "delivery: { quiet_hours: ['23:00-7:00'], digest: { cron: daily } }");
    assert_eq!(quiet(), [false, true, true, false, false]);
    assert!(warnings().contains("`digest` is not supported"));

    // In a plain folder, this file may have come with the project.
    fixture.write(LOCAL, "delivery: { quiet_hours: 12:00 – 13:00 }");
    assert_eq!(quiet(), [false, true, true, false, false]);
    fixture.trust();
    assert_eq!(quiet(), [false, false, false, false, true]);
}
