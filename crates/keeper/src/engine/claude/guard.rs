//! The guard: a plugin that keeps other hooks from changing or approving a call behind the gate.

use std::path::{Path, PathBuf};
use std::{fs, io};

use baton_core::call::{Level, RuleId, Ruling};
use baton_core::run::CallId;
use baton_core::run::machine::{AskId, Response};
use serde::Deserialize;
use serde_json::{Value, json};

use super::calls;
use super::dialogue::{Ask, Dialogue, Proposed, ToolUse, behavior};
use crate::engine::{HOOK_VERB, Host, Output};

/// Writes the plugin into `folder`.
pub fn install(folder: &Path, lk: &Path, headless: bool) -> io::Result<()> {
    let (lk, verb) = (json!(lk.to_string_lossy()), json!(HOOK_VERB));
    let module = include_str!("guard.js");
    let module = format!("const LK = {lk}, VERB = {verb}, HEADLESS = {headless};\n{module}");
    for (parent, name, content) in [
        (".claude-plugin", "plugin.json", r#"{ "name": "baton-guard" }"#),
        ("hooks", "hooks.json", r#"{ "modules": ["./guard.js"] }"#),
        ("hooks", "guard.js", &module),
    ] {
        fs::create_dir_all(folder.join(parent))?;
        fs::write(folder.join(parent).join(name), content)?;
    }
    Ok(())
}

/// What the plugin sends through `lk __hook`.
#[derive(Deserialize)]
#[serde(tag = "hook_event_name")]
pub(super) enum Report {
    GuardLoaded,
    /// A call as it is after every `PreToolUse` hook.
    FinalCall(ToolUse),
    /// Some `PermissionRequest` hook said yes to this call.
    HookAllowed {
        #[serde(flatten)]
        asked: ToolUse,
        final_input: Value,
    },
}

#[derive(Default)]
pub(super) struct Guard {
    loaded: bool,
    /// If the engine started without the plugin: the folders of the settings that it reads.
    exposed_to: Vec<PathBuf>,
}

/// The engine listens to the first hook that answers a dialog. If that was another hook's yes, the
/// keeper's answer goes through the plugin instead. Either of the two may be here first.
#[derive(Default)]
pub(super) enum Relay {
    #[default]
    Idle,
    Answered(Value),
    Awaited(AskId),
}

impl Guard {
    /// The plugin reports before the engine's `SessionStart` hooks run, or not at all.
    pub fn session_started(&mut self, workdir: &Path, transcript: &Path) {
        if self.loaded {
            return;
        }
        // A linked worktree also gets the local settings of its main checkout.
        let link = fs::read_to_string(workdir.join(".git")).unwrap_or_default();
        let git_dir = link.trim_end().strip_prefix("gitdir: ").map(|path| workdir.join(path));
        let checkout = git_dir.as_deref().and_then(|git_dir| git_dir.ancestors().nth(3));
        let projects = checkout.into_iter().chain([workdir]).map(|top| top.join(".claude"));
        let personal = transcript.ancestors().nth(3).map(Path::to_owned);
        self.exposed_to = projects.chain(personal).collect();
    }

    /// Without the plugin, no call may run while there is a hook that could get around the gate.
    pub fn objection(&self, headless: bool) -> Option<Ruling> {
        let events = &["PermissionRequest", "PreToolUse"][..if headless { 1 } else { 2 }];
        let in_folder =
            |folder: &PathBuf| ["settings.json", "settings.local.json"].map(|n| folder.join(n));
        let reason = self.exposed_to.iter().flat_map(in_folder).find_map(|file| {
            let text = fs::read(&file).ok()?;
            let text = String::from_utf8_lossy(&text);
            let event = events.iter().find(|event| text.contains(&format!("\"{event}\"")))?;
            Some(format!(
                "Claude Code did not load Baton's plugin, so the {event} hook in {} could get \
                 around the gate; the person can remove the hook or allow plugins",
                file.display()
            ))
        })?;
        let rule = Some(RuleId("builtin:unguarded-hook".into()));
        Some(Ruling { level: Level::Deny, rule, reason: Some(reason), floor: false })
    }
}

impl Dialogue {
    pub(super) fn read_report(&mut self, ask: AskId, report: Report, host: &dyn Host) {
        let answer = match report {
            Report::GuardLoaded => {
                self.guard = Guard { loaded: true, ..Guard::default() };
                json!({})
            }
            Report::FinalCall(mut used) => {
                let id = used.id(ask);
                let earlier = self.proposed.iter().find(|proposed| proposed.id == id);
                let is_unchanged = earlier.is_some_and(|Proposed { call, .. }| {
                    *call == calls::translate(&used.tool_name, &used.tool_input, &call.cwd)
                });
                if !is_unchanged {
                    used.cwd = earlier.map(|earlier| earlier.call.cwd.clone());
                    self.asks.insert(ask, Ask::FinalCall);
                    return self.propose(ask, id, used, host);
                }
                json!({})
            }
            Report::HookAllowed { asked, final_input } => {
                let call = self.translate(&asked);
                let last = calls::translate(&asked.tool_name, &final_input, &call.cwd);
                let stands = last == call && host.judge(&call).level < Level::AskFirst;
                match self.behind_dialog(&call, &asked) {
                    None => json!({}),
                    Some(proposed) => match std::mem::take(&mut proposed.relay) {
                        Relay::Answered(answer) => answer,
                        _ if stands => json!({ "stands": true }),
                        _ if proposed.level >= Level::AskFirst => {
                            return proposed.relay = Relay::Awaited(ask);
                        }
                        _ => json!({}),
                    },
                }
            }
        };
        self.output.push(Output::Hook(ask, answer.to_string()));
    }

    pub(super) fn relay(&mut self, call: &CallId, response: &Response) {
        let Some(proposed) = self.proposed.iter_mut().find(|p| p.id == *call) else { return };
        let answer = match response {
            Response::Abstain => json!({}),
            response => json!({ "decision": behavior(response) }),
        };
        match std::mem::take(&mut proposed.relay) {
            Relay::Awaited(ask) => self.output.push(Output::Hook(ask, answer.to_string())),
            // The person's own hooks decide where the keeper stands aside.
            _ if matches!(response, Response::Abstain) => {}
            _ => proposed.relay = Relay::Answered(answer),
        }
    }
}
