//! All that a landing reads from its Task, and writes to it.

use baton_core::failure::Failure;
use baton_core::ids::{CommitId, StreamId, TaskNumber};
use baton_core::run::{ProofReport, Run};
use baton_core::task::{Agent, Caller, Role, Session, StatementKind, TaskState, Verdict};
use baton_core::text;
use baton_ledger::{Ledger, TaskFilter, TaskStore};
use baton_tasks::response::StatementView;
use baton_tasks::run_bridge::{self, Proof};
use baton_tasks::{Data, Host, Operation, PackQuery, Request, Store, serve};
use baton_workspace::Workspace;
use serde::Serialize;

use crate::Runs;

/// A Task as it stands on the content of one commit.
#[derive(Clone, Debug, Serialize)]
pub struct TaskReport {
    pub number: TaskNumber,
    pub title: String,
    pub goal: Option<String>,
    pub state: TaskState,
    /// `None` where neither tests nor the Task's check ever ran on all of the files.
    pub proof: Option<Proof>,
    pub facts: Vec<StatementView>,
    pub open_items: Vec<String>,
    /// These three are as in the Task's Pack.
    #[serde(skip)]
    pub(super) checked_by_run: bool,
    #[serde(skip)]
    pub(super) recorded_proof: Option<ProofReport>,
    #[serde(skip)]
    pub(super) check_failure: Option<String>,
}

/// A Task, and the store that has it. Its number means nothing in any other.
#[derive(Clone)]
pub(super) struct TaskLocation {
    pub number: TaskNumber,
    pub stream: StreamId,
    /// `None` if it is in this machine's ledger although the project now uses a server.
    pub store: Option<Store>,
}

pub(super) struct OpenTask {
    store: Box<dyn TaskStore + Send>,
    here: Workspace,
    number: TaskNumber,
    stream: StreamId,
}

impl Runs {
    /// Finds the run's Task. `None` if the run never opened one.
    pub(super) fn task_of(
        &mut self,
        run: &Run,
        here: &Workspace,
    ) -> Result<Option<TaskLocation>, Failure> {
        let (id, stream) = (run.spec.id, run.spec.task);
        let number_in = |store: &mut dyn TaskStore| -> Result<_, Failure> {
            let rows = store.tasks(&here.project().key, TaskFilter::Stream(stream))?;
            Ok(rows.first().map(|row| row.number))
        };
        let store = Store::locate(&self.home, here, &self.env)?;
        // The local ledger may keep an old copy of a Task that was moved to the server.
        if (store.is_shared() || !run.spec.shared_ledger)
            && let Some(number) = number_in(&mut *store.open()?)?
        {
            return Ok(Some(TaskLocation { number, stream, store: Some(store) }));
        }
        if !run.spec.shared_ledger {
            let Some(number) = number_in(&mut self.reader.ledger)? else { return Ok(None) };
            self.frontend.warn(&format!(
                "{id} is on Task {number} of this machine's own ledger, not on one of the team's"
            ));
            return Ok(Some(TaskLocation { number, stream, store: None }));
        }
        let (problem, hint) = match store.is_shared() {
            true if run.outbox.task.is_none() => return Ok(None),
            true => (
                "the one that is named here does not have it in this project",
                "set MEMPROVE_LEDGER_URL and `ledger.project` as they were for the run",
            ),
            false => (
                "nothing here says where that is",
                "set MEMPROVE_LEDGER_URL, or `ledger.url` in your config",
            ),
        };
        Err(Failure::new(format!("the Task of {id} is on a team's server, and {problem}"))
            .hint(hint))
    }

    pub(super) fn open_task(
        &self,
        task: &TaskLocation,
        here: &Workspace,
    ) -> Result<OpenTask, Failure> {
        let store = match &task.store {
            Some(store) => store.open()?,
            None => Box::new(Ledger::open(&self.home.ledger())?),
        };
        Ok(OpenTask { store, here: here.clone(), number: task.number, stream: task.stream })
    }

    /// Names a Session that is open on the Task, and how to end it. Those of `runs` that have
    /// ended don't count: their keepers are about to end them.
    pub(super) fn held(
        &self,
        task: &mut OpenTask,
        runs: &[Run],
    ) -> Result<Option<Failure>, Failure> {
        let mut ending = Vec::new();
        for run in runs.iter().filter(|run| run.state().has_ended()) {
            ending.extend(
                run.outbox
                    .entries
                    .iter()
                    .filter_map(|queued| queued.entry.session())
                    .chain(run.outbox.session),
            );
        }
        let mut open = run_bridge::open_sessions(&mut *task.store, task.stream)?;
        open.retain(|open| {
            !ending.iter().any(|id| open.id == *id || open.agent.parent == Some(*id))
        });
        let task = task.number;
        Ok(open.first().map(|Session { number, agent, .. }| {
            let agent = text::one_line(&agent.to_string()).into_owned();
            Failure::new(format!("{number} of Task {task} is still open, held by {agent}")).hint(format!(
                "wait for it, or end it where it works; if it is gone, `memprove session end {} \
                 --task {task} --abandoned --reason TEXT` ends it",
                number.0
            ))
        }))
    }
}

impl OpenTask {
    pub fn checkpoint_commits(&mut self) -> Result<Vec<CommitId>, Failure> {
        run_bridge::commits(&mut *self.store, self.stream)
    }

    pub fn read(&mut self, on: &CommitId) -> Result<TaskReport, Failure> {
        let number = self.number;
        let query = PackQuery { with_data: true, ..PackQuery::default() };
        let Data::Pack(pack) = self.ask(on, Operation::Pack(query))? else {
            return Err(Failure::new(format!("Task {number} gave no Pack")));
        };
        let of = |kind| pack.statements.iter().filter(move |statement| statement.kind == kind);
        Ok(TaskReport {
            number,
            proof: run_bridge::proof(&mut *self.store, &self.here.as_of(on), self.stream)?,
            facts: of(StatementKind::Fact).cloned().collect(),
            open_items: of(StatementKind::OpenItem).map(|item| item.text.clone()).collect(),
            checked_by_run: pack.checked_by_run,
            recorded_proof: pack.proof,
            check_failure: pack.check_failure,
            title: pack.title,
            goal: pack.goal,
            state: pack.state,
        })
    }

    /// Completes the open Task if its proof is verified on `content`, and closes it otherwise.
    pub fn end(
        &mut self,
        record: &mut TaskReport,
        content: &CommitId,
        landed: &CommitId,
    ) -> Result<(), Failure> {
        let (operation, state) = match &record.proof {
            Some(Proof { verdict: Verdict::Verified, .. }) => {
                (Operation::Complete, TaskState::Completed)
            }
            _ => (Operation::Close { reason: format!("landed as {landed}") }, TaskState::Closed),
        };
        self.ask(content, operation)?;
        record.state = state;
        Ok(())
    }

    fn ask(&mut self, on: &CommitId, operation: Operation) -> Result<Data, Failure> {
        let given = Agent { name: Some("lk land".into()), role: Role::Human, parent: None };
        let caller = Caller { given, ..Caller::default() };
        let request = Request { caller, task: Some(self.number), operation };
        Ok(serve(&mut *self.store, &self.here.as_of(on), &Host::default(), None, request)?.data)
    }
}
