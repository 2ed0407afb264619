//! Whether Codex has a login. Only its files are read, since any command of Codex's writes to them.

use super::files::Files;
use crate::check::{Outcome, good, warn};

/// Only ever warns: an administrator's settings may name a provider that needs no login.
pub fn check(files: &Files) -> Outcome {
    let config = files.config();
    let setting = |key, default| config.get(key)?.as_str().filter(|value| *value != default);
    let saved = files.folder.join("auth.json");
    if let Ok(bytes) = std::fs::read(&saved) {
        match serde_json::from_slice::<serde_json::Value>(&bytes) {
            Ok(_) => good(format!("saved in {}", saved.display())),
            Err(why) => warn(format!("{} is damaged: {why}", saved.display()), "run `codex login`"),
        }
    } else if let Some(provider) = setting("model_provider", "openai") {
        good(format!("left to your model provider {provider}"))
    } else if setting("cli_auth_credentials_store", "file").is_some() {
        good("not kept in a file, so not checked; `codex login status` shows it")
    } else {
        warn("Codex is not logged in", "run `codex login`")
    }
}
