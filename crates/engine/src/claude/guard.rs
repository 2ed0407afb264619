//! The guard: a plugin that keeps other hooks from changing or approving a call behind the gate.

use std::path::{Path, PathBuf};
use std::{fs, io};

use baton_core::call::{Level, RuleId, Ruling};
use baton_core::run::machine::AskId;
use serde_json::{Value, json};

use crate::traits::HOOK_VERB;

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

#[derive(Default)]
pub(super) struct Guard {
    loaded: bool,
    /// If the engine started without the plugin: the folders of the settings that it reads.
    settings_folders: Vec<PathBuf>,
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
    pub fn mark_loaded(&mut self) {
        *self = Self { loaded: true, ..Self::default() };
    }

    /// Notes the settings to check if the plugin is missing.
    /// It reports before the engine's `SessionStart` hooks run, or not at all.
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
        self.settings_folders = projects.chain(personal).collect();
    }

    /// Denies every call while the plugin is missing and another hook could get around the gate.
    pub fn unguarded_hook(&self, headless: bool) -> Option<Ruling> {
        let events = &["PermissionRequest", "PreToolUse"][..if headless { 1 } else { 2 }];
        let in_folder =
            |folder: &PathBuf| ["settings.json", "settings.local.json"].map(|n| folder.join(n));
        let reason = self.settings_folders.iter().flat_map(in_folder).find_map(|file| {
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
