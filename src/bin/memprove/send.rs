//! The one way from a request to its answer: through a run's keeper, or else to the ledger.

use baton::here::{cwd, environment};
use baton_config::Home;
use baton_core::evidence::Secrets;
use baton_core::failure::Failure;
use baton_core::launch::Environment;
use baton_keeper::agent::{self, AgentClient};
use baton_keeper::task_host;
use baton_ledger::{TaskFilter, TaskStore};
use baton_tasks::{Operation, Request, Response, Store};
use baton_workspace::Workspace;

/// Sends a request made in the current folder.
pub fn send(mut request: Request) -> Result<Response, Failure> {
    if let Some(keeper) = AgentClient::find() {
        return keeper.ask(&agent::Request::Tasks(Box::new(request)));
    }
    let home = Home::locate()?;
    let env = environment();
    let (begins, starts_task) = match &request.operation {
        Operation::Begin(begin) => (true, begin.new_task.is_some()),
        operation => (false, matches!(operation, Operation::Import { .. })),
    };
    let mut workspace = Workspace::containing(&cwd()?)?;
    let store = Store::locate(&home, &workspace, &env)?;
    // Only the first Task creates the ledger, so that reading leaves nothing behind.
    let mut tasks = if starts_task { store.open()? } else { store.open_existing()? };
    if !starts_task && let Some(above) = enclosing(&home, &env, &mut *tasks, &workspace)? {
        (workspace, tasks) = (above.workspace, above.tasks);
    }
    if request.caller.client.key.is_empty() {
        request.caller.client.key = store.worktree_client(workspace.top(), begins)?;
    }
    let workspace =
        workspace.with_manifests(home.state.join("manifests")).with_hashes(home.hashes());
    baton_tasks::serve(&mut *tasks, &workspace, &task_host(&home, Secrets::of(&env)), None, request)
}

struct Above {
    workspace: Workspace,
    tasks: Box<dyn TaskStore + Send>,
}

/// Nothing marks the top of a plain folder but its Tasks, so a subfolder looks upwards for them.
fn enclosing(
    home: &Home,
    env: &Environment,
    own: &mut dyn TaskStore,
    start: &Workspace,
) -> Result<Option<Above>, Failure> {
    if start.project().is_git() || !own.tasks(&start.project().key, TaskFilter::All)?.is_empty() {
        return Ok(None);
    }
    for workspace in
        start.top().ancestors().skip(1).filter_map(|folder| Workspace::containing(folder).ok())
    {
        let mut tasks = Store::locate(home, &workspace, env)?.open_existing()?;
        if !tasks.tasks(&workspace.project().key, TaskFilter::Active)?.is_empty() {
            return Ok(Some(Above { workspace, tasks }));
        }
    }
    Ok(None)
}
