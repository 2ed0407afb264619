//! Whether Claude Code has a login, found out with no request to a model.

use std::fs;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use baton_core::failure::{Context, Failure};
use baton_core::launch::Environment;
use baton_process::Limit;
use serde::Deserialize;

use super::files::{CONFIG_VARIABLE, Files, read_json};
use crate::check::{Outcome, fail, good, warn};

const TIMEOUT: Duration = Duration::from_secs(30);
const UNKNOWN: &str = "could not find out whether Claude Code is logged in";

/// What `claude auth status` prints.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    logged_in: bool,
    #[serde(default)]
    auth_method: String,
}

pub fn check(program: &Path, files: &Files, env: &Environment) -> Outcome {
    let credentials = files.folder.join(".credentials.json");
    if read_json(&credentials).is_some_and(|it| it["claudeAiOauth"]["accessToken"].is_string()) {
        return good(format!("saved in {}", credentials.display()));
    }
    // The command writes to the engine's state, so it gets a copy. Credentials are never copied.
    let copy = tempfile::tempdir().context(UNKNOWN)?;
    let mut env = env.clone();
    // On macOS the login is in the Keychain, under a name that depends on the engine's folder.
    if !credentials.exists() && !baton_platform::IS_MACOS {
        let _ = fs::copy(&files.state, copy.path().join(".claude.json"));
        let _ = fs::copy(files.folder.join("settings.json"), copy.path().join("settings.json"));
        env.set(CONFIG_VARIABLE, copy.path());
    }
    match status(program, &env) {
        Ok(Status { logged_in: true, auth_method }) => {
            good(format!("by {}", auth_method.replace("api", "API").replace('_', " ")))
        }
        Ok(_) => fail(
            "Claude Code is not logged in",
            "run `claude auth login`, or set ANTHROPIC_API_KEY",
        ),
        Err(failure) => warn(failure.to_string(), "run `claude auth status`"),
    }
}

fn status(program: &Path, env: &Environment) -> Result<Status, Failure> {
    let mut command = Command::new(program);
    command.args(["auth", "status"]).env_clear().envs(&env.0);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let read = |child: &mut std::process::Child| {
        let mut printed = Vec::new();
        let _ = child.stdout.take().map(|mut stdout| stdout.read_to_end(&mut printed));
        printed
    };
    let (_, printed) =
        baton_process::run(command, &Limit::timeout(TIMEOUT), read).context(UNKNOWN)?;
    serde_json::from_slice(&printed).map_err(|_| Failure::new(UNKNOWN))
}
