//! Codex's own approvals and sandbox: off for a run's agent, and the person's in a take-over.

use std::fs;
use std::path::Path;

use baton_core::failure::{Context, Failure};

use crate::codex::config::Overrides;
use crate::codex::survey::Survey;
use crate::traits::StatusFolder;

const BORROWED_FILE: &str = "codex-has-borrowed-access";

/// The gate and the floor take their place.
pub const OF_AGENT: [&str; 4] = ["--ask-for-approval", "never", "--sandbox", "danger-full-access"];

/// A resumed conversation keeps what it last had, unless flags say otherwise. So this repeats the
/// person's settings as flags, and Codex's defaults where they have none.
pub fn restore(overrides: &mut Overrides, survey: &Survey, root: &Path) {
    let mut set = |key: &str, default: &str| match &survey.config[key] {
        serde_json::Value::Null => overrides.set(key, default),
        theirs => overrides.set(key, theirs.clone()),
    };
    set("approval_policy", "on-request");
    set("approvals_reviewer", "user");
    if survey.config["default_permissions"].is_string() {
        set("default_permissions", "");
    } else if survey.trusts(root) == Some(false) {
        set("sandbox_mode", "read-only");
    } else {
        set("sandbox_mode", "workspace-write");
    }
}

/// Whether the person's own settings allow as much as [`OF_AGENT`].
pub fn has_full_access(survey: &Survey) -> bool {
    let config = &survey.config;
    config["approval_policy"] == "never"
        && (config["sandbox_mode"] == "danger-full-access"
            || config["default_permissions"] == ":danger-full-access")
}

/// Leaves word for a later keeper of whether the pane has more access than the person's settings
/// give. Only a sandboxed run has a folder for that.
pub fn record_borrowed(status: StatusFolder<'_>, is_borrowed: bool) -> Result<(), Failure> {
    let StatusFolder::Private(folder) = status else { return Ok(()) };
    fs::create_dir_all(folder)
        .and_then(|()| fs::write(folder.join(BORROWED_FILE), is_borrowed.to_string()))
        .context(format_args!("could not write in {}", folder.display()))
}

pub fn was_borrowed(status: StatusFolder<'_>) -> bool {
    let StatusFolder::Private(folder) = status else { return false };
    fs::read_to_string(folder.join(BORROWED_FILE)).is_ok_and(|word| word == "true")
}
