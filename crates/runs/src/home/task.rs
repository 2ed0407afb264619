//! All that a landing reads from its Task, and writes to it.

use baton_core::failure::Failure;
use baton_core::ids::{CommitId, StreamId, TaskNumber};
use baton_core::task::{
    Agent, Caller, Loader, Present, Role, Standing, StatementKind, TaskState, Verdict,
};
use baton_ledger::TaskStore;
use baton_tasks::response::StatementView;
use baton_tasks::{Data, Operation, PackQuery, Request, Store, serve};
use baton_workspace::Workspace;
use serde::Serialize;

use crate::Runs;

/// A Task as it stands on the content of one commit.
#[derive(Clone, Debug, Serialize)]
pub struct Record {
    pub number: TaskNumber,
    pub title: String,
    pub goal: Option<String>,
    pub state: TaskState,
    /// `None` where neither tests nor the Task's check ever ran on all of the files.
    pub proof: Option<Proof>,
    pub facts: Vec<StatementView>,
    pub open_items: Vec<String>,
}

/// The Evidence that would complete the Task: the newest that holds, or else the newest.
#[derive(Clone, Debug, Serialize)]
pub struct Proof {
    pub command: String,
    pub result: String,
    pub verdict: Verdict,
    /// The files that made it stale, where they are known.
    pub changed: Vec<String>,
}

pub(super) struct Tasks {
    store: Box<dyn TaskStore + Send>,
    here: Workspace,
}

impl Runs {
    pub(super) fn tasks(&self, here: &Workspace) -> Result<Tasks, Failure> {
        Ok(Tasks { store: Store::locate(&self.home, here, &self.env)?.open()?, here: here.clone() })
    }
}

impl Tasks {
    pub fn read(&mut self, number: TaskNumber, on: &CommitId) -> Result<Record, Failure> {
        let query = PackQuery { with_data: true, ..PackQuery::default() };
        let Data::Pack(pack) = self.ask(number, on, Operation::Pack(query))? else {
            return Err(Failure::new(format!("Task {number} gave no Pack")));
        };
        let of = |kind| pack.statements.iter().filter(move |statement| statement.kind == kind);
        Ok(Record {
            number,
            proof: self.proof(pack.id, on)?,
            facts: of(StatementKind::Fact).cloned().collect(),
            open_items: of(StatementKind::OpenItem).map(|item| item.text.clone()).collect(),
            title: pack.title,
            goal: pack.goal,
            state: pack.state,
        })
    }

    /// Completes an open Task whose proof holds on `landed`, and closes any other open one.
    pub fn end(&mut self, record: &mut Record, landed: &CommitId) -> Result<(), Failure> {
        let (operation, state) = match &record.proof {
            _ if record.state != TaskState::Open => return Ok(()),
            Some(Proof { verdict: Verdict::Verified, .. }) => {
                (Operation::Complete, TaskState::Completed)
            }
            _ => (Operation::Close { reason: format!("landed as {landed}") }, TaskState::Closed),
        };
        self.ask(record.number, landed, operation)?;
        record.state = state;
        Ok(())
    }

    fn ask(
        &mut self,
        number: TaskNumber,
        on: &CommitId,
        operation: Operation,
    ) -> Result<Data, Failure> {
        let given = Agent { name: Some("lk land".into()), role: Role::Human, parent: None };
        let caller = Caller { given, ..Caller::default() };
        let request = Request { caller, task: Some(number), operation };
        Ok(serve(&mut *self.store, &self.here.as_of(on), None, request)?.data)
    }

    fn proof(&mut self, stream: StreamId, on: &CommitId) -> Result<Option<Proof>, Failure> {
        let mut loader = Loader::new(stream);
        let head = self.store.read_task(stream, &mut |record| loader.follow(&record))?;
        let task = loader.finish(head)?;
        let (workspace, mut present) = (self.here.as_of(on), Present::default());
        for scope in task.scopes(task.completing_runs()) {
            present.contents.insert(scope.to_vec(), workspace.snapshot(scope)?);
        }
        let mut runs = task.completing_runs();
        let holding = runs.find(|run| task.standing_of(run, &present) == Standing::Verified);
        let Some(run) = holding.or_else(|| task.completing_runs().next()) else { return Ok(None) };
        let standing = task.standing_of(run, &present);
        let changed = match (standing, present.content_for(run)) {
            (Standing::Stale(_), Some(now)) => workspace.changes(&Present::key(run).1, now)?,
            _ => None,
        };
        let is_check = |check: &&String| run.invocation.is_check(check);
        let check = task.check.as_ref().filter(is_check).cloned();
        Ok(Some(Proof {
            command: check.unwrap_or_else(|| run.invocation.line()),
            result: match standing {
                Standing::Overruled(later) => format!("it passed, and then failed in {later}"),
                _ => run.result(),
            },
            verdict: standing.verdict(),
            changed: changed.into_iter().flatten().map(|change| change.path).collect(),
        }))
    }
}
