//! Completing, closing, reopening and listing Tasks.

use baton_core::failure::Failure;
use baton_core::ids::{StreamId, TaskNumber};
use baton_core::task::{
    CurrentContent, Event, Evidence, EvidenceStatus, Task, TaskState, quote, utc,
};
use baton_core::text;
use baton_ledger::TaskFilter;

use crate::service::{LoadedTask, TaskService};
use crate::{Data, Response, current, limits, require, views};

impl TaskService<'_> {
    pub(super) fn complete(&mut self) -> Result<Response, Failure> {
        self.refuse_in_checked_run("complete")?;
        let LoadedTask { row, task } = self.find()?;
        let workspace = self.workspace;
        let text = self.write(row.stream, task, |writer, requester| {
            let task = &writer.task;
            require::intact(task, row.number)?;
            requester.refuse_if_taken_over(task, row.number)?;
            requester.refuse_sub_agent(task, "complete a Task")?;
            require::open(task, row.number)?;
            let proof = proof(task, row.number, &current::for_completion(workspace, task)?)?;
            let own = requester.open_session(task).map(|own| own.id);
            let then = if own.is_some() && requester.run.is_none() {
                " Finish with `memprove end`."
            } else {
                ""
            };
            let text = format!("Completed Task {} on {proof}{}.{then}", row.number, proof.result());
            writer.emit(Event::Completed {
                session: own,
                by: requester.agent(task),
                evidence: proof.number,
            });
            Ok(text)
        })?;
        self.changed(row.stream, text)
    }

    /// Closes the Task without proof. This works on a tampered Task too.
    pub(super) fn close(&mut self, reason: &str) -> Result<Response, Failure> {
        self.refuse_in_checked_run("close")?;
        let reason = limits::text("the reason", reason)?;
        let LoadedTask { row, task } = self.find()?;
        self.write(row.stream, task, |writer, requester| {
            let task = &writer.task;
            requester.refuse_if_taken_over(task, row.number)?;
            requester.refuse_sub_agent(task, "close a Task")?;
            require::open(task, row.number)?;
            let session = requester.open_session(task).map(|own| own.id);
            writer.emit(Event::Closed {
                session,
                by: requester.agent(task),
                reason: reason.clone(),
            });
            Ok(())
        })?;
        self.changed(
            row.stream,
            format!("Closed Task {0}. `memprove task reopen {0}` opens it again.", row.number),
        )
    }

    pub(super) fn reopen(&mut self) -> Result<Response, Failure> {
        let LoadedTask { row, task } = self.find()?;
        let text = self.write(row.stream, task, |writer, requester| {
            require::intact(&writer.task, row.number)?;
            requester.refuse_sub_agent(&writer.task, "reopen a Task")?;
            if writer.task.state == TaskState::Open {
                return Ok(format!("Task {} is open already.", row.number));
            }
            writer.emit(Event::Reopened { by: requester.agent(&writer.task) });
            Ok(format!("Reopened Task {}.", row.number))
        })?;
        self.changed(row.stream, text)
    }

    pub(super) fn list(&mut self) -> Result<Response, Failure> {
        let mut tasks: Vec<_> = self
            .listed(TaskFilter::All)?
            .iter()
            .map(|(row, summary)| views::task(row, summary))
            .collect();
        tasks.sort_by_key(|task| task.task);
        let lines = tasks.iter().map(|task| {
            let title = quote(&text::clip(&task.title, 100));
            let sessions = text::count(task.open_sessions, "open Session");
            format!(
                "Task {}{title}({}); {sessions}; last written at {}",
                task.task,
                task.state,
                utc(task.updated_at)
            )
        });
        let text = match tasks.is_empty() {
            true => {
                "This project has no Task yet. `memprove begin --new-task TITLE` starts one.".into()
            }
            false => lines.collect::<Vec<_>>().join("\n"),
        };
        Ok(Response { text, data: Data::Tasks(tasks) })
    }

    fn refuse_in_checked_run(&self, verb: &str) -> Result<(), Failure> {
        let Some(run) = self.requester.run.filter(|run| run.checked) else { return Ok(()) };
        Err(Failure::new(format!(
            "you cannot {verb} this Task: the keeper of {} decides by its own check",
            run.run
        ))
        .hint("finish the work and stop; the keeper then runs the check"))
    }

    fn changed(&mut self, stream: StreamId, text: String) -> Result<Response, Failure> {
        let listed = self.listed(TaskFilter::Stream(stream))?;
        let data = listed
            .first()
            .map_or(Data::None, |(row, summary)| Data::Task(views::task(row, summary)));
        Ok(Response { text, data })
    }
}

/// The newest run that completes the Task, or why the newest candidate does not.
fn proof<'t>(
    task: &'t Task,
    number: TaskNumber,
    current: &CurrentContent,
) -> Result<&'t Evidence, Failure> {
    let why = match task.proof(current) {
        Some((run, EvidenceStatus::Verified)) => return Ok(run),
        None => "it has no Evidence of tests without a `--scope`".into(),
        Some((run, EvidenceStatus::Stale(_))) => format!("files changed since {run}"),
        Some((run, EvidenceStatus::Overruled(later))) => format!("{run}was overruled by {later}"),
        Some((run, _)) => format!("{run}did not pass: {}", run.result()),
    };
    let check = task.check.as_deref().map(|check| format!(" or the Task's check{}", quote(check)));
    Err(Failure::new(format!("Task {number} needs passed tests on the whole present content, and {why}")).hint(format!(
        "`memprove run` the tests{}, then try again; `memprove task close --reason TEXT` ends a Task without proof",
        check.unwrap_or_default()
    )))
}
