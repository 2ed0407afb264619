//! Making, retiring and reaffirming statements: all of a batch, or none.

mod batch;
mod reaffirm;

use baton_core::failure::Failure;
use baton_core::ids::TaskNumber;
use baton_core::task::{Event, Statement, StatementKind, StatementNumber, Task, pack};
use baton_workspace::Workspace;

use self::batch::Batch;
use crate::response::Stated;
use crate::service::{LoadedTask, TaskService};
use crate::{Checkpoint, Data, Decision, Response, current, limits, views};

impl TaskService<'_> {
    pub(super) fn checkpoint(&mut self, checkpoint: &Checkpoint) -> Result<Response, Failure> {
        check_size(checkpoint)?;
        self.batch(|batch| {
            batch.start_checkpoint(&checkpoint.open);
            for withdrawal in &checkpoint.withdraw {
                let reason = limits::text("the reason for withdrawing", &withdrawal.reason)?;
                let (session, statement) =
                    (batch.session, batch.require_retirable(withdrawal.statement)?.number);
                batch.writer.emit(Event::Withdrawn { session, statement, reason });
            }
            batch.superseding(&checkpoint.supersedes, |batch| {
                for fact in &checkpoint.facts {
                    let evidence = batch.citations(&fact.evidence)?;
                    let text = limits::text("a fact", &fact.text)?;
                    batch.add_statement(StatementKind::Fact, text, evidence, None);
                }
                for text in &checkpoint.open {
                    batch.open_item(limits::text("an open item", text)?);
                }
                if let Some(text) = &checkpoint.next {
                    let text = limits::text("the next action", text)?;
                    batch.add_statement(StatementKind::NextAction, text, Vec::new(), None);
                }
                Ok(())
            })?;
            batch.reaffirm(checkpoint)
        })
    }

    pub(super) fn decide(&mut self, decision: &Decision) -> Result<Response, Failure> {
        let text = limits::text("the decision", &decision.text)?;
        let rationale = limits::optional("the rationale", decision.rationale.as_deref())?;
        self.batch(|batch| {
            batch.requester.refuse_sub_agent(&batch.writer.task, "decide")?;
            batch.superseding(&decision.supersedes, |batch| {
                batch.add_statement(
                    StatementKind::Decision,
                    text.clone(),
                    Vec::new(),
                    rationale.clone(),
                );
                Ok(())
            })
        })
    }

    fn batch(
        &mut self,
        build: impl Fn(&mut Batch<'_>) -> Result<(), Failure>,
    ) -> Result<Response, Failure> {
        let LoadedTask { row, task } = self.find()?;
        let workspace = self.workspace;
        // The answer looks at the working copy, which is too slow to do between reading and appending.
        let (touched, notes) = self.write(row.stream, task, |writer, requester| {
            let session = requester.session_for_recording(writer, row.number)?;
            let mut batch = Batch {
                writer,
                requester,
                workspace,
                session,
                touched: Vec::new(),
                notes: Vec::new(),
            };
            build(&mut batch)?;
            Ok((batch.touched, batch.notes))
        })?;
        let LoadedTask { row, task } = self.read(row)?;
        Ok(response(workspace, &task, row.number, touched, notes))
    }
}

fn check_size(checkpoint: &Checkpoint) -> Result<(), Failure> {
    let Checkpoint { facts, open, next, supersedes, withdraw, reaffirm, reaffirm_on, reaffirm_all } =
        checkpoint;
    let made = facts.len() + open.len() + usize::from(next.is_some());
    let changed = supersedes.len() + withdraw.len() + reaffirm.len();
    let (problem, hint) = if made.max(changed) > limits::STATEMENTS {
        let (size, limit) = (made.max(changed), limits::STATEMENTS);
        (
            format!("the checkpoint has {size} statements, and the limit is {limit}"),
            "split it into several",
        )
    } else if !reaffirm_on.is_empty() && reaffirm.is_empty() {
        (
            "Evidence was given without a fact that cites it".into(),
            "write `--fact TEXT --evidence rN`",
        )
    } else if made == 0 && !supersedes.is_empty() {
        (
            "nothing new supersedes the old statement".into(),
            "add the new one, or use `--withdraw N --withdraw-reason TEXT`",
        )
    } else if made + changed == 0 && !reaffirm_all {
        (
            "the checkpoint is empty".into(),
            "give `--fact TEXT --evidence rN`, `--open TEXT` or `--next TEXT`",
        )
    } else {
        return Ok(());
    };
    Err(Failure::new(problem).hint(hint))
}

fn response(
    workspace: &Workspace,
    task: &Task,
    number: TaskNumber,
    mut touched: Vec<StatementNumber>,
    notes: Vec<String>,
) -> Response {
    touched.sort_unstable();
    touched.dedup();
    let touched: Vec<_> = touched.into_iter().filter_map(|number| task.statement(number)).collect();
    let mut current =
        current::contents(workspace, task, touched.iter().flat_map(|fact| task.cited(fact)));
    current::add_changed_files(workspace, task, &touched, &mut current, current::DIFFS_IN_A_PACK);
    let line = |statement: &&Statement| {
        let line = pack::statement_line(task, statement, &current, 100);
        // The line of one that no longer stands names its kind already.
        if statement.retired.is_some() { line } else { format!("{} {line}", statement.kind) }
    };
    let lines = [format!("Recorded on Task {number}:")]
        .into_iter()
        .chain(touched.iter().map(line))
        .chain(notes);
    let statements =
        touched.iter().map(|statement| views::statement(task, statement, &current)).collect();
    Response {
        text: lines.collect::<Vec<_>>().join("\n"),
        data: Data::Stated(Stated { task: number, statements }),
    }
}
