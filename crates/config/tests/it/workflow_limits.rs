//! A workflow's limits are honoured, or keep it from firing.

use std::time::Duration;

use baton_config::workflow::{OnLimit, OnNoHost, Trigger, TriggerFields};
use baton_core::ids::EngineId;
use baton_core::run::{Mode, OnAsk};
use serde_json::{Value, json};

use crate::workflows::{parse, triggers, with};

#[test]
fn a_filter_that_cannot_be_honoured_blocks_its_own_trigger() {
    for (entry, said) in [
        ("git: { author_nto: [bot] }", "did you mean author_not"),
        ("git: { branch: }", "`branch` has no value"),
        ("git: { author_not: , if: 'true' }", "`author_not` has no value"),
        ("run-completed: { workflow: [] }", "is an empty list"),
        ("run-completed: { if: }", "`if` has no value"),
        ("git: { paths: [src] }", "`paths` is not supported here"),
        ("git: { branch: a, branches: b }", "`branch` is given too"),
        ("git: { author_not: { name: bot } }", "needs a list"),
        ("git: { coalesce: some }", "can't be `some`"),
        ("file-watch: { paths: a, events: [rename] }", "can't be `rename`"),
        ("file-watch: { paths: a, min_size_kb: big }", "needs a number"),
        ("file-watch: { paths: a, ignore: b }", "`ignore` is not supported here"),
        ("run-completed: { workflows: a }", "did you mean workflow"),
        ("run-completed: { if: 'event.output.n >' }", "it ends before a value"),
        ("run-completed: { if: 'event.status == done' }", "`done` is neither a path"),
        ("run-completed: { if: 'event.a = 1' }", "an operator should come before `= 1`"),
        ("run-completed: { if: \"(event.a == 'x\" }", "a quote is not closed"),
        ("schedule: { cron: daily, timezone: CET }", "`timezone` is not supported here"),
    ] {
        let workflow = with(&format!("on:\n- schedule: hourly\n- {entry}")).unwrap();
        assert_eq!(
            (triggers(&workflow), workflow.block()),
            (vec!["schedule @hourly".into()], None)
        );
        let warning = &workflow.warnings()[0];
        assert!(
            warning.contains("does not fire: green.md:4: ") && warning.contains(said),
            "{warning}"
        );
    }
}

#[test]
fn a_key_that_may_be_a_limit_blocks_the_workflow_and_any_other_only_warns() {
    for front in [
        "tool: [read]",
        "tools:",
        "mcp-servers:",
        "if:",
        "if: !event.draft",
        "if: ! event.draft",
        "on: { git: { branch: !main } }",
        "on: { git: {}, mentions: me }",
        "on: { github: { issues: {}, repos: a/b } }",
        "tags: [prod]",
        "x-loopkeep: { tag: prod }",
        "x-loopkeep: { budget: { daily_tokens: } }",
        "x-loopkeep: { execution_mode: { launch: } }",
        "safe-outputs: { add-labels: { allowed: } }",
        "allowedTools: [read]",
        "permissions: { contents: read }",
        "network: defaults",
        "budget: { steps: 3 }",
        "concurency: one",
        "x-loopkep: { tags: a }",
        "extras: { budget: { steps: 3 } }",
        "if: github.actor != 'bot'",
        "on_ask: never",
        "timeout-minutes: soon",
        "concurrency: { cancel_in_progres: true }",
        "engine: { id: claude, max-turns: 3 }",
        "on: { git: {}, author_not: [bot] }",
        "on: { git: {}, stop-after: +2d }",
        "x-loopkeep: { launch: confirm }",
        "x-loopkeep: { engine: gemini }",
        "x-loopkeep: { coalesce: 5 }",
        "x-loopkeep: { budget: { daily_token: 5 } }",
        "x-loopkeep: { budget: { daily_tokens: many } }",
        "x-loopkeep: { budget: { time: 5 } }",
        "x-loopkeep: { concurrency: { maximum: 2 } }",
        "x-loopkeep: { execution_mode: { lanch: confirm } }",
    ] {
        assert!(
            with(front).unwrap().block().is_some_and(|why| why.starts_with("green.md:2: ")),
            "{front}"
        );
    }
    for (front, said) in [
        ("name: Nightly", "is ignored"),
        ("until: make", "belongs under `x-loopkeep`"),
        ("name: !!str 1\nx-loopkeep: { budget: , concurrency: { max: } }", "is ignored"),
        ("author: Ann", "is ignored"),
        ("runs-on: ubuntu", "is ignored"),
        ("on: { slack: { channels: [a] } }", "does not connect to Slack"),
        ("on: webhook", "hosts no webhooks"),
        ("x-loopkeep: { secrets: [KEY] }", "has no keychain"),
    ] {
        let workflow = with(front).unwrap();
        assert!(workflow.block().is_none() && workflow.warnings()[0].contains(said), "{front}");
    }
}

#[test]
fn loopkeeps_spellings_are_read() {
    let workflow = with(
        "on:
  schedule: [{ cron: Daily }, { cron: '*/30 * * * * *' }, { cron: weekly, coalesce: all }]
  file-watch: { paths: in, events: [delete, create], min_size_kb: 2 }
  git: { events: [commit, branch-created], branches: [main], author_not: ['dependabot[bot]', '*@ci'] }
  run-completed: { status: [done, failed], if: event.output.n > 0 }
engine: claude
concurrency: { group: a, cancel-in-progress: true }
timeout-minutes: 10
x-loopkeep:
  engine: { id: codex }
  on_ask: deny
  coalesce: 5m
  execution_mode: { mode: attended, on_no_host: ask, launch: confirm }
  budget: { time: 2h, cost: 5, daily_tokens: 1_000 }",
    )
    .unwrap();

    let expected = [
        "schedule @daily | */30 * * * * *",
        "schedule @weekly",
        "file-watch in (create, delete) of at least 2 KiB",
        "git commit on main not by dependabot[bot], *@ci",
        "git branch-created on main not by dependabot[bot], *@ci",
        "run-completed any (completed, failed) if event.output.n > 0",
    ];
    assert_eq!(
        (triggers(&workflow), workflow.warnings()),
        (expected.map(Into::into).into(), vec![])
    );
    assert_eq!((workflow.engine.id, workflow.on_ask), (Some(EngineId::Codex), OnAsk::Deny));
    assert_eq!(workflow.budget.per_run, ["time=600000ms", "cost=5"]);
    assert_eq!(workflow.budget.daily_tokens, Some(1000));
    let (concurrency, execution) = (workflow.concurrency, workflow.execution);
    assert_eq!(
        (concurrency.on_limit, concurrency.window),
        (OnLimit::Replace, Some(Duration::from_secs(300)))
    );
    assert_eq!((execution.mode, execution.on_no_host), (Some(Mode::Attended), Some(OnNoHost::Ask)));
    assert!(execution.needs_confirmation);

    let [Trigger::Schedule(schedule), Trigger::FileWatch(watch), Trigger::Git(git)] =
        [0, 2, 3].map(|index| &workflow.triggers[index].trigger)
    else {
        panic!()
    };
    let next = schedule.next_after("2026-01-01T10:00:01Z".parse().unwrap());
    assert_eq!(next.unwrap().to_string(), "2026-01-01T10:00:30Z");
    let sizes = [(None, Some(2048)), (Some(2048), None), (None, Some(2047)), (Some(1), Some(4096))];
    assert_eq!(sizes.map(|(before, now)| watch.counts(before, now)), [true, true, false, false]);
    let authors = [("Dependabot[Bot]", "a@b"), ("Build", "build@CI"), ("dependabotb", "a@b")];
    assert_eq!(authors.map(|(name, email)| git.excludes(name, email)), [true, true, false]);
}

fn refusal(condition: &str) -> Option<String> {
    let output = json!({ "n": 3, "ok": true, "tags": ["a", 2], "note": "all green", "none": [] });
    let fields = TriggerFields::from(json!({ "status": "completed", "output": output }));
    with(&format!("if: {}", json!(condition))).unwrap().condition.unwrap().refusal(&fields)
}

#[test]
fn a_condition_is_judged_on_the_events_fields() {
    for holds in [
        "event.output.ok",
        "${{ event.output.n == 3.0 }}",
        "event.output.n>=3&&event.output.n<4",
        "event.output.n > -1 && !event.output.none",
        "event.status == 'done' && event.status == \"completed\"",
        "event.output.note contains 'green' && contains(event.output.tags, 2)",
        "event.output contains 'n' && event.output.tags[0] == 'a' && event.output.tags.1 <= 2",
        "true || false && false",
        &("0||".repeat(330) + "1"),
        "!(event.output.n != 3) && event.output.missing == null",
    ] {
        assert_eq!(refusal(holds), None, "{holds}");
    }
    for fails in [
        "(true || false) && false",
        "event.output.n == '3'",
        "event.output.missing < 1 || event.output.missing >= event.output.other",
        "event.output.note contains 'red'",
        "event.status != 'done'",
    ] {
        assert!(refusal(fails).unwrap().contains("does not hold"), "{fails}");
    }
    assert!(
        refusal("event.staus != 'failed'").unwrap().contains("event.staus, which this event lacks")
    );
    for deep in ["(".repeat(1000), "!".repeat(99) + "1", "1||".repeat(400) + "1"] {
        assert!(with(&format!("if: '{deep}'")).unwrap().block().is_some());
    }
}

#[test]
fn a_prompts_tokens_give_no_secret_and_no_mention_or_command() {
    let event = json!({ "text": "see @.env", "file": "@.env", "mail": "a@b.c", "word": "/clear" });
    let fields = TriggerFields { aliases: json!({ "sha": "abc" }), ..event.into() };
    for (prompt, expected) in [
        ("{{ trigger.event.sha }} {{ trigger.event.mail }}", "abc a@b.c"),
        ("{{ trigger.text }} {{ trigger.file }}", r#""see \u0040.env" "\u0040.env""#),
        ("{{ trigger.word }} {{ trigger.word }}", r#""/clear" /clear"#),
        ("{{ secret:KEY }}", "secret:KEY"),
        (
            "{{ call:mcp:loopkeep/ask_human }}",
            "call the `ask_human` tool of the `loopkeep` MCP server",
        ),
    ] {
        assert_eq!(parse(&format!("---\n---\n{prompt}")).unwrap().prompt.expand(&fields), expected);
    }
    let whole = parse("---\n---\n{{ trigger }}").unwrap().prompt.expand(&fields);
    assert_eq!(serde_json::from_str::<Value>(&whole).unwrap(), fields.event);
}

#[test]
fn authors_with_commas_between_them_are_all_excluded() {
    let workflow = with("on: { git: { author_not: 'renovate, Doe' } }").unwrap();
    let Trigger::Git(git) = &workflow.triggers[0].trigger else { panic!() };
    assert_eq!(["renovate", "Doe", "Ann"].map(|name| git.excludes(name, "")), [true, true, false]);
}
