//! Checks that an engine, started here, would reach memprove and the ledger.

use std::sync::Arc;

use baton_config::Home;
use baton_core::failure::{Context, Failure};
use baton_core::launch::Environment;
use baton_core::text::{count, one_line, shell_word};
use baton_engine::Engine;
use baton_engine::check::{Check, Outcome, Report, good, warn};
use baton_engine::setup::SetupTarget;
use baton_ledger::{Ledger, TaskFilter, TaskStore};
use baton_workspace::{Direct, Workspace};
use rustix::fs::{Access, access};

use crate::Store;

pub fn examine(engine: &dyn Engine, home: &Home, target: &SetupTarget) -> Report {
    let mut checks = vec![Check::new("project", project(target)), Check::new("path", path(target))];
    if target.is_in_a_run() {
        let detail =
            "this is a run, whose keeper holds the ledger and supplies the Pack and the tools";
        checks.push(Check::new("ledger", good(detail)));
    } else {
        let here = Workspace::at(target.project.clone(), target.top.clone(), Arc::new(Direct));
        checks.push(Check::new(engine.id().as_str(), engine.integration().check_program(target)));
        checks.push(Check::new("ledger", ledger(home, &here, &target.env)));
        checks.extend(engine.integration().check_settings(target));
    }
    Report::new(checks)
}

fn project(target: &SetupTarget) -> Outcome {
    let kind = if target.project.is_git() { "a git repository" } else { "a plain folder" };
    good(format!("{}, {kind}", target.project.root.display()))
}

fn path(target: &SetupTarget) -> Outcome {
    let this = target.program.path();
    let folder = this.parent().unwrap_or(this).to_string_lossy();
    let fix = format!(
        "run `export PATH={}:\"$PATH\"`, and put that in your shell's profile",
        shell_word(&folder)
    );
    match target.find("memprove") {
        Some(found) if found == this => good(format!("memprove is on PATH: {}", this.display())),
        Some(other) => warn(format!("PATH has another memprove first: {}", other.display()), fix),
        None => warn(
            format!("memprove is not on PATH, so an agent must run it as {}", this.display()),
            fix,
        ),
    }
}

/// Checks the ledger that holds the Tasks of `workspace`: the team's, or else the local one.
pub fn ledger(home: &Home, workspace: &Workspace, env: &Environment) -> Outcome {
    let store = Store::locate(home, workspace, env)?;
    let (Some(url), Some(mut shared)) = (store.url(), store.connect()?) else { return local(home) };
    let tasks = count(shared.tasks(&workspace.project().key, TaskFilter::All)?.len(), "Task");
    let project = one_line(&shared.resolved.project.0);
    let found = format!("the team's, at {url}, has {tasks} of the project {project}");
    if shared.resolved.is_local_only {
        let fix = "give it a name with `ledger.project` in .loopkeep/config.yaml";
        return warn(format!("{found}, which no other machine can find"), fix);
    }
    if url.is_unverified() {
        let fix = "add sslmode=verify-full to its URL";
        return warn(format!("{found}, but nothing verifies the server"), fix);
    }
    good(found)
}

fn local(home: &Home) -> Outcome {
    let path = home.ledger();
    let fix = |failure: Failure| {
        failure.hint("make it writable, or point XDG_STATE_HOME at a folder that is")
    };
    // SQLite also writes files beside the ledger.
    for place in
        path.ancestors().filter(|place| place.exists()).take(if path.exists() { 2 } else { 1 })
    {
        let wanted =
            if place == path { Access::WRITE_OK } else { Access::WRITE_OK | Access::EXEC_OK };
        access(place, wanted)
            .context(format_args!("cannot write {}", place.display()))
            .map_err(fix)?;
    }
    if !path.exists() {
        return good(format!("{} will be created by the first `memprove begin`", path.display()));
    }
    Ledger::open(&path).map_err(|error| {
        let failure = Failure::from(error);
        let hint = failure.hint.clone().unwrap_or_else(|| {
            format!("restore {} from a backup, or move it away", path.display())
        });
        failure.hint(hint)
    })?;
    good(format!("{} opens and is writable", path.display()))
}
