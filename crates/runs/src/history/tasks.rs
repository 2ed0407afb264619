//! Tasks, read as an agent with no Session would read them.

use std::path::Path;

use baton_core::failure::Failure;
use baton_core::ids::{CommitId, TaskNumber};
use baton_core::run::Summary;
use baton_core::task::{Caller, EvidenceNumber};
use baton_keeper::task_host;
use baton_tasks::response::{EvidenceView, PackView, TaskView};
use baton_tasks::{Data, EvidenceRef, Operation, PackQuery, Request, Store};
use baton_workspace::Workspace;

use crate::{RunReader, worktrees};

pub struct TaskDetails {
    pub pack: PackView,
    /// The runs on it, the latest first.
    pub runs: Vec<Summary>,
    /// The latest of them that has a branch, and where its files are. `None` also once it has
    /// landed and been cleaned: the checkout has its work then.
    pub work: Option<(Summary, WorkFiles)>,
}

/// Where the files are that the next agent would go on from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WorkFiles {
    Worktree,
    /// The worktree was removed, and the run's branch ends at this commit.
    Branch(CommitId),
}

impl RunReader {
    pub fn tasks_of(&self, root: &Path) -> Result<Vec<TaskView>, Failure> {
        match self.ask_tasks(Workspace::containing(root)?, None, Operation::List)? {
            Data::Tasks(tasks) => Ok(tasks),
            _ => Err(unexpected_response()),
        }
    }

    /// Verdicts are of the files in [`TaskDetails::work`], unless `in_checkout`.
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
        let latest = runs.iter().find(|run| run.branch.is_some());
        let work = latest.and_then(|run| Some((run.clone(), self.work_files(run)?)));
        let files = match work.as_ref().filter(|_| !in_checkout) {
            Some((run, WorkFiles::Worktree)) => Workspace::containing(&run.workdir)?,
            Some((_, WorkFiles::Branch(commit))) => Workspace::containing(root)?.as_of(commit),
            None => Workspace::containing(root)?,
        };
        let query = PackQuery { with_data: true, ..PackQuery::default() };
        match self.ask_tasks(files, Some(task), Operation::Pack(query))? {
            Data::Pack(pack) => Ok(TaskDetails { pack: *pack, runs, work }),
            _ => Err(unexpected_response()),
        }
    }

    fn work_files(&self, run: &Summary) -> Option<WorkFiles> {
        if run.workdir.is_dir() {
            return Some(WorkFiles::Worktree);
        }
        let run = self.read(run.id).ok().filter(|run| run.work.landed.is_none())?;
        let (worktree, checkout) = (run.spec.worktree.as_ref()?, worktrees::checkout(&run.spec));
        worktrees::last_commit(&run, worktree, &checkout).ok().map(WorkFiles::Branch)
    }

    pub fn evidence_of(
        &self,
        root: &Path,
        task: TaskNumber,
        number: EvidenceNumber,
    ) -> Result<EvidenceView, Failure> {
        let show = Operation::ShowEvidence(EvidenceRef::Number(number));
        match self.ask_tasks(Workspace::containing(root)?, Some(task), show)? {
            Data::Evidence(evidence) => Ok(*evidence),
            _ => Err(unexpected_response()),
        }
    }

    /// Sends a request to the Task store of a working copy's project.
    fn ask_tasks(
        &self,
        workspace: Workspace,
        task: Option<TaskNumber>,
        operation: Operation,
    ) -> Result<Data, Failure> {
        let workspace = workspace
            .with_manifests(self.home.state.join("manifests"))
            .with_hashes(self.home.hashes());
        let mut store = Store::locate(&self.home, &workspace, &self.env)?.open()?;
        let request = Request { caller: Caller::default(), task, operation };
        let host = task_host(&self.home, self.secrets.clone());
        Ok(baton_tasks::serve(&mut *store, &workspace, &host, None, request)?.data)
    }
}

fn unexpected_response() -> Failure {
    Failure::new("the Task's store gave an unexpected response")
}
