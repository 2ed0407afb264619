//! The state that the operations share while one request is served.

use baton_core::failure::Failure;
use baton_core::ids::{SessionId, StreamId, TaskNumber};
use baton_core::task::{Caller, Client, Task};
use baton_ledger::{TaskRow, TaskStore};
use baton_workspace::Workspace;
use uuid::Uuid;

use crate::requester::Requester;
use crate::writer::{self, Target, Writer};
use crate::{CallingRun, Host};

pub struct TaskService<'a> {
    pub store: &'a mut dyn TaskStore,
    pub workspace: &'a Workspace,
    pub host: &'a Host,
    pub requester: Requester,
    pub named: Option<TaskNumber>,
}

pub struct LoadedTask {
    pub row: TaskRow,
    pub task: Task,
}

impl<'a> TaskService<'a> {
    /// Serves a keeper's own reads and writes, in the Session of `run` if that is given.
    pub fn for_keeper(
        store: &'a mut dyn TaskStore,
        workspace: &'a Workspace,
        host: &'a Host,
        run: Option<CallingRun>,
    ) -> Self {
        let client = run.and_then(|run| run.session).map(Client::of_run).unwrap_or_default();
        let requester = Requester { caller: Caller { client, ..Caller::default() }, run };
        Self { store, workspace, host, requester, named: None }
    }

    pub fn worktree(&self) -> String {
        self.workspace.top().to_string_lossy().into_owned()
    }

    /// The Task's Sessions whose run has a live keeper on this machine.
    pub fn supervised(&self, stream: StreamId, task: &Task) -> Vec<SessionId> {
        let own = self.requester.open_session(task).map(|own| own.id);
        let mut others = task.sessions.open().filter(|session| Some(session.id) != own);
        match &self.host.supervised {
            Some(find) if others.any(|it| it.client == Client::of_run(it.id)) => find(stream),
            _ => Vec::new(),
        }
    }

    pub fn write<T>(
        &mut self,
        stream: StreamId,
        task: Task,
        mut decide: impl FnMut(&mut Writer, &Requester) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        if let Some(run) = self.requester.run.filter(|run| run.task != stream) {
            return Err(Failure::new(format!("{} records only on its own Task", run.run))
                .hint("leave out `--task`"));
        }
        let key = &Uuid::new_v4().to_string();
        let target = Target {
            project: &self.workspace.project().key,
            stream,
            key,
            secrets: &self.host.secrets,
        };
        writer::write(self.store, target, task, |writer| decide(writer, &self.requester))
    }
}
