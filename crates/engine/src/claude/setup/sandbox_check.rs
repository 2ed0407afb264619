//! Whether a command in Claude Code's Bash sandbox can write the ledger.

use std::path::{Path, PathBuf};

use super::layers::Layers;
use super::paths;
use crate::check::{Outcome, fail, good};
use crate::setup::SetupTarget;

pub fn check(target: &SetupTarget, layers: &Layers) -> Outcome {
    let Some(enabler) = layers.turns_on(&["sandbox", "enabled"]) else {
        return good("Claude Code's sandbox is off");
    };
    // A bare name would exclude only a `memprove` with no arguments.
    let excludes = |pattern: &str| matches!(pattern, "memprove *" | "memprove:*");
    if layers.lists(&["sandbox", "excludedCommands"], excludes).is_some() {
        return good("memprove runs outside Claude Code's sandbox");
    }
    let state = &target.state;
    let listed = |list| {
        layers.lists(&["sandbox", "filesystem", list], |entry| {
            state.starts_with(folder(target, entry))
        })
    };
    if let Some(file) = listed("denyWrite") {
        let fix = format!(
            "take the entry that covers {} out of sandbox.filesystem.denyWrite",
            state.display()
        );
        return fail(format!("{file} keeps Claude Code's sandbox from writing the ledger"), fix);
    }
    if listed("allowWrite").is_some() || state.starts_with(&target.top) {
        return good("Claude Code's sandbox can write the ledger");
    }
    fail(
        format!(
            "{enabler} turns on Claude Code's sandbox, where `memprove run` cannot write the ledger"
        ),
        format!(
            "add \"{}\" to sandbox.filesystem.allowWrite in {}",
            state.display(),
            target.show(&paths::local_settings(target))
        ),
    )
}

fn folder(target: &SetupTarget, entry: &str) -> PathBuf {
    let entry = Path::new(entry.trim_end_matches("/**"));
    entry
        .strip_prefix("~")
        .map_or_else(|_| target.top.join(entry), |rest| target.user_home.join(rest))
}
