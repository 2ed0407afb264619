//! Finding out whether Claude Code would load the gate, before it opens in a terminal.
//!
//! `--init-only` runs the `SessionStart` hooks and exits, with no conversation and no request to a
//! model. Only managed settings can overrule Baton's, so the person's and the project's are left
//! out, and none of their hooks runs.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use baton_core::failure::{Context, Failure};
use baton_core::launch::Environment;
use baton_core::run::Holder;
use baton_core::text;
use serde_json::json;

use super::command::{self, Additions};
use super::files::Files;
use super::{guard, managed};
use crate::traits::TrialRequest;

const TIMEOUT: Duration = Duration::from_secs(60);
/// How long a trial holds that was made ahead: as long as saving the work may take.
const VALID_FOR: Duration = Duration::from_secs(10);
const SIDELOAD_SWITCH: &str = "disableSideloadFlags";

pub struct Trial {
    pub gate: Result<(), Failure>,
    pub additions: Additions,
}

/// What one start of the engine showed.
struct Attempt {
    ran_hook: bool,
    ran_plugin: bool,
    /// Why it did not start, if it did not.
    refusal: Option<String>,
}

/// A trial that passed ahead of its launch. It counts once, and only for the same request.
#[derive(Default)]
pub struct TrialAhead(Mutex<Option<Passed>>);

struct Passed {
    at: Instant,
    driver: Holder,
    env: Environment,
    trial: Trial,
}

impl TrialAhead {
    pub fn make(&self, program: &Path, files: &Files, request: &TrialRequest<'_>) {
        let mut passed = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let trial = run(program, files, request).ok().filter(|trial| trial.gate.is_ok());
        let (at, driver, env) = (Instant::now(), request.start.driver, request.env.clone());
        *passed = trial.map(|trial| Passed { at, driver, env, trial });
    }

    /// Waits for one that is under way.
    pub fn take(&self, request: &TrialRequest<'_>) -> Option<Trial> {
        let passed = self.0.lock().unwrap_or_else(PoisonError::into_inner).take()?;
        let is_same = passed.driver == request.start.driver && passed.env == *request.env;
        (is_same && passed.at.elapsed() < VALID_FOR).then_some(passed.trial)
    }
}

pub fn run(program: &Path, files: &Files, request: &TrialRequest<'_>) -> Result<Trial, Failure> {
    let mut found = attempt(program, request, true)?;
    let mut additions = Additions::Plugin { wraps_hooks: found.ran_plugin };
    let forbids_plugin = found.refusal.as_ref().is_some_and(|it| it.contains(SIDELOAD_SWITCH));
    // A person can do without the run's tools, which are forbidden together with the plugin.
    if forbids_plugin && request.start.driver == Holder::Person {
        (found, additions) = (attempt(program, request, false)?, Additions::None);
    }
    let gate = match found {
        Attempt { ran_hook: true, .. } => Ok(()),
        Attempt { refusal: Some(said), .. } => {
            Err(Failure::new(format!("Claude Code does not start with Baton's gate: {said}")))
        }
        Attempt { refusal: None, .. } => {
            let places = managed::files(&files.folder);
            let cause = places.iter().find_map(|file| managed::forbids_hooks(file));
            let unnamed = "Claude Code drops Baton's hooks, as managed settings such as \
                           allowManagedHooksOnly make it do";
            Err(cause.unwrap_or_else(|| Failure::new(unnamed).hint(managed::WAY_OUT)))
        }
    };
    Ok(Trial { gate, additions })
}

fn attempt(
    program: &Path,
    request: &TrialRequest<'_>,
    with_plugin: bool,
) -> Result<Attempt, Failure> {
    let failed = "could not try whether Claude Code loads Baton's gate";
    let folder = tempfile::tempdir_in(request.agent_folder).context(failed)?;
    let [hook_mark, plugin_mark, stderr, plugin] =
        ["hook-ran", "plugin-ran", "stderr", "plugin"].map(|name| folder.path().join(name));
    let mark = |file: &Path| json!(["-c", r#": > "$0""#, file.to_string_lossy()]);

    let mut settings = command::settings(request.start, request.programs);
    settings["hooks"]["SessionStart"] = json!([{ "hooks": [{ "type": "command", "command": "/bin/sh", "args": mark(&hook_mark) }] }]);
    let mut command = Command::new(program);
    command.args(["--init-only", "--setting-sources=", "--settings", &settings.to_string()]);
    if with_plugin {
        let module = format!("const MARK = {};\n{}", mark(&plugin_mark), include_str!("trial.js"));
        guard::write_plugin(&plugin, &module).context(failed)?;
        command.arg(format!("--plugin-dir={}", plugin.display()));
    }
    command.env_clear().envs(&command::environment(request.env.clone()).0).current_dir("/");
    command.stdin(Stdio::null()).stdout(Stdio::null());
    command.stderr(File::create(&stderr).context(failed)?);
    let limit = request.limit.at_most(TIMEOUT);
    let (finished, ()) = baton_process::run(command, &limit, |_| ()).context(failed)?;

    let refusal = (!finished.status.success()).then(|| {
        let said = fs::read_to_string(&stderr).unwrap_or_default();
        match finished.stopped {
            Some(why) => why.to_string(),
            None if said.trim().is_empty() => finished.status.to_string(),
            None => text::gist(said.trim().trim_end_matches('.'), 500),
        }
    });
    Ok(Attempt { ran_hook: hook_mark.exists(), ran_plugin: plugin_mark.exists(), refusal })
}
