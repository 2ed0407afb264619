//! Checks of all that a run needs, each with its fix.

use std::path::Path;

use baton_config::{Config, Gate, GateContext, Home};
use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::launch::Environment;
use baton_core::project::Project;
use baton_core::text;
use baton_engine::default_engine;
use baton_keeper::Programs;
use baton_keeper::sandbox::Sandbox;
use baton_ledger::{Append, Ledger, RunError, RunLog};
use baton_tasks::Store;
use baton_tasks::install::doctor::{self, Check, Report, Status};
use baton_tasks::install::{Program, Site};
use baton_workspace::Workspace;

use crate::placement;

type Finding = Result<String, (Status, Failure)>;

fn fails(failure: impl Into<Failure>) -> (Status, Failure) {
    (Status::Fail, failure.into())
}

/// Also rebuilds the listings of runs and of the inbox from their streams.
pub fn diagnose(home: &Home, env: &Environment, cwd: &Path) -> Report {
    let here = Workspace::containing(cwd).map_err(Failure::from);
    let project = here.as_ref().ok().map(Workspace::project);
    let config = project.map(|project| Config::load(home, project).map_err(Failure::from));
    let settings = config.clone().and_then(Result::ok);
    // A config that can't be read is named once, and not again for the team.
    let configured = here.as_ref().ok().filter(|_| settings.is_some());
    let settings = settings.unwrap_or_default();
    let findings = [
        Some(("project", here.clone().and_then(|here| describe(&here)).map_err(fails))),
        Some((default_engine().id(), engine(home, env))),
        Some(("memprove", memprove())),
        config
            .map(|config| ("config", config.map_err(fails).and_then(|c| warn_about(&c.warnings)))),
        project.map(|project| ("policy", policy(home, project, env))),
        Some(("floor", floor(env, &settings))),
        Some(("panes", panes(env, &settings))),
        Some(("ledger", ledger(home).map_err(fails))),
    ];
    let mut checks: Vec<Check> = findings.into_iter().flatten().map(check).collect();
    let team = configured.and_then(|here| team(home, env, here).transpose());
    checks.extend(team.map(|team| team.unwrap_or_else(|why| check(("team", Err(fails(why)))))));
    Report { ok: checks.iter().all(|check| check.status != Status::Fail), checks }
}

fn check((name, finding): (&'static str, Finding)) -> Check {
    let (status, mut found) =
        finding.map_or_else(|fault| fault, |ok| (Status::Ok, Failure::new(ok)));
    Check { name, status, fix: found.hint.take(), detail: found.to_string() }
}

fn describe(here: &Workspace) -> Result<String, Failure> {
    let project = here.project();
    if !project.is_git() {
        return Ok(format!("{}, a plain folder: runs work in place", project.root.display()));
    }
    crate::origin::head(here)?;
    Ok(format!("{}, a git repository", project.root.display()))
}

fn engine(home: &Home, env: &Environment) -> Finding {
    let found = default_engine().find(env, &home.user).map_err(fails)?;
    Ok(format!("{} at {}", found.version(), found.program().display()))
}

fn memprove() -> Finding {
    let program = Programs::locate().map_err(fails)?.memprove;
    if !program.is_file() {
        let failure = Failure::new(format!("{} is missing", program.display()));
        return Err(fails(failure.hint("install `lk` and `memprove` into one folder")));
    }
    Ok(program.display().to_string())
}

fn warn_about(warnings: &[String]) -> Finding {
    match warnings {
        [] => Ok("valid".into()),
        _ => Err((Status::Warn, Failure::new(warnings.join("; ")))),
    }
}

fn policy(home: &Home, project: &Project, env: &Environment) -> Finding {
    let job = GateContext { workdir: project.root.clone(), workflow: None, tags: Vec::new(), env };
    warn_about(Gate::load(home, project, job).map_err(fails)?.warnings())
}

fn floor(env: &Environment, config: &Config) -> Finding {
    let Err(unavailable) = Sandbox::probe(env) else { return Ok("kernel".into()) };
    let status = if config.require_kernel { Status::Fail } else { Status::Warn };
    Err((status, Failure::new(format!("gate, since {unavailable}")).hint(unavailable.fix())))
}

fn panes(env: &Environment, config: &Config) -> Finding {
    Ok(match placement::multiplexer(&config.mux, env).map_err(fails)? {
        Some(multiplexer) => format!("{multiplexer}, in {}:{}", config.mux.space, config.mux.tab),
        None => "no multiplexer, so a conversation opens in this terminal".into(),
    })
}

/// What `memprove doctor` finds of the team's server, where there is one.
fn team(home: &Home, env: &Environment, here: &Workspace) -> Result<Option<Check>, Failure> {
    if !Store::locate(home, here, env)?.is_shared() {
        return Ok(None);
    }
    let site = Site {
        project: here.project().clone(),
        top: here.top().to_owned(),
        home: home.clone(),
        program: Program::new(Programs::locate()?.memprove)?,
        env: env.clone(),
    };
    Ok(Some(doctor::team(&site)))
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
