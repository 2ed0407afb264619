//! Tasks, read as an agent with no Session would read them.

use std::path::Path;

use baton_core::failure::Failure;
use baton_core::ids::TaskNumber;
use baton_core::run::Summary;
use baton_core::task::{Caller, EvidenceNumber};
use baton_keeper::task_host;
use baton_tasks::response::{EvidenceView, PackView, TaskView};
use baton_tasks::{Data, EvidenceRef, Operation, PackQuery, Request, Store};
use baton_workspace::Workspace;

use crate::RunReader;

pub struct TaskDetails {
    pub pack: PackView,
    /// The runs on it, the latest first.
    pub runs: Vec<Summary>,
    /// The latest of them whose worktree is still there. The next agent goes on from its files.
    pub worktree_of: Option<Summary>,
}

impl RunReader {
    pub fn tasks_of(&self, root: &Path) -> Result<Vec<TaskView>, Failure> {
        match self.ask_tasks(root, None, Operation::List)? {
            Data::Tasks(tasks) => Ok(tasks),
            _ => Err(unexpected_response()),
        }
    }

    /// Verdicts are of the files in [`TaskDetails::worktree_of`], unless `in_checkout`.
    pub fn task_details(
        &self,
        root: &Path,
        task: TaskNumber,
        in_checkout: bool,
    ) -> Result<TaskDetails, Failure> {
        let runs = match self.tasks_of(root)?.into_iter().find(|view| view.task == task) {
            Some(view) => self.listed_on(view.id, Workspace::containing(root)?.project())?,
            None => Vec::new(),
        };
        let runs =
            runs.iter().map(|run| self.masked_summary(run)).collect::<Result<Vec<_>, _>>()?;
        let has_worktree = |run: &&Summary| run.branch.is_some() && run.workdir.is_dir();
        let worktree_of = runs.iter().find(has_worktree).cloned();
        let folder = worktree_of.as_ref().filter(|_| !in_checkout).map_or(root, |run| &run.workdir);
        let query = PackQuery { with_data: true, ..PackQuery::default() };
        match self.ask_tasks(folder, Some(task), Operation::Pack(query))? {
            Data::Pack(pack) => Ok(TaskDetails { pack: *pack, runs, worktree_of }),
            _ => Err(unexpected_response()),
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
            _ => Err(unexpected_response()),
        }
    }

    /// Sends a request to the Task store of the project at `folder`.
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
        let host = task_host(&self.home, self.secrets.clone());
        Ok(baton_tasks::serve(&mut *store, &workspace, &host, None, request)?.data)
    }
}

fn unexpected_response() -> Failure {
    Failure::new("the Task's store gave an unexpected response")
}
