//! Checks of what is on this machine: the project, the programs and the ledger.

use std::sync::Arc;

use baton_core::failure::{Context, Failure};
use baton_core::text::{count, one_line, shell_word};
use baton_ledger::{Ledger, TaskFilter, TaskStore};
use baton_workspace::{Direct, Workspace};
use rustix::fs::{Access, access};

use super::{Outcome, doubt, good};
use crate::Store;
use crate::install::Site;

pub fn project(site: &Site) -> Outcome {
    let kind = if site.project.is_git() { "a git repository" } else { "a plain folder" };
    good(format!("{}, {kind}", site.project.root.display()))
}

pub fn path(site: &Site) -> Outcome {
    let this = site.program.path();
    let folder = this.parent().unwrap_or(this).to_string_lossy();
    let fix = format!(
        "run `export PATH={}:\"$PATH\"`, and put that in your shell's profile",
        shell_word(&folder)
    );
    match site.find("memprove") {
        Some(found) if found == this => good(format!("memprove is on PATH: {}", this.display())),
        Some(other) => doubt(format!("PATH has another memprove first: {}", other.display()), fix),
        None => doubt(
            format!("memprove is not on PATH, so an agent must run it as {}", this.display()),
            fix,
        ),
    }
}

pub fn claude(site: &Site) -> Outcome {
    match site.find("claude") {
        Some(client) => good(format!("Claude Code is on PATH: {}", client.display())),
        None => {
            doubt("`claude` is not on PATH", "run `npm install --global @anthropic-ai/claude-code`")
        }
    }
}

pub fn ledger(site: &Site) -> Outcome {
    let workspace = Workspace::at(site.project.clone(), site.top.clone(), Arc::new(Direct));
    let store = Store::locate(&site.home, &workspace, &site.env)?;
    let (Some(url), Some(mut shared)) = (store.url(), store.connect()?) else { return local(site) };
    let tasks = count(shared.tasks(&site.project.key, TaskFilter::All)?.len(), "Task");
    let project = one_line(&shared.resolved.project.0);
    let found = format!("the team's, at {url}, has {tasks} of the project {project}");
    if shared.resolved.is_alone {
        let fix = "give it a name with `ledger.project` in .loopkeep/config.yaml";
        return doubt(format!("{found}, which no other machine can find"), fix);
    }
    if url.is_exposed() {
        let fix = "add sslmode=verify-full to its URL";
        return doubt(format!("{found}, but nothing verifies the server"), fix);
    }
    good(found)
}

fn local(site: &Site) -> Outcome {
    let path = site.home.ledger();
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
