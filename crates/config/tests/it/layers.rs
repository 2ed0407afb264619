//! Loading policy files into a gate: their order, their trust, and the floor's paths.

use baton_core::call::Level::{self, AskFirst, AutoApprove, Deny, Notify};
use baton_core::call::{Action, RuleId};

use crate::{Fixture, LOCAL, PERSONAL, PROJECT};

fn rule(matcher: &str, level: &str) -> String {
    format!("rules: [{{ id: mine, match: {{ {matcher} }}, level: {level} }}]\n")
}

#[track_caller]
fn check(fixture: &Fixture, cases: &[(&str, Level)]) {
    let gate = fixture.gate();
    for (line, level) in cases {
        assert_eq!(gate.judge(&fixture.bash(line), &[]).level, *level, "{line}");
    }
}

fn personal(policy: &str) -> Fixture {
    let fixture = Fixture::new();
    fixture.write(PERSONAL, policy);
    fixture
}

#[test]
fn the_files_apply_in_the_order_local_personal_project() {
    let fixture = personal(&rule("command: make", "notify"));
    fixture.write(PROJECT, rule("command: make", "deny"));
    fixture.trust();
    check(&fixture, &[("make", Notify)]);
    fixture.write(LOCAL, rule("command: make", "auto-approve"));
    fixture.trust();
    check(&fixture, &[("make", AutoApprove)]);
    fixture.write(PROJECT, rule("command: make", "ask-first, allow_override: false"));
    check(&fixture, &[("make", AskFirst)]);
}

#[test]
fn a_project_relaxes_only_while_its_text_is_the_trusted_one() {
    let fixture = Fixture::new();
    let relaxing = rule("command: git push", "auto-approve");
    fixture.write(PROJECT, &relaxing);
    check(&fixture, &[("git push", AskFirst)]);
    assert!(fixture.gate().warnings()[0].ends_with("lk trust"));
    fixture.trust();
    check(&fixture, &[("git push", AutoApprove)]);
    fixture.write(PROJECT, relaxing + "# edited\n");
    check(&fixture, &[("git push", AskFirst)]);
}

#[test]
fn a_tool_that_no_engine_has_gets_a_warning() {
    let fixture =
        personal(&rule("tool: [WebFetch, mcp__GitHub__create_issue, mcp__db, bsh]", "deny"));
    let gate = fixture.gate();
    for tool in ["web-fetch", "mcp:GitHub/create_issue", "mcp:db/query"] {
        let call =
            fixture.call(tool, Action::Other { subject: String::new(), input: String::new() });
        assert_eq!(gate.judge(&call, &[]).level, Deny, "{tool}");
    }
    assert!(
        matches!(gate.warnings(), [only] if only.ends_with("policy.yaml:1: no known tool is called `bsh`: did you mean bash?"))
    );
}

#[test]
fn a_gate_keeps_its_policy_and_its_fingerprint_shows_the_change() {
    let fixture = personal(&rule("command: make", "deny"));
    let gate = fixture.gate();
    let before = gate.fingerprint();
    fixture.write("~/.local/state/baton/ledger.db", "grows");
    assert_eq!(gate.fingerprint(), before);
    fixture.write(PERSONAL, "rules: [");
    assert_eq!(gate.judge(&fixture.bash("make"), &[]).level, Deny);
    assert_ne!(gate.fingerprint()[&fixture.path(PERSONAL)], before[&fixture.path(PERSONAL)]);
}

#[test]
fn a_policy_that_is_linked_in_is_protected_where_it_lives() {
    let fixture = Fixture::new();
    fixture.write("~/dotfiles/rules.yaml", "");
    fixture.link(LOCAL, "~/dotfiles/rules.yaml");
    let write =
        Action::Write { path: fixture.path("~/dotfiles/rules.yaml"), content: String::new() };
    assert!(fixture.gate().judge(&fixture.call("write", write), &[]).floor);
}

#[test]
fn every_key_of_a_rule_and_the_default_are_read() {
    let keys =
        "tool: bash, command: cat, contains: -n, paths: src, workflow: nightly, tags: [x, deps]";
    let fixture = personal(&(rule(keys, "deny") + "defaults: { level: ask-first }"));
    check(
        &fixture,
        &[
            ("cat -n src/a.rs", Deny),
            ("cat src/a.rs", AskFirst),
            ("cat -n b", AskFirst),
            ("ls -n src", AskFirst),
        ],
    );
}

#[test]
fn a_grant_does_not_reach_a_rule_with_the_same_id_in_another_file() {
    let fixture = personal(&rule("command: make", "ask-first"));
    fixture.write(PROJECT, rule("command: cmake", "ask-first"));
    let level = |line| fixture.gate().judge(&fixture.bash(line), &[RuleId("mine".into())]).level;
    assert_eq!([level("make"), level("cmake")], [Notify, AskFirst]);
}

#[test]
fn the_floor_covers_batons_folders_and_programs() {
    let fixture = Fixture::new();
    let gate = fixture.gate();
    let lk = std::env::current_exe().unwrap().with_file_name("lk");
    for path in [PROJECT, PERSONAL, "~/.local/state/baton/ledger.db", lk.to_str().unwrap()] {
        let write = Action::Write { path: fixture.path(path), content: String::new() };
        assert!(gate.floor(&fixture.call("write", write)).is_some(), "{path}");
    }
}

#[test]
fn the_gate_knows_the_engines_tools_and_variables() {
    let fixture = Fixture::new();
    let todo = Action::Other { subject: String::new(), input: "{}".into() };
    assert_eq!(fixture.gate().judge(&fixture.call("todo-write", todo), &[]).level, AutoApprove);
    check(&fixture, &[("rm \"$CLAUDE_PROJECT_DIR/x\"", AutoApprove)]);
}
