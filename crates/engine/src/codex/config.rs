//! The settings and the environment that one Codex process starts with. All settings are `-c`
//! flags, so nothing is added to the person's files.

use std::collections::BTreeMap;

use baton_core::launch::Environment;
use baton_core::text::shell_word;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use crate::traits::{HOOK_VERB, LaunchRequest, TOOLS_VERB};

/// The timeout of a hook or a tool that waits until the person answers: a year.
const HOLD_TIMEOUT_SECONDS: u64 = 365 * 24 * 3600;

/// Variables that describe a `codex` which started `lk`, and so are wrong for the new engine.
const INHERITED: [&str; 4] =
    ["CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_THREAD_ID", "CODEX_TOOL_CALL_ID"];

/// Features that act without a call that the gate is known to see.
const SWITCHED_OFF: [&str; 9] = [
    // What is typed into a running program reaches no hook.
    "unified_exec_tty",
    "browser_use",
    "computer_use",
    "image_generation",
    // These start work by themselves, also once the run is over.
    "goals",
    "memories",
    // These change the person's own settings.
    "request_permissions_tool",
    "skill_mcp_dependency_install",
    "tool_suggest",
];

/// An event for which Codex runs `lk __hook`.
#[derive(Clone, Copy, Debug)]
pub struct HookSpec {
    /// As in `PreToolUse`.
    pub event: &'static str,
    pub timeout_seconds: u64,
}

impl HookSpec {
    pub const PRE_TOOL_USE: Self =
        Self { event: "PreToolUse", timeout_seconds: HOLD_TIMEOUT_SECONDS };
    pub const SESSION_START: Self = Self { event: "SessionStart", timeout_seconds: 600 };

    /// What `hooks/list` and `hooks.state` call the hook.
    pub fn key(self) -> String {
        format!("/<session-flags>/config.toml:{}:0:0", self.snake_case())
    }

    fn snake_case(self) -> String {
        let words = self.event.chars().flat_map(|c| [c.is_uppercase().then_some('_'), Some(c)]);
        words.flatten().skip(1).collect::<String>().to_lowercase()
    }

    /// The fields are sorted, as the hash needs them.
    fn handler(self, command: &str) -> BTreeMap<&'static str, Value> {
        let mut handler = BTreeMap::from([
            ("async", false.into()),
            ("command", command.into()),
            ("timeout", self.timeout_seconds.into()),
            ("type", "command".into()),
        ]);
        match self.event {
            "PreToolUse" => handler.insert("onFailure", "block".into()),
            "SessionStart" | "UserPromptSubmit" => {
                handler.insert("additionalContextLimit", 0.into())
            }
            _ => None,
        };
        handler
    }

    /// Codex skips a hook, in silence, unless it is told to trust this hash of it.
    fn hash(self, command: &str) -> String {
        let hook = json!({ "event_name": self.snake_case(), "hooks": [self.handler(command)] });
        format!("sha256:{}", hex::encode(Sha256::digest(hook.to_string())))
    }
}

/// Settings that beat those in the person's and the project's files.
#[derive(Clone, Debug, Default)]
pub struct Overrides(Vec<String>);

impl Overrides {
    /// What every Codex of a run has: these hooks, the run's MCP servers, its model, and nothing
    /// that would get around the gate.
    pub fn of_run(request: &LaunchRequest<'_>, hooks: &[HookSpec]) -> Self {
        let mut overrides = Self::default();
        overrides.add_hooks(&request.programs.lk.to_string_lossy(), hooks);
        overrides.add_servers(request);
        overrides.keep_environment(&request.env);
        overrides.set("web_search", "disabled");
        for feature in SWITCHED_OFF {
            overrides.set(&format!("features.{feature}"), false);
        }
        if let Some(model) = &request.run.model.model {
            overrides.set("model", model.as_str());
        }
        if let Some(effort) = &request.run.model.effort {
            overrides.set("model_reasoning_effort", effort.as_str());
        }
        overrides
    }

    /// `key` is a dotted path. A table is merged with the one that the files have.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.0.extend(["-c".into(), format!("{key}={}", toml(&value.into()))]);
    }

    pub fn into_args(self) -> Vec<String> {
        self.0
    }

    fn add_hooks(&mut self, lk: &str, hooks: &[HookSpec]) {
        let (command, mut state) = (format!("{} {HOOK_VERB}", shell_word(lk)), Map::new());
        for hook in hooks {
            let groups = json!([{ "hooks": [hook.handler(&command)] }]);
            self.set(&format!("hooks.{}", hook.event), groups);
            let trusted = json!({ "trusted_hash": hook.hash(&command), "enabled": true });
            state.insert(hook.key(), trusted);
        }
        self.set("hooks.state", state);
        self.set("features.hooks", true);
    }

    fn add_servers(&mut self, request: &LaunchRequest<'_>) {
        // A server gets only the variables that are named for it.
        let variables: Vec<_> = request.env.0.keys().filter_map(|name| name.to_str()).collect();
        for (name, program, args) in [
            ("loopkeep", &request.programs.lk, &[TOOLS_VERB][..]),
            ("memprove", &request.programs.memprove, &["mcp", "serve"]),
        ] {
            let server = json!({
                "command": program.to_string_lossy(),
                "args": args,
                "env_vars": variables,
                "enabled": true,
                "required": true,
                "default_tools_approval_mode": "approve",
                "startup_timeout_sec": 60,
                "tool_timeout_sec": HOLD_TIMEOUT_SECONDS,
                // Or the model is not shown the tools, and a script goes on without the answer.
                "omit_tools_from": ["deferred", "code_mode"],
            });
            self.set(&format!("mcp_servers.{name}"), server);
        }
    }

    /// Gives commands the run's `PATH`, which a login shell would replace, and the run's own
    /// variables, which the person's settings may leave out.
    fn keep_environment(&mut self, env: &Environment) {
        self.set("allow_login_shell", false);
        let names = env.0.keys().filter_map(|name| name.to_str());
        for name in names.filter(|name| name.starts_with("BATON_") || *name == "GIT_TRACE2_EVENT") {
            if let Some(value) = env.get(name) {
                self.set(&format!("shell_environment_policy.set.{name}"), value);
            }
        }
    }
}

pub fn environment(mut env: Environment) -> Environment {
    INHERITED.iter().for_each(|name| env.remove(name));
    env
}

/// A value as inline TOML, which has no null.
fn toml(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(toml)).join(",")),
        Value::Object(fields) => {
            let field = |(key, value): (&String, _)| {
                format!("{}={}", toml(&key.as_str().into()), toml(value))
            };
            format!("{{{}}}", Vec::from_iter(fields.iter().map(field)).join(","))
        }
        plain => plain.to_string().replace('\x7f', "\\u007f"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text_in_a_flag() {
        let value = json!({ "a.b": ["it's \"x\"\n\u{7f}", 1, true] });
        assert_eq!(toml(&value), r#"{"a.b"=["it's \"x\"\n\u007f",1,true]}"#);
    }
}
