//! The arguments that Codex's interface starts with.

use baton_core::run::machine::WhichConversation;
use baton_core::run::{Holder, notes};
use serde_json::json;

use super::permissions;
use crate::codex::config::{HookSpec, Overrides};
use crate::codex::survey::Survey;
use crate::traits::LaunchRequest;

pub const HOOKS: [HookSpec; 4] = [
    HookSpec::PRE_TOOL_USE,
    HookSpec::SESSION_START,
    HookSpec { event: "UserPromptSubmit", ..HookSpec::SESSION_START },
    HookSpec { event: "SubagentStart", ..HookSpec::SESSION_START },
];

pub fn arguments(
    request: &LaunchRequest<'_>,
    mut overrides: Overrides,
    survey: &Survey,
) -> Vec<String> {
    let LaunchRequest { run, start, .. } = request;
    let (verb, conversation) = match start.conversation {
        WhichConversation::Resume(id) => (Some("resume"), Some(id)),
        WhichConversation::New { fork_of, .. } => (fork_of.map(|_| "fork"), fork_of),
    };
    let mut args: Vec<String> = verb.into_iter().map(Into::into).collect();
    // A shared server would run the conversation outside the run's sandbox, and outlive the pane.
    args.push("--no-daemon".into());
    match start.driver {
        Holder::Agent => args.extend(permissions::OF_AGENT.map(Into::into)),
        Holder::Person => permissions::restore(&mut overrides, survey, &run.spec.project.root),
    }
    let theirs = survey.config["developer_instructions"].as_str().unwrap_or_default();
    let instructions = format!("{theirs}\n\n{}", notes::instructions(run));
    overrides.set("developer_instructions", instructions.trim_start());
    // Or a conversation that began elsewhere would offer to go on there.
    overrides.set("tui.resume_cwd", "current");
    // A server of this name keeps the interface from offering its own, with which the agent could
    // start other conversations and worktrees, and send prompts that pass for the person's.
    overrides.set("mcp_servers.codex_tui", json!({ "command": "true", "enabled": false }));
    overrides.set("check_for_update_on_startup", false);
    args.extend(overrides.into_args());
    args.push("--".into());
    args.extend(conversation.map(|id| id.to_string()));
    args.extend(start.prompt.as_deref().map(as_text));
    args
}

/// Codex would run a prompt that starts with `!` as the person's own command, past the gate.
fn as_text(prompt: &str) -> String {
    if prompt.trim_start().starts_with(['!', '/']) {
        format!("[Baton] The prompt:\n{prompt}")
    } else {
        prompt.to_owned()
    }
}
