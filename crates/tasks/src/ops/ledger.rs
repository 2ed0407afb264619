//! Checking every Task's chain, and rebuilding summaries that are out of date.

use baton_core::failure::Failure;
use baton_core::task::Summary;
use baton_core::text;
use baton_ledger::{Listing, TaskFilter, TaskRow};

use crate::response::{Audit, Integrity};
use crate::service::{LoadedTask, TaskService};
use crate::{Data, Response};

impl TaskService<'_> {
    /// The Task that was named, or else all of the project's.
    pub(super) fn named_or_all(&mut self) -> Result<Vec<TaskRow>, Failure> {
        match self.named {
            Some(_) => Ok(vec![self.find()?.row]),
            None => Ok(self.store.tasks(&self.workspace.project().key, TaskFilter::All)?),
        }
    }

    pub(super) fn verify(&mut self) -> Result<Response, Failure> {
        let (mut audits, mut lines) = (Vec::new(), Vec::new());
        for row in self.named_or_all()? {
            let LoadedTask { row, task } = self.read(row)?;
            let summary = &Summary::of(&task);
            let (number, events) = (row.number, task.head.position);
            if let Some(at) = task.broken {
                lines
                    .push(format!("Task {number}: tampered: {at}. None of its facts is verified."));
            } else if row.summary.as_ref() != Some(summary) {
                // A writer that got in since has stored a newer summary, which then stays.
                let listing = Listing { project: &self.workspace.project().key, summary };
                self.store.restore_task(row.stream, events, &[], listing)?;
            }
            audits.push(Audit {
                task: number,
                events,
                integrity: Integrity::of(task.broken),
                problem: task.broken,
            });
        }
        let events: u64 = audits.iter().map(|audit| audit.events).sum();
        let checked = format!(
            "{}, {}",
            text::count(audits.len(), "Task"),
            text::count(events as usize, "event")
        );
        lines.push(match lines.len() {
            0 => format!("ok: every record is verified ({checked})."),
            broken => format!("{} tampered ({checked}).", text::count(broken, "Task")),
        });
        Ok(Response { text: lines.join("\n"), data: Data::Verified(audits) })
    }
}
