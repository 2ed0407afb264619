//! Reading workflow files.

use std::path::Path;

use baton_config::workflow::{OnLimit, Trigger, Workflow};
use baton_core::failure::Failure;
use serde_json::json;

const FULL: &str = "---
description: Keeps the build green
on:
  manual:
  schedule:
    - cron: \"30 2 * * 1-5\"
    - cron: '@monthly'
  file-watch: { paths: [./src/, '*.toml'], debounce_ms: 2000 }
  git: { events: [commit], branch: main }
  run-completed: { workflow: deps, status: [failed, interrupted] }
engine: { model: sonnet, effort: High }
x-loopkeep:
  execution_mode: headless
  budget: { time_ms: 3600000, steps: 200, tokens: off, daily_runs: 3 }
  concurrency: { max: 2, on_limit: replace }
  tags: [ci]
  until: cargo test
---
Fix it.

---
Thanks.
";

pub fn parse(text: &str) -> Result<Workflow, Failure> {
    Ok(Workflow::parse(Path::new("green.md"), text)?)
}

pub fn with(front: &str) -> Result<Workflow, Failure> {
    parse(&format!("---\n{front}\n---\nWork.\n"))
}

pub fn triggers(workflow: &Workflow) -> Vec<String> {
    workflow.triggers.iter().map(ToString::to_string).collect()
}

#[test]
fn every_workflow_key_is_read_however_the_file_was_saved() {
    let saved = [
        FULL.to_owned(),
        format!("\u{feff}\r\n{}", FULL.replace('\n', "\r\n")),
        FULL.replace("---\n", "--- \n").replacen("--- \nThanks", "---\nThanks", 1),
        FULL.replace("file-watch", "File_Watch").replace("replace", "REPLACE"),
    ];
    for text in saved {
        let workflow = parse(&text).unwrap();
        let expected = [
            "schedule 30 2 * * 1-5 | @monthly",
            "file-watch src/** *.toml",
            "git commit on main",
            "run-completed deps (failed, interrupted)",
        ];
        assert_eq!(triggers(&workflow), expected);
        assert_eq!(workflow.prompt.expand(&json!({}).into()), "Fix it.\n\n---\nThanks.");
        assert_eq!(workflow.budget.per_run, ["time=3600000ms", "steps=200", "tokens=off"]);
        assert_eq!((workflow.budget.daily_runs, workflow.concurrency.max), (Some(3), Some(2)));
        assert_eq!(workflow.concurrency.on_limit, OnLimit::Replace);
        let (_, model) = baton_config::choose_engines(Default::default(), [&workflow.engine]);
        assert_eq!(model.to_string(), "sonnet, at high effort");
        assert_eq!((workflow.warnings(), workflow.tags), (Vec::new(), vec!["ci".to_owned()]));
        assert_eq!(workflow.until.unwrap(), "cargo test");
    }
}

#[test]
fn a_workflows_triggers_may_be_a_word_a_list_or_a_map() {
    for (front, expected) in [
        ("", &[][..]),
        ("on: manual\nengine: claude", &[]),
        ("on: manual\nengine: claude-code", &[]),
        ("on: [manual, git]", &["git commit"]),
        ("on:\n  - manual: {}\n  - schedule: 0 3 * * *", &["schedule 0 3 * * *"]),
        ("on: { git: [{ branch: a }, { branch: b }] }", &["git commit on a", "git commit on b"]),
    ] {
        let workflow = with(front).unwrap();
        assert_eq!(triggers(&workflow), expected, "{front}");
        assert_eq!(workflow.warnings(), [""; 0]);
    }
}

#[test]
fn an_unsupported_workflow_key_is_warned_of_with_its_line() {
    let front = "on:\n  webhook: {}\n  git: { events: [push] }\nx-loopkeep:\n  untill: make";
    let workflow = parse(&format!("\n---\n{front}\n---\nWork.")).unwrap();

    let starts = ["green.md:4: `webhook`", "green.md:5: `push`", "green.md:7: `untill`"];
    assert_eq!(workflow.warnings().len(), starts.len());
    for (warning, start) in workflow.warnings().iter().zip(starts) {
        assert!(warning.starts_with(start), "{warning}");
    }
    assert!(workflow.warnings()[2].contains("did you mean until?") && workflow.triggers.is_empty());
}

#[test]
fn a_mistake_in_a_workflow_names_its_line_and_a_fix() {
    for (read, said) in [
        (
            with("on:\n  schedule:\n    - cron: '* * * *'"),
            ":4: `* * * *` is not a cron line: it has 4",
        ),
        (with("on: { schedule: '0 0 30 2 *' }"), "that day never comes"),
        (with("on: { schedule: '@reboot' }"), "not a cron line"),
        (with("on:\n  schedule:\n    - cron: */5 * * * *"), ":4: this is not valid YAML"),
        (with("on: schedule"), ":2: a schedule needs a cron line"),
        (with("on: file-watch"), "needs paths"),
        (with("on: { file-watch: { paths: ../x } }"), "leaves the project"),
        (with("on: { file-watch: { paths: 'a[' } }"), "can't be watched"),
        (with("on: { file-watch: { paths: a, debounce_ms: 2s } }"), "needs milliseconds"),
        (with("on: { run-completed: { status: running } }"), "can't be `running`"),
        (with("engine: gemini"), "can't be `gemini`"),
        (with("x-loopkeep: { concurrency: { max: 0 } }"), "write off for no limit"),
        (with("x-loopkeep: { execution_mode: attended, until: make }"), "takes no check"),
        (with("x-loopkeep: { until: make, on_no_change: done }"), "can't be `done`"),
        (with("x-loopkeep:\n  protect:\n  - a\n  - 'b['"), ":5: `b[` is not a valid glob"),
        (parse("on: manual\n---\nWork."), "does not begin with front matter"),
        (parse("---\non: manual\nWork."), "not closed"),
        (parse("---\non: manual\n---\n\n"), ":3: there is no prompt"),
        (parse(&format!("---\n---\n{}", "x".repeat(100_001))), "over 100000 bytes"),
    ] {
        let failure = read.unwrap_err();
        assert!(failure.to_string().contains(said) && failure.hint.is_some(), "{said}: {failure}");
    }
}

#[test]
fn a_workflows_prompt_expands_once_and_as_data() {
    let trigger = json!({ "word": "main", "text": "a\n{{ trigger.word }}", "list": ["x", 2] });
    for (prompt, expected) in [
        ("{{trigger.word}} {{ trigger.list.1 }} {{ trigger.list }}", r#"main 2 ["x",2]"#),
        ("{{ trigger.text }}", r#""a\n{{ trigger.word }}""#),
        ("{{ trigger.no.such }}", "null"),
        ("{{ triggers }} ${{ env.A }} {{ trigger", "{{ triggers }} ${{ env.A }} {{ trigger"),
        ("{{ trigger }}", &trigger.to_string()),
    ] {
        assert_eq!(
            parse(&format!("---\n---\n{prompt}")).unwrap().prompt.expand(&trigger.clone().into()),
            expected
        );
    }
}

#[test]
fn a_workflows_schedule_is_in_utc_and_in_whole_minutes() {
    let Trigger::Schedule(schedule) = &parse(FULL).unwrap().triggers[0].trigger else { panic!() };
    let time = |text: &str| text.parse::<jiff::Timestamp>().unwrap();
    let friday = time("2026-02-27T02:30:00.25Z");

    assert_eq!(schedule.latest(friday), Some((time("2026-02-27T02:30:00Z"), "30 2 * * 1-5")));
    assert_eq!(schedule.next_after(friday), Some(time("2026-03-01T00:00:00Z")));
    assert_eq!(
        schedule.next_after(time("2026-03-01T00:00:00Z")),
        Some(time("2026-03-02T02:30:00Z"))
    );
}

#[test]
fn a_workflow_sets_the_options_of_its_check() {
    let options = "protect: data/**, unprotect: [a, b], junit: out.xml, on_no_change: complete";
    let Workflow { check, problems, .. } =
        with(&format!("x-loopkeep: {{ until: make, {options} }}")).unwrap();
    assert_eq!(
        [check.protect, check.unprotect, problems.warnings],
        [vec!["data/**"], vec!["a", "b"], vec![]]
    );
    assert_eq!((check.junit, check.allow_no_change), (Some("out.xml".into()), true));

    assert!(parse(FULL).unwrap().check.is_default());
    let warnings = with("x-loopkeep: { on_no_change: complete }").unwrap().warnings();
    assert!(warnings[0].ends_with("no effect without `until`"));
}
