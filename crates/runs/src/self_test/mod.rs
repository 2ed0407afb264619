//! The self-test: a short story of real runs on the person's own engine, with a scripted model, in
//! a scratch home and project.
//!
//! It is played by an `lk` of its own, so that it still clears up after a Ctrl-C.

mod first_run;
mod model;
mod scratch;
mod story;

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use baton_config::Home;
use baton_core::failure::{Context, Failure};
use baton_core::launch::Environment;
use baton_core::run::Mode;
use baton_engine::check::{Check, Finding, good};
use baton_engine::{Engine, Installation};
use baton_keeper::Programs;
use serde::{Deserialize, Serialize};

use self::model::ScriptedModel;
use self::scratch::Scratch;

/// The hidden verb of `lk` that calls [`play`], and prints its [`Verdict`] as JSON.
pub const VERB: &str = "__self-test";

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    /// Nothing was shown either way, for this reason.
    NotPlayed(String),
    /// What broke.
    Failed(String),
}

/// Plays the story in this process, which must be `lk`.
pub fn play(engine: &dyn Engine, mode: Mode, home: &Home, env: &Environment) -> Verdict {
    match set_up(engine, home, env) {
        Err(failure) => Verdict::NotPlayed(failure.to_string()),
        Ok((model, scratch)) => match story::play(engine.id(), &scratch, &model, mode) {
            Ok(()) => Verdict::Passed,
            Err(failure) => Verdict::Failed(failure.to_string()),
        },
    }
}

fn set_up(
    engine: &dyn Engine,
    home: &Home,
    env: &Environment,
) -> Result<(ScriptedModel, Scratch), Failure> {
    let (persons, adapter) = (engine.find(env, &home.user)?, engine.self_test());
    adapter.obstacle().map(Failure::new).map_or(Ok(()), Err)?;
    let model = ScriptedModel::start(adapter, story::script)?;
    let scratch = Scratch::create(adapter, env, &model.url)?;
    // As with the shim of a version manager.
    let found = engine.find(&scratch.env, &scratch.home.user);
    if !found.is_ok_and(|found| found.version() == persons.version()) {
        let program = persons.program().display();
        return Err(Failure::new(format!("{program} only works with your own home folder")));
    }
    Ok((model, scratch))
}

fn play_in_child(engine: &dyn Engine, mode: Mode, env: &Environment) -> Verdict {
    let play = || -> Result<Verdict, Failure> {
        let mut command = Command::new(Programs::locate()?.lk);
        command
            .args([VERB, engine.id().as_str()])
            .args((mode == Mode::Attended).then_some("--attended"));
        command.env_clear().envs(&env.0).current_dir("/").process_group(0);
        let output = command.stdin(Stdio::null()).output().context("could not start `lk`")?;
        serde_json::from_slice(&output.stdout)
            .context(format_args!("it ended with {}, and gave no result", output.status))
    };
    play().unwrap_or_else(|failure| Verdict::NotPlayed(failure.to_string()))
}

/// Plays the story headless and in a terminal, for `lk doctor --live`. It records nothing.
pub(crate) fn checks(
    engine: &dyn Engine,
    found: &dyn Installation,
    env: &Environment,
) -> Vec<Check> {
    let check = |(name, mode)| {
        let outcome = match play_in_child(engine, mode, env) {
            Verdict::Passed => good(story::SUMMARY),
            Verdict::NotPlayed(why) => Ok(Finding::Warning(not_played(engine, found, &why))),
            Verdict::Failed(what) => Err(failed(engine, found, &what)),
        };
        Check::new(name, outcome)
    };
    [("headless", Mode::Headless), ("attended", Mode::Attended)].map(check).into()
}

fn not_played(engine: &dyn Engine, found: &dyn Installation, why: &str) -> Failure {
    let (name, version) = (engine.display_name(), found.version());
    Failure::new(format!("the self-test of {name} {version} can't be played here: {why}"))
}

fn failed(engine: &dyn Engine, found: &dyn Installation, what: &str) -> Failure {
    let (name, version, adapter) = (engine.display_name(), found.version(), engine.self_test());
    let hint = if adapter.is_tested(version) {
        "Baton is tested with this version, so look for the cause in the rest of `lk doctor`".into()
    } else {
        let install = adapter.how_to_get_tested_version();
        format!("update Baton, or install a version that it is tested with: {install}")
    };
    Failure::new(format!("{name} {version} failed Baton's self-test: {what}")).hint(hint)
}
