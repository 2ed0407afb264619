//! Tasks, read as an agent with no Session would read them.

use std::path::Path;

use baton_core::failure::Failure;
use baton_core::ids::TaskNumber;
use baton_core::run::Summary;
use baton_core::task::{Caller, EvidenceNumber};
use baton_tasks::response::{EvidenceView, PackView, TaskView};
use baton_tasks::{Data, EvidenceRef, Operation, PackQuery, Request, Store};
use baton_workspace::Workspace;

use crate::Runs;

pub struct TaskStory {
    pub pack: PackView,
    /// The runs on it, the latest first.
    pub runs: Vec<Summary>,
    /// The latest of them whose worktree is still there. The next agent goes on from its files.
    pub worktree_of: Option<Summary>,
}

impl Runs {
    pub fn tasks_of(&self, root: &Path) -> Result<Vec<TaskView>, Failure> {
        match self.ask_tasks(root, None, Operation::List)? {
            Data::Tasks(tasks) => Ok(tasks),
            _ => Err(unanswered()),
        }
    }

    /// Verdicts are of the files in [`TaskStory::worktree_of`], unless `in_checkout`.
    pub fn task_story(
        &self,
        root: &Path,
        task: TaskNumber,
        in_checkout: bool,
    ) -> Result<TaskStory, Failure> {
        let runs = match self.tasks_of(root)?.into_iter().find(|view| view.task == task) {
            Some(view) => self.runs_on(view.id, &Workspace::containing(root)?)?,
            None => Vec::new(),
        };
        let has_worktree = |run: &&Summary| run.branch.is_some() && run.workdir.is_dir();
        let worktree_of = runs.iter().find(has_worktree).cloned();
        let folder = worktree_of.as_ref().filter(|_| !in_checkout).map_or(root, |run| &run.workdir);
        let query = PackQuery { with_data: true, ..PackQuery::default() };
        match self.ask_tasks(folder, Some(task), Operation::Pack(query))? {
            Data::Pack(pack) => Ok(TaskStory { pack: *pack, runs, worktree_of }),
            _ => Err(unanswered()),
        }
    }

    pub fn evidence_of(
        &self,
        root: &Path,
        task: TaskNumber,
        number: EvidenceNumber,
    ) -> Result<EvidenceView, Failure> {
        let show = Operation::ShowEvidence(EvidenceRef::Number(number));
        match self.ask_tasks(root, Some(task), show)? {
            Data::Evidence(evidence) => Ok(*evidence),
            _ => Err(unanswered()),
        }
    }

    /// The one place here that opens a project's store.
    fn ask_tasks(
        &self,
        folder: &Path,
        task: Option<TaskNumber>,
        operation: Operation,
    ) -> Result<Data, Failure> {
        let workspace =
            Workspace::containing(folder)?.with_manifests(self.home.state.join("manifests"));
        let mut store = Store::locate(&self.home, &workspace, &self.env)?.open()?;
        let request = Request { caller: Caller::default(), task, operation };
        Ok(baton_tasks::serve(&mut *store, &workspace, None, request)?.data)
    }
}

fn unanswered() -> Failure {
    Failure::new("the Task's store answered another question")
}
