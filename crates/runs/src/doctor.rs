//! Checks of all that a run needs, each with its fix.

use std::path::Path;
use std::sync::Arc;

use baton_config::{Config, Gate, GateContext, Home};
use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::launch::Environment;
use baton_core::project::Project;
use baton_core::text;
use baton_engine::Installation;
use baton_engine::check::{Check, Finding, Outcome, Report, good};
use baton_keeper::Programs;
use baton_keeper::sandbox::Sandbox;
use baton_ledger::{Append, Ledger, RunError, RunLog};
use baton_platform::{Platform, process};
use baton_tasks::Store;
use baton_workspace::{GitVersion, Workspace, installed_git};

use crate::{loopkeep, placement, self_test};

/// Also rebuilds the listings of runs and of the inbox from their streams. With `live`, it ends with
/// the self-test.
pub fn diagnose(home: &Home, env: &Environment, cwd: &Path, live: bool) -> Report {
    let here = Workspace::containing(cwd).map_err(Failure::from);
    let project = here.as_ref().ok().map(Workspace::project);
    let config = project.map(|project| Config::load(home, project).map_err(Failure::from));
    let settings = config.clone().and_then(Result::ok);
    // A config that can't be read is named once, and not again for the team.
    let configured = here.as_ref().ok().filter(|_| settings.is_some());
    let settings = settings.unwrap_or_default();
    let gate = project.map(|project| load_gate(home, project, env));
    let outcomes = [
        Some(("project", here.clone().and_then(|here| describe(&here)).and_then(good))),
        Some(("git", git(project))),
        here.as_ref().ok().and_then(|here| Some(("git-crypt", crate::git_crypt::check(here)?))),
        Some(("memprove", memprove())),
        config.map(|config| ("config", config.and_then(|config| warn_about(&config.warnings)))),
        gate.as_ref().map(|gate| {
            ("policy", gate.as_ref().map_err(Clone::clone).and_then(|it| warn_about(it.warnings())))
        }),
        project.zip(gate.as_ref()).and_then(|(project, gate)| {
            Some(("loopkeep", loopkeep::check(project, gate.as_ref().ok()?)?))
        }),
        Platform::is_portable().then(|| ("platform", portable())),
        Some(("floor", floor(env, &settings))),
        Some(("panes", panes(env, &settings))),
        Some(("ledger", ledger(home).and_then(good))),
        configured.and_then(|here| Some(("team", team(home, env, here)?))),
    ];
    let mut checks: Vec<_> =
        outcomes.into_iter().flatten().map(|(name, it)| Check::new(name, it)).collect();
    let mut engines = Vec::new();
    for engine in baton_engine::installed(env) {
        let found = engine.find(env, &home.user);
        engines.extend(engine_checks(engine.id().as_str(), &found, env));
        if live && let Ok(found) = &found {
            checks.extend(self_test::checks(engine, &**found, env));
        }
    }
    checks.splice(1..1, engines);
    Report::new(checks)
}

fn describe(here: &Workspace) -> Result<String, Failure> {
    let project = here.project();
    if !project.is_git() {
        return Ok(format!("{}, a plain folder: runs work in place", project.root.display()));
    }
    crate::origin::head(here)?;
    Ok(format!("{}, a git repository", project.root.display()))
}

fn engine_checks(
    name: &'static str,
    found: &Result<Arc<dyn Installation>, Failure>,
    env: &Environment,
) -> Vec<Check> {
    let place = found
        .clone()
        .and_then(|it| good(format!("{} at {}", it.version(), it.program().display())));
    let more = found.iter().flat_map(|found| found.checks(env));
    [Check::new(name, place)].into_iter().chain(more).collect()
}

fn git(project: Option<&Project>) -> Outcome {
    let failure = match installed_git() {
        Ok(version) if version >= GitVersion::OLDEST => return good(version.to_string()),
        Ok(version) => {
            let oldest = GitVersion::OLDEST;
            Failure::new(format!("git {version} is too old: Baton needs {oldest} or later"))
                .hint("install a newer git, and put it first on PATH")
        }
        Err(error) => error.into(),
    };
    // A run in a plain folder does without git.
    if project.is_none_or(Project::is_git) { Err(failure) } else { Ok(Finding::Warning(failure)) }
}

fn memprove() -> Outcome {
    let program = Programs::locate()?.memprove;
    if !program.is_file() {
        let failure = Failure::new(format!("{} is missing", program.display()));
        return Err(failure.hint("install `lk` and `memprove` into one folder"));
    }
    good(program.display().to_string())
}

fn warn_about(warnings: &[String]) -> Outcome {
    match warnings {
        [] => good("valid"),
        _ => Ok(Finding::Warning(Failure::new(warnings.join("; ")))),
    }
}

fn load_gate(home: &Home, project: &Project, env: &Environment) -> Result<Gate, Failure> {
    let job = GateContext { workdir: project.root.clone(), workflow: None, tags: Vec::new(), env };
    Ok(Gate::load(home, project, job)?)
}

fn portable() -> Outcome {
    process::check_tools().map_err(|error| {
        Failure::caused("can't look at other processes", &error).hint("install `ps` and `lsof`")
    })?;
    good("portable")
}

fn floor(env: &Environment, config: &Config) -> Outcome {
    let Err(unavailable) = Sandbox::probe(env) else { return good("kernel") };
    let failure = Failure::new(format!("gate, since {unavailable}")).hint(unavailable.fix());
    if config.require_kernel { Err(failure) } else { Ok(Finding::Warning(failure)) }
}

fn panes(env: &Environment, config: &Config) -> Outcome {
    good(match placement::multiplexer(&config.mux, env)? {
        Some(multiplexer) => format!("{multiplexer}, in {}:{}", config.mux.space, config.mux.tab),
        None => "no multiplexer, so a conversation opens in this terminal".into(),
    })
}

/// What `memprove doctor` finds of the team's server, where there is one.
fn team(home: &Home, env: &Environment, here: &Workspace) -> Option<Outcome> {
    let is_local = Store::locate(home, here, env).is_ok_and(|store| !store.is_shared());
    (!is_local).then(|| baton_tasks::doctor::ledger(home, here, env))
}

fn ledger(home: &Home) -> Result<String, Failure> {
    home.create_state()?;
    let mut ledger = Ledger::open(&home.ledger())?;
    let (mut whole, mut faults) = (0, Vec::new());
    for number in 1..=ledger.last_run()?.map_or(0, |last| last.0) {
        match RunLog::read(&ledger, RunId(number)) {
            Ok(run) => {
                // A conflict means that its keeper has just listed it anew.
                let append =
                    Append { stream: run.stream, expected: run.position, key: None, drafts: &[] };
                ledger.append_run(append, &run)?;
                whole += 1;
            }
            // The number of a run that could not start.
            Err(RunError::Unknown(_)) => {}
            Err(error) => faults.push(Failure::from(error)),
        }
    }
    let others = faults.len().saturating_sub(1);
    match faults.into_iter().next() {
        None => Ok(format!("{}: {} verified", home.ledger().display(), text::count(whole, "run"))),
        Some(mut first) => {
            first.causes.extend(
                (others > 0)
                    .then(|| format!("the same goes for {}", text::count(others, "other run"))),
            );
            Err(first)
        }
    }
}
