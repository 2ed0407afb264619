//! The one way from a request to its answer: through a run's keeper, or else to the ledger.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use baton_config::Home;
use baton_core::failure::{Context, Failure};
use baton_keeper::agent::{self, Line};
use baton_ledger::{Ledger, TaskFilter, TaskStore};
use baton_tasks::{Operation, Request, Response};
use baton_workspace::{Direct, Workspace};

use crate::caller::variable;

/// Sends a request made in the current folder.
pub fn send(mut request: Request) -> Result<Response, Failure> {
    if let Some(keeper) = Line::find() {
        return keeper.ask(&agent::Request::Tasks(Box::new(request)));
    }
    if variable("MEMPROVE_LEDGER_URL").is_some() {
        return Err(Failure::new(
            "MEMPROVE_LEDGER_URL is set, and this build has only the local ledger",
        )
        .hint("unset it; `memprove ledger export` and `import` move Tasks between machines"));
    }
    let home = Home::locate()?;
    let starts_task = match &request.operation {
        Operation::Begin(begin) => begin.new_task.is_some(),
        operation => matches!(operation, Operation::Import { .. }),
    };
    let mut ledger = open(&home, starts_task)?;
    let mut workspace = discover(&cwd()?)?;
    if !starts_task {
        workspace = enclosing(&mut ledger, workspace)?;
    }
    if request.caller.client.key.is_empty() {
        request.caller.client.key = format!("worktree:{}", workspace.top().display());
    }
    baton_tasks::serve(
        &mut ledger,
        &workspace.with_manifests(home.state.join("manifests")),
        None,
        request,
    )
}

pub fn cwd() -> Result<PathBuf, Failure> {
    std::env::current_dir().context("could not find the current folder")
}

pub fn discover(folder: &Path) -> Result<Workspace, Failure> {
    Ok(Workspace::discover(folder, Arc::new(Direct))?)
}

/// Only the first Task creates the ledger, so that reading leaves nothing behind.
fn open(home: &Home, create: bool) -> Result<Ledger, Failure> {
    if create {
        home.create_state()?;
    }
    let path = home.ledger();
    let absent = !create && matches!(path.try_exists(), Ok(false));
    Ok(Ledger::open(if absent { Path::new(":memory:") } else { &path })?)
}

/// Nothing marks the top of a plain folder but its Tasks, so a subfolder looks upwards for them.
fn enclosing(ledger: &mut Ledger, workspace: Workspace) -> Result<Workspace, Failure> {
    let key = &workspace.project().key;
    if workspace.project().is_git() || !ledger.tasks(key, TaskFilter::All)?.is_empty() {
        return Ok(workspace);
    }
    for above in workspace.top().ancestors().skip(1).filter_map(|folder| discover(folder).ok()) {
        if !ledger.tasks(&above.project().key, TaskFilter::Active)?.is_empty() {
            return Ok(above);
        }
    }
    Ok(workspace)
}
