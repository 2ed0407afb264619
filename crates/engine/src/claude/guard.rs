//! The guard: a plugin that keeps other hooks from changing or approving a call behind the gate.

use std::path::Path;
use std::{fs, io};

use baton_core::run::machine::AskId;
use serde_json::{Value, json};

use crate::traits::HOOK_VERB;

/// Writes the plugin into `folder`.
pub fn install(folder: &Path, lk: &Path, headless: bool, wraps_hooks: bool) -> io::Result<()> {
    let (lk, verb) = (json!(lk.to_string_lossy()), json!(HOOK_VERB));
    let constants =
        format!("LK = {lk}, VERB = {verb}, HEADLESS = {headless}, WRAP = {wraps_hooks}");
    write_plugin(folder, &format!("const {constants};\n{}", include_str!("guard.js")))
}

pub fn write_plugin(folder: &Path, module: &str) -> io::Result<()> {
    for (parent, name, content) in [
        (".claude-plugin", "plugin.json", r#"{ "name": "baton-guard" }"#),
        ("hooks", "hooks.json", r#"{ "modules": ["./guard.js"] }"#),
        ("hooks", "guard.js", module),
    ] {
        fs::create_dir_all(folder.join(parent))?;
        fs::write(folder.join(parent).join(name), content)?;
    }
    Ok(())
}

/// How much of its work the engine lets the plugin do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    NotLoaded,
    /// It sees each call as the `PreToolUse` hooks left it, and no hook's answer to a dialog. So
    /// it is on Team and Enterprise logins, and under any managed settings.
    Calls,
    CallsAndDialogs,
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

/// An inline line of a command or a skill, which the plugin has brought to the gate.
pub(super) enum InlineCommand {
    /// The plugin's latest question about it.
    Waiting(AskId),
    Answered(Value),
}
