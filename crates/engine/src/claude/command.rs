//! The arguments, settings and environment that an engine starts with.

use std::path::Path;

use baton_core::launch::{Environment, Launch, TerminalKind};
use baton_core::run::machine::{Start, WhichConversation};
use baton_core::run::{Holder, notes};
use baton_core::text::shell_word;
use baton_core::tool_limits::{ToolKind, ToolLimits};
use serde_json::{Map, Value, json};

use super::folders::MEMORY_SETTING;
use super::guard;
use super::surroundings::Surroundings;
use crate::Programs;
use crate::traits::{HOOK_VERB, LaunchRequest, STATUS_VERB, TOOLS_VERB};

/// The timeout of the hooks that hold a call until the person answers: a year.
pub const HOLD_TIMEOUT_SECONDS: u64 = 365 * 24 * 3600;

/// Variables that describe a `claude` which started `lk`, and so are wrong for the new engine.
const INHERITED: [&str; 8] = [
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PID",
    "CLAUDE_PROJECT_DIR",
];

/// Tools that would take the agent out of the run's workdir, or wake it when the run is over.
pub const DENIED_TOOLS: [&str; 3] = ["EnterWorktree", "CronCreate", "ScheduleWakeup"];

/// What the engine accepts besides settings.
#[derive(Clone, Copy)]
pub enum Additions {
    /// The guard plugin and the run's MCP servers. The flag says whether the plugin should try to
    /// run around other hooks: in a terminal, the agent is told of each try that is skipped.
    Plugin {
        wraps_hooks: bool,
    },
    None,
}

pub fn build(
    program: &Path,
    request: LaunchRequest<'_>,
    additions: Additions,
    surroundings: Surroundings,
) -> Launch {
    let LaunchRequest { run, start, programs, folder, mut env, sandbox, agent_folder, .. } =
        request;
    let mut args: Vec<String> = Vec::new();
    let mut add = |words: &[&str]| args.extend(words.iter().map(|&word| word.to_owned()));
    if start.terminal_kind == TerminalKind::Headless {
        add(&["-p", "--input-format", "stream-json", "--output-format", "stream-json"]);
        add(&["--verbose", "--include-partial-messages", "--permission-prompt-tool", "stdio"]);
        // It reports its cost only at the end of a turn, which may be hours away.
        if let Some(limit) = run.budget.cost {
            add(&[&format!(
                "--max-budget-usd={}",
                (limit as f64 / 100.0 - run.usage.cost_usd).max(0.001)
            )]);
        }
        env.set("CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS", "1");
        env.set("CLAUDE_CODE_STARTUP_FAILURE_RESULTS", "1");
    } else {
        add(&[&format!("--name={}", run.spec.name)]);
    }
    match start.conversation {
        WhichConversation::Resume(id) => add(&["--resume", &id.to_string()]),
        WhichConversation::New { id, fork_of } => {
            if let Some(id) = id {
                add(&["--session-id", &id.to_string()]);
            }
            if let Some(original) = fork_of {
                add(&["--resume", &original.to_string(), "--fork-session"]);
            }
        }
    }
    if run.spec.adopted.is_some() {
        // Or the engine would go on replaying the person's system prompt, without the run's.
        add(&["--system-prompt-snapshot", "off"]);
    }
    if let Some(model) = &run.model.model {
        add(&[&format!("--model={model}")]);
    }
    let mut settings = settings(start, programs);
    if let Some(effort) = &run.model.effort {
        add(&[&format!("--effort={effort}")]);
        // Set in the shell or in the person's settings, this would beat the flag.
        settings["env"]["CLAUDE_CODE_EFFORT_LEVEL"] = "".into();
    }
    if let Additions::Plugin { wraps_hooks } = additions {
        add(&["--mcp-config", &servers(programs).to_string()]);
        // The connection notices an engine that starts without the plugin, for whatever reason.
        let folder = agent_folder.join("guard");
        let headless = start.terminal_kind == TerminalKind::Headless;
        if guard::install(&folder, &programs.lk, headless, wraps_hooks).is_ok() {
            add(&[&format!("--plugin-dir={}", folder.display())]);
        }
    }
    let Surroundings { instruction_folders, deny_rules, memory } = surroundings;
    for folder in instruction_folders {
        add(&[&format!("--add-dir={}", folder.display())]);
        env.set("CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD", "1");
    }
    let denied = DENIED_TOOLS.map(str::to_owned).into_iter().chain(deny_rules);
    settings["permissions"]["deny"] = denied.collect();
    if let Some(memory) = memory {
        settings[MEMORY_SETTING] = memory.to_string_lossy().into();
    }
    add(&["--settings", &settings.to_string()]);
    add(&["--append-system-prompt", &notes::instructions(run)]);
    if let Some(tools) = run.spec.tool_limits().and_then(search_tools) {
        add(&[&format!("--allowedTools={tools}")]);
    }
    add(&["--permission-mode", "manual"]);
    if let Some(prompt) = &start.prompt {
        add(&["--", prompt]);
    }
    let (program, cwd) = (program.to_owned(), folder.to_owned());
    Launch { program, args, cwd, env: environment(env), sandbox, banner: None }
}

/// Claude Code searches with its shell, and has these tools only if it is asked for them.
fn search_tools(limits: &ToolLimits) -> Option<String> {
    let tools = [(ToolKind::Glob, "Glob"), (ToolKind::Grep, "Grep")].into_iter();
    let names: Vec<_> =
        tools.filter(|(kind, _)| limits.allows(*kind)).map(|(_, name)| name).collect();
    (!names.is_empty() && !limits.allows(ToolKind::Bash)).then(|| names.join(","))
}

pub fn environment(mut env: Environment) -> Environment {
    INHERITED.iter().for_each(|name| env.remove(name));
    env
}

fn servers(programs: &Programs) -> Value {
    json!({ "mcpServers": {
        "loopkeep": {
            "command": programs.lk.to_string_lossy(),
            "args": [TOOLS_VERB],
            "alwaysLoad": true,
            "timeout": i32::MAX,
        },
        "memprove": {
            "command": programs.memprove.to_string_lossy(),
            "args": ["mcp", "serve"],
            "alwaysLoad": true,
        },
    }})
}

/// The value of `--settings`. One wrongly typed value makes Claude Code drop all of it silently.
pub fn settings(start: &Start, programs: &Programs) -> Value {
    let lk = programs.lk.to_string_lossy();
    let hook = |event: &str| {
        let mut hook = json!({ "type": "command", "command": lk, "args": [HOOK_VERB] });
        if matches!(event, "PreToolUse" | "PermissionRequest") {
            hook["timeout"] = HOLD_TIMEOUT_SECONDS.into();
        }
        if event == "PreToolUse" {
            hook["onFailure"] = "block".into();
        }
        (event.to_owned(), json!([{ "hooks": [hook] }]))
    };
    let headless = start.terminal_kind == TerminalKind::Headless;
    let events: &[&str] = match start.driver {
        Holder::Agent if headless => &["SessionStart"],
        Holder::Agent => &[
            "SessionStart",
            "UserPromptSubmit",
            "PreToolUse",
            "PermissionRequest",
            "Stop",
            "StopFailure",
            "ConfigChange",
        ],
        Holder::Person => &["SessionStart", "UserPromptSubmit", "PreToolUse", "ConfigChange"],
    };
    let mut settings = json!({
        "hooks": events.iter().copied().map(hook).collect::<Map<_, _>>(),
        // Each of these three would switch the hooks off from the person's or the project's settings.
        "disableAllHooks": false,
        "env": {
            "CLAUDE_CODE_SIMPLE": "0",
            "CLAUDE_CODE_SAFE_MODE": "0",
            "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": "0",
        },
        "enabledPlugins": { "baton-guard@inline": true },
        // The agent view forks a conversation into a daemon that outlives the pane.
        "disableAgentView": true,
        "permissions": { "deny": DENIED_TOOLS },
    });
    if !headless {
        let command = format!("{} {STATUS_VERB}", shell_word(&lk));
        settings["statusLine"] =
            json!({ "type": "command", "command": command, "refreshInterval": 1 });
    }
    settings
}
