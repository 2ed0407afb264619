//! Holds a call to a workflow's `tools` and `mcp-servers`. Whatever is not known to be within them
//! is outside, and no rule, grant or approval is asked.

mod reading;

use baton_core::call::{Action, FileChange, Level, ToolCall, ToolCatalog};
use baton_core::tool_limits::{ToolKind, ToolLimits};

use crate::finding::{Basis, Finding, Verdict};
use crate::shell::{PlainWord, plain_commands};
use crate::tool::{is_baton_mcp, underscored};

/// Returns the denial of a call that is outside the limits. `engine` is the one that makes it.
pub fn outside_limits(
    call: &ToolCall,
    limits: &ToolLimits,
    engine: &ToolCatalog,
) -> Option<Verdict> {
    if is_within(call, limits, engine) {
        return None;
    }
    let reason = format!("the workflow allows only {limits}");
    let finding = Finding::new(String::new(), Level::Deny, "workflow:tools", &reason, Basis::Limit);
    Some(Verdict { ruling: finding.ruling(), findings: vec![finding] })
}

fn is_within(call: &ToolCall, limits: &ToolLimits, engine: &ToolCatalog) -> bool {
    let name = call.tool.0.as_str();
    if let Some((server, tool)) = name.strip_prefix("mcp:").and_then(|rest| rest.split_once('/')) {
        // An engine joins the two with `__`, so a tool with that in it may be another server's.
        return match tool.rsplit_once("__") {
            Some((more, tool)) => allows_mcp_tool(limits, &format!("{server}__{more}"), tool),
            None => is_baton_mcp(&call.tool) || allows_mcp_tool(limits, server, tool),
        };
    }
    match &call.action {
        Action::Other { input, .. } if name.contains("mcp-resource") => {
            allows_mcp_resources(limits, input)
        }
        _ if limits.tools.is_none() => true,
        Action::Shell { command } => allows_line(limits, command, engine),
        Action::Patch { changes, .. } => changes.iter().all(|change| allows_change(limits, change)),
        Action::Other { input, .. } if engine.bookkeeping.contains(&name) => {
            !engine.acting_inputs.iter().any(|key| input.contains(&format!("\"{key}\":")))
        }
        _ => match ToolKind::ALL.into_iter().find(|kind| kind.name() == name) {
            Some(kind) => limits.allows(kind),
            None => engine.writing.contains(&name) && limits.allows(ToolKind::Edit),
        },
    }
}

fn is_same_name(written: &str, called: &str) -> bool {
    underscored(written).eq_ignore_ascii_case(&underscored(called))
}

fn allows_mcp_tool(limits: &ToolLimits, server: &str, tool: &str) -> bool {
    let Some(servers) = &limits.servers else { return true };
    let mut named = servers.iter().filter(|(name, _)| is_same_name(name, server));
    named.any(|(_, only)| {
        only.as_ref().is_none_or(|only| only.iter().any(|it| is_same_name(it, tool)))
    })
}

/// An engine's own tools for resources reach the server that their input names, or else every one.
fn allows_mcp_resources(limits: &ToolLimits, input: &str) -> bool {
    let Some(servers) = &limits.servers else { return true };
    let named = input.split_once("\"server\":\"").and_then(|(_, rest)| rest.split('"').next());
    named.is_some_and(|named| {
        servers.iter().any(|(name, only)| only.is_none() && is_same_name(name, named))
    })
}

fn allows_change(limits: &ToolLimits, change: &FileChange) -> bool {
    let (edits, writes) = (limits.allows(ToolKind::Edit), limits.allows(ToolKind::Write));
    match change {
        FileChange::Add { .. } => writes,
        FileChange::Update { moved_to: Some(_), .. } => edits && writes,
        FileChange::Update { .. } | FileChange::Delete { .. } => edits,
    }
}

fn allows_line(limits: &ToolLimits, line: &str, engine: &ToolCatalog) -> bool {
    if limits.allows(ToolKind::Bash) {
        return true;
    }
    let is_listed = |words: &[PlainWord]| {
        let is_cd = !limits.commands.is_empty() && starts_with(words, "cd");
        is_cd || limits.commands.iter().any(|start| starts_with(words, start))
    };
    let is_allowed = |words: &Vec<PlainWord>| {
        is_listed(words) || engine.reads_through_shell && reading::only_reads(words, limits)
    };
    plain_commands(line).is_some_and(|all| !all.is_empty() && all.iter().all(is_allowed))
}

fn starts_with(words: &[PlainWord], start: &str) -> bool {
    let mut words = words.iter();
    start.split_whitespace().all(|wanted| words.next().and_then(PlainWord::text) == Some(wanted))
}
