//! Reading `on.github`, and which events pass its filters.

use std::path::Path;

use baton_config::workflow::AccountType::{self, Bot, Person, PersonOrBot};
use baton_config::workflow::{ForgeTrigger, Trigger, Workflow};
use baton_core::forge_event::ForgeEvent;
use serde_json::{Value, json};

fn read(on: &str) -> Workflow {
    Workflow::parse(Path::new("w.md"), &format!("---\non: {on}\n---\nWork.\n")).unwrap()
}

fn set(event: &str, filters: &str) -> ForgeTrigger {
    let workflow = read(&format!("{{ github: {{ {event}: {{ {filters} }} }} }}"));
    let Trigger::Forge(set) = workflow.triggers[0].trigger.clone() else { panic!("{filters}") };
    *set
}

#[test]
fn every_form_of_the_trigger_is_read() {
    let sets =
        "{ github: { issues: [{ types: [opened], from: [me, '@bob'] }, { labels: fix }], push: } }";
    for (on, understood) in [
        ("issues", &["github issues"][..]),
        ("[push, issue-comment]", &["github push", "github issue_comment"]),
        ("{ github: pull_request }", &["github pull_request"]),
        ("{ push: { branches: main, repos: a/b } }", &["github push (repos: a/b, branches: main)"]),
        (
            "workflow_run",
            &["github workflow_run (conclusions: failure | timed_out | startup_failure)"],
        ),
        (
            sets,
            &[
                "github issues (actions: opened, from: me | bob)",
                "github issues (labels: fix)",
                "github push",
            ],
        ),
    ] {
        let workflow = read(on);
        assert_eq!(Vec::from_iter(workflow.triggers.iter().map(ToString::to_string)), understood);
        assert_eq!(workflow.warnings(), [""; 0], "{on}");
    }
}

#[test]
fn a_filter_that_cant_be_honoured_blocks_only_its_own_set() {
    for (event, filters, reason) in [
        ("issues", "{ lables: fix }", "did you mean labels?"),
        ("issues", "{ branches: main }", "`issues` can't have the filter `branches`"),
        ("push", "{ actions: opened }", "`push` can't have the filter `actions`"),
        ("push", "{ paths: src }", "`paths` is not supported"),
        ("issues", "{ actions: [opened, labelled] }", "did you mean labeled?"),
        ("issues", "{ actions: synchronize }", "can't be `synchronize`"),
        ("issues", "{ actions: [edited] }", "polling can't see `edited`"),
        ("issues", "{ actions: opened, types: closed }", "one filter"),
        ("issues", "{ labels: [] }", "an empty list"),
        ("issues", "{ from: }", "`from` has no value"),
        ("issues", "{ from: '*' }", "no user's name"),
        ("issues", "{ on: my-pr }", "can't be `my-pr`"),
        ("issues", "{ repos: shop }", "OWNER/NAME"),
        ("issues", "opened", "needs keys"),
        ("workflow_run", "{ conclusions: failed }", "did you mean failure?"),
    ] {
        let workflow = read(&format!("{{ github: {{ {event}: [{filters}, {{ from: ann }}] }} }}"));
        let found = &workflow.blocked_triggers[0].reason;
        assert!(found.contains(reason), "{filters}: {found}");
        assert_eq!((workflow.triggers.len(), workflow.block()), (1, None), "{filters}");
    }
    for filter in ["labels", "assignee", "on", "from_bot"] {
        let unindented = read(&format!("{{ github: {{ issues: , {filter}: x }} }}"));
        assert!(unindented.block().unwrap().contains(filter));
    }
    assert!(read("github").blocked_triggers[0].reason.contains("names no event"));
}

#[test]
fn an_action_that_polling_cant_see_is_named_and_the_others_fire() {
    let workflow = read("{ issues: { types: [opened, edited] } }");
    assert_eq!(workflow.triggers[0].to_string(), "github issues (actions: opened)");
    assert!(workflow.warnings()[0].contains("polling can't see `edited` of `issues`"));
}

#[test]
fn an_event_has_to_pass_every_filter() {
    let check = |kind: &str, filters: &str, mut fields: Value, passes: bool| {
        fields["event"] = kind.into();
        let event: ForgeEvent = serde_json::from_value(fields.clone()).unwrap();
        let found = set(kind, filters).matches(&event, Person, Some("ann"));
        assert_eq!(found, passes, "{filters} with {fields}");
    };
    let labeled = |label| json!({ "action": "labeled", "label": label, "labels": ["Fix", "ui"] });
    check("issues", "labels: [fix, bug]", labeled("Fix"), true);
    check("issues", "labels: fix", labeled("ui"), false);
    check("issues", "labels: fix, actions: opened", labeled("Fix"), false);
    check("issue_comment", "labels: fix", json!({ "labels": ["ui", "fix"] }), true);
    check("issues", "assignee: me", json!({ "assignees": ["bob", "Ann"] }), true);
    check("issues", "assignee: me", json!({ "assignee": "bob", "assignees": ["ann"] }), false);
    check("pull_request", "reviewer: me", json!({ "reviewer": "ann" }), true);
    check("pull_request", "branches: main", json!({ "branch": "main", "base": "dev" }), false);
    check("push", "branches: 'release/*'", json!({ "branch": "release/1" }), true);
    for (body, passes) in
        [("Ask @Ann.", true), ("@anna", false), ("@ann-b @ann.b", false), ("me@ann", false)]
    {
        check("issue_comment", "mentions: me", json!({ "title": "@ann", "body": body }), passes);
    }
    let on =
        |author, is_pull| json!({ "resource": { "author": author, "is_pull_request": is_pull } });
    check("issue_comment", "on: my-pr", on("ann", true), true);
    check("issue_comment", "on: my-pr", on("ann", false), false);
    check("issue_comment", "on: my-issue", on("bob", false), false);
    let run = |name, end| json!({ "resource": { "workflow": name }, "conclusion": end });
    check("workflow_run", "workflows: CI", run("CI", "timed_out"), true);
    check("workflow_run", "workflows: CI", run("CI", "success"), false);
    check("workflow_run", "workflows: CI", run("Lint", "failure"), false);
    check("workflow_run", "conclusions: success", run("CI", "success"), true);
}

#[test]
fn a_bot_passes_only_if_asked_for_and_only_a_name_stands_for_write_access() {
    let check = |filters: &str, actor: &str, account: AccountType, passes: bool, is_named: bool| {
        let event = ForgeEvent { actor: actor.into(), ..ForgeEvent::default() };
        let (set, me) = (set("issues", filters), Some("ann"));
        let found = (set.matches(&event, account, me), set.names(actor, account, me));
        assert_eq!(found, (passes, is_named), "{filters} for {actor}");
    };
    check("", "eve", Person, true, false);
    check("", "lint[bot]", Bot, false, false);
    check("from: [me, eve]", "Ann", Person, true, true);
    check("from: eve", "bob", Person, false, false);
    check("from: 'lint[bot]'", "lint[bot]", Bot, false, false);
    check("from_not: me", "ann", Person, false, false);
    check("from_bot: lint", "lint[bot]", Bot, true, true);
    check("from_bot: lint", "lint", Person, false, false);
    check("from_bot: lint", "lint", PersonOrBot, true, true);
    check("from_bot: lint", "bob", PersonOrBot, false, false);
    check("from_bot: lint, from: bob", "bob", Person, true, true);
    check("from_bot: '*'", "lint[bot]", Bot, true, false);
    check("from_bot: '*', from_not: lint", "lint[bot]", Bot, false, false);
}
