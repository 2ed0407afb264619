//! One request being served, and what a Task must be like to take a write.

use baton_core::failure::Failure;
use baton_core::ids::{StreamId, TaskNumber};
use baton_core::task::{Task, TaskState};
use baton_ledger::{TaskRow, TaskStore};
use baton_workspace::Workspace;
use uuid::Uuid;

use crate::asker::Asker;
use crate::writer::{self, Target, Writer};

pub struct TaskService<'a> {
    pub store: &'a mut dyn TaskStore,
    pub workspace: &'a Workspace,
    pub asker: Asker,
    pub named: Option<TaskNumber>,
}

pub struct Found {
    pub row: TaskRow,
    pub task: Task,
}

impl TaskService<'_> {
    pub fn worktree(&self) -> String {
        self.workspace.top().to_string_lossy().into_owned()
    }

    pub fn write<T>(
        &mut self,
        stream: StreamId,
        task: Task,
        mut decide: impl FnMut(&mut Writer, &Asker) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        if let Some(run) = self.asker.run.filter(|run| run.task != stream) {
            return Err(Failure::new(format!("{} records only on its own Task", run.run))
                .hint("leave out `--task`"));
        }
        let key = &Uuid::new_v4().to_string();
        let target = Target { project: &self.workspace.project().key, stream, key };
        writer::write(self.store, target, task, |writer| decide(writer, &self.asker))
    }
}

pub fn intact(task: &Task, number: TaskNumber) -> Result<(), Failure> {
    let Some(at) = task.broken else { return Ok(()) };
    Err(Failure::new(format!("Task {number} is tampered ({at}), so it takes no more work")).hint(format!(
        "report it, then `memprove begin --new-task TITLE`; `memprove task close --task {number} --reason TEXT` puts this one away"
    )))
}

pub fn open(task: &Task, number: TaskNumber) -> Result<(), Failure> {
    if task.state == TaskState::Open {
        return Ok(());
    }
    Err(Failure::new(format!("Task {number} is {}", task.state))
        .hint(format!("`memprove task reopen {number}` opens it again")))
}
