//! Written rules, their layers and grants.

use baton_core::call::Level::{AskFirst, AutoApprove, Deny, Notify};
use baton_core::call::{Action, RuleId};
use baton_policy::{FileKind, Rule};

use crate::fixture::{Fixture, bash, call, layer, rule};

#[test]
fn the_first_layer_that_matches_wins_unless_a_rule_is_locked() {
    let mut fixture = Fixture::with_rules([rule("command: make", Notify)]);
    fixture.policy.layers.push(layer([rule("command: make", Deny)], None));
    fixture.check(&[("make", Notify)]);
    let locked = Rule { allow_override: false, ..rule("command: make", AskFirst) };
    fixture.policy.layers.push(layer([locked], None));
    fixture.check(&[("make", AskFirst)]);
}

#[test]
fn a_strict_default_outranks_built_in_approvals_but_not_written_ones() {
    let mut fixture = Fixture::in_worktree();
    fixture.policy.layers.push(layer([rule("command: cargo test", AutoApprove)], Some(Deny)));
    fixture.check(&[
        ("ls", Deny),
        ("cd src && timeout 5 cargo test 2>&1", AutoApprove),
        ("cargo test; make", Deny),
    ]);
}

#[test]
fn no_rule_relaxes_the_floor_or_approves_what_cannot_be_read() {
    Fixture::with_rules([rule("", AutoApprove)]).check(&[
        ("rm -r ~/.config", AskFirst),
        ("lk trust", Deny),
        ("$X", AskFirst),
        ("python -c 1", Notify),
    ]);
}

#[test]
fn a_strict_rule_asks_where_it_could_apply() {
    Fixture::with_rules([rule("command: make release", Deny)]).check(&[
        ("MAKE Release", Deny),
        ("make $X", AskFirst),
        ("python -c 'os.system(\"make release\")'", AskFirst),
        ("make test $X", AutoApprove),
    ]);
}

#[test]
fn path_rules_apply_to_file_tools_and_to_the_paths_in_commands() {
    let mut fixture = Fixture::with_rules([rule("paths: secrets/**, paths: *.pem", Deny)]);
    fixture.add("secrets/key", FileKind::File);
    fixture.link("innocent", "secrets/key");
    fixture.check(&[
        ("cat secrets/key", Deny),
        ("cd src; wc < ../secrets/key", Deny),
        ("cat s*/k*", Deny),
        ("cat innocent", Deny),
        ("rm -r .", Deny),
        ("tool --key=src/a.pem", Deny),
        ("cat ~/b.pem", Deny),
        ("cat src/a.rs", AutoApprove),
        ("echo secrets/key", AutoApprove),
        ("cat $X", AskFirst),
    ]);
    let read = call("read", Action::Read { path: "src/../innocent".into() });
    let write = call("write", Action::Write { path: "innocent".into(), content: String::new() });
    assert_eq!([read, write].map(|call| fixture.judge(&call).level), [Deny, Deny]);
}

#[test]
fn a_relaxing_rule_covers_only_what_it_matched() {
    let with = |conditions, level| Fixture::with_rules([rule(conditions, level)]);
    with("command: git push", AutoApprove).check(&[
        ("git push", AutoApprove),
        ("sudo git push", AskFirst),
        ("git push > ~/x", AskFirst),
    ]);
    with("contains: harmless", AutoApprove)
        .check(&[("./harmless", AutoApprove), ("git push # harmless", AskFirst)]);
    with("contains: | tee", Deny).check(&[("ls | tee x", Deny)]);
    with("paths: ~/notes", AutoApprove)
        .check(&[("rm ~/notes/a", AutoApprove), ("rm ~/notes/a ~/b", AskFirst)]);
}

#[test]
fn every_key_of_a_rule_must_match() {
    Fixture::with_rules([rule("tool: Bash, workflow: nightly, tags: x, tags: deps", Deny)])
        .check(&[("ls", Deny)]);
    Fixture::with_rules([rule("tool: Bash, workflow: weekly", Deny)]).check(&[("ls", AutoApprove)]);
}

#[test]
fn a_grant_lifts_one_rules_asks_and_no_others() {
    let other = Rule { id: RuleId("other".into()), ..rule("command: cmake", AskFirst) };
    let fixture = Fixture::with_rules([rule("command: make", AskFirst), other]);
    let granted = ["mine", "builtin:push", "floor:files"].map(|id| RuleId(id.into()));
    for (line, level) in [
        ("make; git push", Notify),
        ("git push; sudo ls", AskFirst),
        ("cmake", AskFirst),
        ("rm -r ~/.config", AskFirst),
    ] {
        assert_eq!(fixture.judge_granted(&bash(line), &granted).level, level, "{line}");
    }
}
