//! Config and policy files as people save them, and as they get them wrong.

use std::time::Duration;

use baton_config::{Announce, Config, MuxDriver, parse_duration, with_limits};
use baton_core::failure::Failure;
use baton_core::run::Budget;

use crate::{Fixture, PROJECT};

const MINE: &str = "~/.config/loopkeep/config.yaml";
const OURS: &str = "~/shop/.loopkeep/config.yaml";

fn config(fixture: &Fixture) -> Config {
    Config::load(&fixture.home, &fixture.project).unwrap()
}

#[test]
fn lengths_of_time_read_as_people_write_them() {
    for (text, seconds) in
        [("30m", 1800), ("30 min", 1800), ("1h30m", 5400), ("1.5H", 5400), ("2 days", 172_800)]
    {
        assert_eq!(parse_duration(text), Ok(Duration::from_secs(seconds)), "{text}");
    }
    for text in ["30", "", "-5m", "soon", "1 month"] {
        assert!(parse_duration(text).is_err(), "{text}");
    }
}

#[test]
fn a_budget_flag_sets_or_lifts_one_limit() {
    let set = |settings: &str| {
        let settings: Vec<String> = settings.split(' ').map(Into::into).collect();
        with_limits(Budget { steps: Some(5), ..Budget::default() }, &settings)
    };
    let expected = Budget { time_ms: Some(7_200_000), steps: None, tokens: Some(2000), cost: None };
    assert_eq!(set("time=2h steps=off tokens=2_000"), Ok(expected));
    assert!(
        ["time=5", "cost=x", "cost=0.001", "cost=-1", "money=1", "steps", "steps=0"]
            .iter()
            .all(|setting| set(setting).is_err())
    );
}

#[test]
fn the_project_overrides_key_by_key_but_cannot_lift_require_kernel() {
    let fixture = Fixture::new();
    fixture.write(MINE, "\u{feff}attended: {idle_timeout: 5m}\r\nmux:\r\n  Driver: TMUX\r\n  tab:\u{a0}a\r\nfloor: {require_kernel: true}\r\n");
    fixture.write(
        OURS,
        "attended: {idle_timeout: off}\nmux: {tab: 2}\nfloor: {require_kernel: false}\nbudget:\n",
    );
    let config = config(&fixture);
    assert_eq!(
        (config.idle_timeout, config.mux.driver, config.require_kernel),
        (None, MuxDriver::Tmux, true)
    );
    assert_eq!([config.mux.space, config.mux.tab], ["loopkeep", "2"]);
}

#[test]
fn mux_is_a_drivers_name_or_keys_and_what_has_no_counterpart_is_a_warning() {
    for (mux, driver, space, warning) in [
        ("zellij", MuxDriver::Zellij, "loopkeep", None),
        ("{driver: tmux, session: night}", MuxDriver::Tmux, "night", None),
        ("{session: night, space: work}", MuxDriver::Detect, "work", Some("`session` is ignored")),
        ("herdr", MuxDriver::Detect, "loopkeep", Some("`herdr` is not supported")),
    ] {
        let fixture = Fixture::new();
        fixture.write(OURS, format!("mux: {mux}"));
        let Config { mux, warnings, .. } = config(&fixture);
        assert_eq!((mux.driver, &*mux.space), (driver, space));
        assert_eq!(warnings.len(), warning.iter().count(), "{warnings:?}");
        assert!(warning.is_none_or(|warning| warnings[0].contains(warning)), "{warnings:?}");
    }
}

#[test]
fn an_empty_file_is_the_defaults() {
    let fixture = Fixture::new();
    for text in ["", "\u{feff}", "# nothing\n\n", "---\n"] {
        fixture.write(OURS, text);
        assert_eq!(config(&fixture), Config::default(), "{text:?}");
    }
}

#[test]
fn a_projects_command_needs_trust() {
    let fixture = Fixture::new();
    fixture.write(OURS, "inbox: {announce: ./ring}");
    assert_eq!(
        (config(&fixture).announce, config(&fixture).warnings.len()),
        (Announce::Desktop, 1)
    );
    fixture.trust();
    assert_eq!(config(&fixture).announce, Announce::Command("./ring".into()));
}

#[test]
fn a_projects_teardown_needs_trust_and_its_until_keys_do_not() {
    let fixture = Fixture::new();
    fixture.write(MINE, "until: {protect: mine, unprotect: [docs]}");
    fixture
        .write(OURS, "teardown: make down\nuntil: {confirm: off, protect: [a, b], unprotect: []}");
    let untrusted = config(&fixture);
    assert_eq!((untrusted.teardown, untrusted.warnings.len()), (None, 1));
    assert_eq!((untrusted.confirm, untrusted.unprotect.len()), (false, 0));
    assert_eq!(untrusted.protect, ["a", "b"]);
    fixture.trust();
    assert_eq!(config(&fixture).teardown.as_deref(), Some("make down"));
}

#[test]
fn a_mistake_gets_its_file_its_line_and_a_fix() {
    let levels = (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)));
    let bomb = format!("a0: &a0 [x]\n{}", levels.collect::<String>());
    let (huge, deep) = ("#".repeat((1 << 20) + 1), "[".repeat(100_000));
    let cases = [
        (OURS, "\nbudget:\n  time: 30", "config.yaml:3: `30` has no unit", "like 30m"),
        (
            OURS,
            "mux:\n  drivr: tmux",
            "config.yaml:2: `drivr` is not a key of mux",
            "did you mean driver?",
        ),
        (OURS, "until: {protect: ['a[']}", "config.yaml:1: `a[` is not a valid glob", "fixtures"),
        (OURS, "mux: tmxu", "config.yaml:1: mux can't be `tmxu`", "did you mean tmux?"),
        (OURS, "budget: 5", "config.yaml:1: budget needs keys, but has `5`", "time, steps, tokens"),
        (
            OURS,
            "floor: {require_kernel: maybe}",
            "config.yaml:1: require_kernel needs true or false",
            "write true",
        ),
        (OURS, "mux: {}\nmux: {}", "config.yaml:2: this is not valid YAML", "each key once"),
        (OURS, "budget:\nbudget:", "config.yaml:2: this is not valid YAML", "each key once"),
        (OURS, &bomb, "aliases expanded", "fewer aliases"),
        (OURS, &huge, "config.yaml is larger than 1 MiB", "shorten"),
        (PROJECT, &bomb, "aliases expanded", "fewer aliases"),
        (PROJECT, &huge, "policy.yaml is larger than 1 MiB", "shorten"),
        (PROJECT, &deep, "policy.yaml:1:", "nesting"),
        (PROJECT, "version: 2", "policy.yaml:1: this Baton reads only version 1", "upgrade"),
        (
            PROJECT,
            "rules:\n- match: {}\n  level: ask",
            "policy.yaml:3: level can't be `ask`",
            "did you mean ask-first?",
        ),
        (PROJECT, "rules:\n- level: deny", "policy.yaml:2: this rule has no match", "add one"),
        (
            PROJECT,
            "rules:\n- level: deny\n  match: {tool: }",
            "policy.yaml:3: tool needs a value",
            "write one",
        ),
        (
            PROJECT,
            "rules:\n- level: deny\n  match: {paths: 'a['}",
            "policy.yaml:3: `a[` is not a valid pattern",
            "bracket",
        ),
        (
            PROJECT,
            "rules:\n- &r {id: a, match: {}, level: deny}\n- *r",
            "policy.yaml:3: the rule on line 2 has the same id",
            "its own",
        ),
    ];
    for (file, text, message, fix) in cases {
        let fixture = Fixture::new();
        fixture.write(file, text);
        let failure = Failure::from(
            Config::load(&fixture.home, &fixture.project).and(fixture.load()).err().unwrap(),
        );
        assert!(
            failure.message.contains(message) && failure.hint.as_ref().unwrap().contains(fix),
            "{failure}"
        );
    }
}
