//! Written rules, their layers, grants and trust.

use baton_core::call::Level::{self, AskFirst, AutoApprove, Deny, Notify};
use baton_core::call::{Action, RuleId};

use crate::{LOCAL, PERSONAL, PROJECT, World};

fn rule(matcher: &str, level: &str) -> String {
    format!("rules: [{{ id: mine, match: {{ {matcher} }}, level: {level} }}]\n")
}

#[track_caller]
fn check(world: &World, cases: &[(&str, Level)]) {
    let gate = world.gate();
    for (line, level) in cases {
        assert_eq!(gate.judge(&world.bash(line), &[]).level, *level, "{line}");
    }
}

fn personal(policy: &str) -> World {
    let world = World::new();
    world.write(PERSONAL, policy);
    world
}

#[test]
fn the_first_layer_that_matches_wins_unless_a_rule_is_locked() {
    let world = personal(&rule("command: make", "notify"));
    world.write(PROJECT, rule("command: make", "deny"));
    world.trust();
    check(&world, &[("make", Notify)]);
    world.write(LOCAL, rule("command: make", "auto-approve"));
    world.trust();
    check(&world, &[("make", AutoApprove)]);
    world.write(PROJECT, rule("command: make", "ask-first, allow_override: false"));
    check(&world, &[("make", AskFirst)]);
}

#[test]
fn a_project_relaxes_only_while_its_text_is_the_trusted_one() {
    let world = World::new();
    let relaxing = rule("command: git push", "auto-approve");
    world.write(PROJECT, &relaxing);
    check(&world, &[("git push", AskFirst)]);
    assert!(world.gate().warnings()[0].ends_with("lk trust"));
    world.trust();
    check(
        &world,
        &[("git push", AutoApprove), ("sudo git push", AskFirst), ("git push > ~/x", AskFirst)],
    );
    world.write(PROJECT, relaxing + "# edited\n");
    check(&world, &[("git push", AskFirst)]);
}

#[test]
fn a_strict_default_outranks_built_in_approvals_but_not_written_ones() {
    let world =
        personal(&(rule("command: cargo test", "auto-approve") + "defaults: { level: deny }"));
    check(
        &world,
        &[
            ("ls", Deny),
            ("cd src && timeout 5 cargo test 2>&1", AutoApprove),
            ("cargo test; make", Deny),
        ],
    );
}

#[test]
fn no_rule_relaxes_the_floor_or_approves_what_cannot_be_read() {
    let world = personal(&rule("", "auto-approve"));
    check(
        &world,
        &[
            ("rm -r ~/.config", AskFirst),
            ("lk trust", Deny),
            ("$X", AskFirst),
            ("python -c 1", Notify),
        ],
    );
}

#[test]
fn a_strict_rule_asks_where_it_could_apply() {
    let world = personal(&rule("command: make release", "deny"));
    let code = "python -c 'os.system(\"make release\")'";
    check(
        &world,
        &[
            ("MAKE Release", Deny),
            ("make $X", AskFirst),
            (code, AskFirst),
            ("make test $X", AutoApprove),
        ],
    );
}

#[test]
fn path_rules_hold_for_file_tools_and_for_the_paths_in_commands() {
    let world = personal(&rule("paths: ['secrets/**', '*.pem']", "deny"));
    world.write("secrets/key", "");
    world.link("innocent", "secrets/key");
    for line in [
        "cat secrets/key",
        "cd src; wc < ../secrets/key",
        "cat s*/k*",
        "cat innocent",
        "rm -r .",
        "tool --key=src/a.pem",
        "cat ~/b.pem",
    ] {
        check(&world, &[(line, Deny)]);
    }
    check(
        &world,
        &[("cat src/a.rs", AutoApprove), ("echo secrets/key", AutoApprove), ("cat $X", AskFirst)],
    );
    let read = world.call("read", Action::Read { path: "src/../innocent".into() });
    assert_eq!(world.gate().judge(&read, &[]).level, Deny);
}

#[test]
fn a_relaxing_rule_covers_only_what_it_matched() {
    check(
        &personal(&rule("contains: harmless", "auto-approve")),
        &[("./harmless", AutoApprove), ("git push # harmless", AskFirst)],
    );
    check(&personal(&rule("contains: '| tee'", "deny")), &[("ls | tee x", Deny)]);
    check(
        &personal(&rule("paths: ~/notes", "auto-approve")),
        &[("rm ~/notes/a", AutoApprove), ("rm ~/notes/a ~/b", AskFirst)],
    );
}

#[test]
fn every_key_of_a_match_must_hold() {
    check(
        &personal(&rule("tool: Bash, workflow: nightly, tags: [x, deps]", "deny")),
        &[("ls", Deny)],
    );
    check(&personal(&rule("tool: Bash, workflow: weekly", "deny")), &[("ls", AutoApprove)]);
}

#[test]
fn tools_may_be_spelled_as_claude_code_spells_them() {
    let world =
        personal(&rule("tool: [WebFetch, mcp__GitHub__create_issue, mcp__db, bsh]", "deny"));
    let gate = world.gate();
    for tool in ["web-fetch", "mcp:GitHub/create_issue", "mcp:db/query"] {
        let call = world.call(tool, Action::Other { subject: String::new(), input: String::new() });
        assert_eq!(gate.judge(&call, &[]).level, Deny, "{tool}");
    }
    assert!(
        matches!(gate.warnings(), [only] if only.ends_with("policy.yaml:1: no known tool is called `bsh`: did you mean bash?"))
    );
}

#[test]
fn a_grant_lifts_one_rules_asks_and_no_others() {
    let world = personal(&rule("command: make", "ask-first"));
    world.write(PROJECT, rule("command: cmake", "ask-first"));
    let granted = ["mine", "builtin:push", "floor:files"].map(|id| RuleId(id.into()));
    for (line, level) in [
        ("make; git push", Notify),
        ("git push; sudo ls", AskFirst),
        ("cmake", AskFirst),
        ("rm -r ~/.config", AskFirst),
    ] {
        assert_eq!(world.gate().judge(&world.bash(line), &granted).level, level, "{line}");
    }
}

#[test]
fn a_gate_keeps_its_policy_and_its_fingerprint_shows_the_change() {
    let world = personal(&rule("command: make", "deny"));
    let gate = world.gate();
    let before = gate.fingerprint();
    world.write("~/.local/state/baton/ledger.db", "grows");
    assert_eq!(gate.fingerprint(), before);
    world.write(PERSONAL, "rules: [");
    assert_eq!(gate.judge(&world.bash("make"), &[]).level, Deny);
    assert_ne!(gate.fingerprint()[&world.path(PERSONAL)], before[&world.path(PERSONAL)]);
}
