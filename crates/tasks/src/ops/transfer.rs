//! Moving Tasks between stores with their chains intact.

use baton_core::failure::{Context, Failure};
use baton_core::ids::{StreamId, TaskNumber};
use baton_core::record::Chain;
use baton_core::task::{Loader, Summary};
use baton_core::text;
use baton_ledger::Listing;

use super::export_file::{FORMAT, Line, Stored, not_whole, refuse};
use crate::loading::load;
use crate::response::Imported;
use crate::service::TaskService;
use crate::{Data, Response};

/// One Task of an export, verified.
struct Incoming {
    id: StreamId,
    number: TaskNumber,
    events: Vec<Stored>,
    summary: Summary,
}

impl TaskService<'_> {
    pub(super) fn export(&mut self) -> Result<Response, Failure> {
        let rows = self.named_or_all()?;
        let mut lines = vec![Line::Export { format: FORMAT, tasks: rows.len() }];
        let mut tampered = Vec::new();
        for row in &rows {
            let (mut chain, mut is_intact) = (Chain::new(row.stream), true);
            let head = self.store.read_task(row.stream, &mut |record| {
                is_intact &= chain.follow(&record).is_ok();
                lines.push(Line::Event(Stored::of(record)));
            })?;
            if !is_intact || chain.finish(head).is_err() {
                tampered.push(row.number);
            }
            lines.push(Line::Task { id: row.stream, number: row.number, head });
        }
        let lines = lines.into_iter().map(|line| serde_json::to_string(&line));
        let export =
            lines.collect::<Result<Vec<_>, _>>().context("could not encode the export")?.join("\n");
        let text = format!("Exported {}.", text::count(rows.len(), "Task"));
        Ok(Response { text, data: Data::Exported { export, tampered } })
    }

    pub(super) fn import(&mut self, export: &str) -> Result<Response, Failure> {
        if let Some(run) = self.requester.run {
            return Err(Failure::new(format!(
                "an agent cannot import into the ledger from inside {}",
                run.run
            ))
            .hint("ask the person to run `memprove ledger import` outside the run"));
        }
        let incoming = parse(export)?;
        // Every Task is checked against this ledger before any is stored.
        incoming.iter().try_for_each(|task| self.stored_position(task).map(drop))?;
        let (mut imported, mut lines) = (Vec::new(), Vec::new());
        for task in &incoming {
            let new_events = self.store_incoming(task)?;
            let number = self.row(task.id)?.number;
            lines.push(format!(
                "Task {} of the export is Task {number} here: {}.",
                task.number,
                text::count(new_events, "new event")
            ));
            imported.push(Imported { task: number, id: task.id, new_events });
        }
        lines.push(format!("Imported {}.", text::count(imported.len(), "Task")));
        Ok(Response { text: lines.join("\n"), data: Data::Imported(imported) })
    }

    fn store_incoming(&mut self, task: &Incoming) -> Result<usize, Failure> {
        loop {
            let position = self.stored_position(task)?;
            let new: Vec<_> =
                task.events.iter().skip(position as usize).map(Stored::record).collect();
            let mut summary = match new.is_empty() {
                true => Summary::of(&load(self.store, task.id)?),
                false => task.summary.clone(),
            };
            // Its own worktrees may be on another machine.
            summary.worktrees.insert(self.worktree());
            let listing = Listing { project: &self.workspace.project().key, summary: &summary };
            if self.store.restore_task(task.id, position, &new, listing)? {
                return Ok(new.len());
            }
        }
    }

    /// Returns how many of the Task's events this ledger has, and fails if the two copies have
    /// diverged.
    fn stored_position(&mut self, task: &Incoming) -> Result<u64, Failure> {
        let (mut chain, mut incoming, mut differs) =
            (Chain::new(task.id), task.events.iter(), None);
        let head = self.store.read_task(task.id, &mut |record| {
            if chain.follow(&record).is_err()
                || incoming.next().is_some_and(|event| event.hash != record.hash)
            {
                differs.get_or_insert(record.position);
            }
        })?;
        let Some(position) = differs.or(chain.finish(head).err().map(|_| head.position)) else {
            return Ok(head.position);
        };
        Err(Failure::new(format!(
            "Task {} of the export and this ledger's copy differ at event {position}: both were worked on, or this one is tampered",
            task.number
        ))
        .hint("nothing was imported; `memprove ledger verify` checks this copy, and `ledger export --task N` exports one Task"))
    }
}

fn parse(export: &str) -> Result<Vec<Incoming>, Failure> {
    let (mut expected, mut events, mut tasks) = (0, Vec::new(), Vec::new());
    let lines = export.trim_start_matches('\u{feff}').lines().enumerate();
    let mut headed = false;
    for (index, line) in lines.filter(|(_, line)| !line.trim().is_empty()) {
        match Line::parse(line.as_bytes(), index + 1)? {
            Line::Export { tasks, .. } => {
                (headed, expected) = (true, tasks.saturating_add(expected))
            }
            Line::Event(event) => events.push(event),
            Line::Task { id, number, head } => {
                let mut loader = Loader::new(id);
                events.iter().for_each(|event| loader.follow(&event.record()));
                let task = loader.finish(head)?;
                if let Some(at) = task.broken {
                    return Err(refuse(format!("Task {number} of the export is tampered: {at}")));
                }
                tasks.push(Incoming {
                    id,
                    number,
                    events: std::mem::take(&mut events),
                    summary: Summary::of(&task),
                });
            }
        }
    }
    if !headed || !events.is_empty() || tasks.len() != expected {
        return Err(not_whole());
    }
    Ok(tasks)
}
