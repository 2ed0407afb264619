//! Tool names, which come from the engines' catalogs.

use baton_core::call::Level::{AskFirst, AutoApprove, Deny, Notify};
use baton_core::call::{Action, Level};
use baton_policy::{ToolPattern, tool_name};

use crate::fixture::{Fixture, call, rule};

fn level(fixture: &Fixture, tool: &str) -> Level {
    fixture.judge(&call(tool, Action::Other { subject: String::new(), input: "{}".into() })).level
}

#[test]
fn tools_without_a_path_are_judged_by_name() {
    let fixture = Fixture::in_worktree();
    for (tool, expected) in [
        ("update-plan", AutoApprove),
        ("mcp:loopkeep/emit_output", AutoApprove),
        ("web-fetch", Notify),
        ("mcp:github/create_issue", AskFirst),
    ] {
        assert_eq!(level(&fixture, tool), expected, "{tool}");
    }
}

#[test]
fn a_rule_may_spell_a_tool_in_camel_case_or_with_mcp_underscores() {
    for (written, tool) in [
        ("WebFetch", "web-fetch"),
        ("mcp__GitHub__create_issue", "mcp:GitHub/create_issue"),
        ("mcp__db", "mcp:db/query"),
    ] {
        let fixture = Fixture::with_rules([rule(&format!("tool: {written}"), Deny)]);
        assert_eq!([level(&fixture, tool), level(&fixture, "other")], [Deny, Notify], "{written}");
    }
}

#[test]
fn only_the_catalogs_say_which_tools_and_variables_an_engine_has() {
    let mut fixture = Fixture::in_worktree();
    let (pattern, tools) = (ToolPattern::new("UpdatePlan").unwrap(), &fixture.policy.run.tools);
    assert!(pattern.can_match(tools) && !pattern.can_match(&[]));
    assert_eq!(tool_name("UpdatePlan", tools).0, "update-plan");
    fixture.check(&[("rm \"$ENGINE_WORKDIR/x\"", AutoApprove)]);

    fixture.policy.run.tools.clear();
    assert_eq!(level(&fixture, "update-plan"), Notify);
    fixture.check(&[("rm \"$ENGINE_WORKDIR/x\"", AskFirst)]);
}
