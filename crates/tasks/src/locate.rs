//! Which Task a request means: the one named, else the caller's, else this worktree's only open one.
//!
//! Summaries only say where to look. Whose Session is whose is read from the stream.

use baton_core::evidence::mask_prose;
use baton_core::failure::Failure;
use baton_core::ids::StreamId;
use baton_core::task::{SessionState, Summary, TaskState, quote};
use baton_core::text;
use baton_ledger::{TaskFilter, TaskRow};

use crate::loading::load;
use crate::service::{LoadedTask, TaskService};

/// How many open Tasks a message names.
const LISTED: usize = 10;

impl TaskService<'_> {
    /// The project's Tasks, the last written first.
    pub fn listed(&mut self, filter: TaskFilter) -> Result<Vec<(TaskRow, Summary)>, Failure> {
        let mut listed = Vec::new();
        for row in self.store.tasks(&self.workspace.project().key, filter)? {
            let summary = match row.summary.clone() {
                // An earlier release listed the title unmasked.
                Some(summary) => Summary { title: mask_prose(&summary.title), ..summary },
                None => Summary::of(&load(self.store, row.stream)?),
            };
            listed.push((row, summary));
        }
        listed.sort_by_key(|(row, _)| std::cmp::Reverse((row.updated, row.number)));
        Ok(listed)
    }

    pub fn row(&mut self, stream: StreamId) -> Result<TaskRow, Failure> {
        let rows = self.store.tasks(&self.workspace.project().key, TaskFilter::Stream(stream))?;
        rows.into_iter().next().ok_or_else(|| {
            Failure::new(format!("this project has no Task with the id {stream}"))
                .hint("`memprove task list` lists its Tasks")
        })
    }

    pub fn read(&mut self, row: TaskRow) -> Result<LoadedTask, Failure> {
        let mut task = load(self.store, row.stream)?;
        // No event names the worktree that a Task was imported into, and the next summary must.
        task.worktrees.extend(row.summary.iter().flat_map(|summary| summary.worktrees.clone()));
        Ok(LoadedTask { row, task })
    }

    /// The Tasks on which the caller's client has, or lately had, a Session in this state.
    pub fn tasks_with_session(
        &mut self,
        filter: TaskFilter,
        state: SessionState,
    ) -> Result<Vec<TaskRow>, Failure> {
        let listed = self.listed(filter)?.into_iter();
        let held =
            listed.filter(|(_, summary)| summary.has_session(&self.requester.caller.client, state));
        Ok(held.map(|(row, _)| row).collect())
    }

    pub fn find(&mut self) -> Result<LoadedTask, Failure> {
        self.try_find()?.map_or_else(|| Err(self.no_task_error()), Ok)
    }

    pub fn try_find(&mut self) -> Result<Option<LoadedTask>, Failure> {
        if let Some(number) = self.named {
            let rows =
                self.store.tasks(&self.workspace.project().key, TaskFilter::Number(number))?;
            let row = rows.into_iter().next().ok_or_else(|| {
                Failure::new(format!("this project has no Task {number}"))
                    .hint("`memprove task list` lists its Tasks")
            })?;
            return self.read(row).map(Some);
        }
        if let Some(run) = self.requester.run {
            let row = self.row(run.task)?;
            return self.read(row).map(Some);
        }
        // An agent that was taken over must find its Task too, to be told so.
        for state in [SessionState::Open, SessionState::Abandoned] {
            for row in self.tasks_with_session(TaskFilter::Active, state)? {
                let found = self.read(row)?;
                if self.requester.session(&found.task).is_some_and(|own| own.state() == state) {
                    return Ok(Some(found));
                }
            }
        }
        let worktree = self.worktree();
        let mut here = self.listed(TaskFilter::Active)?.into_iter().filter(|(_, summary)| {
            summary.state == TaskState::Open && summary.worktrees.contains(&worktree)
        });
        match (here.next(), here.next()) {
            (Some((row, _)), None) => self.read(row).map(Some),
            _ => Ok(None),
        }
    }

    /// Finds the Task as `find` does, or the one that the caller finished last if none is open.
    pub fn find_or_last(&mut self) -> Result<LoadedTask, Failure> {
        if let Some(found) = self.try_find()? {
            return Ok(found);
        }
        let none_open = self.listed(TaskFilter::Active)?.is_empty();
        match self.tasks_with_session(TaskFilter::All, SessionState::Ended)?.into_iter().next() {
            Some(row) if none_open => self.read(row),
            _ => Err(self.no_task_error()),
        }
    }

    /// The open Tasks in a sentence, or `None` if there are none.
    pub fn open_tasks(&mut self) -> Result<Option<String>, Failure> {
        let mut open = self.listed(TaskFilter::Active)?;
        open.retain(|(_, summary)| summary.state == TaskState::Open);
        let name = |(row, summary): &(TaskRow, Summary)| {
            format!("Task {}{}", row.number, quote(&text::clip(&summary.title, 80)))
        };
        let mut names: Vec<_> = open.iter().take(LISTED).map(name).collect();
        if open.len() > LISTED {
            names.push(format!("and {} more in `memprove task list`", open.len() - LISTED));
        }
        Ok((!open.is_empty()).then(|| names.join(", ")))
    }

    fn no_task_error(&mut self) -> Failure {
        match self.open_tasks() {
            Err(failure) => failure,
            Ok(None) => Failure::new("this project has no open Task")
                .hint("`memprove begin --new-task TITLE` starts one; `memprove task list` lists the others"),
            Ok(Some(open)) => Failure::new(format!("no Task was named, and you hold none. Open: {open}"))
                .hint("name one with `--task N`, or start one with `memprove begin --new-task TITLE`"),
        }
    }
}
