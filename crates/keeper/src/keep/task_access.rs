//! Reaching the run's Task from a job, and writing the outbox's entries to it.
//!
//! Entries are idempotent, so a job that needs them written first simply writes them too.

use std::sync::Arc;

use baton_core::failure::{Failure, FailureKind};
use baton_core::ids::SessionId;
use baton_core::run::machine::Flushed;
use baton_core::run::{OutboxEntry, Run};
use baton_core::task::SessionState;
use baton_ledger::{Ledger, TaskFilter, TaskStore};
use baton_process::Limit;
use baton_tasks::{Host, run_bridge};
use baton_workspace::Workspace;

use super::settings::Settings;
use crate::task_host::task_host;

pub struct TaskAccess {
    settings: Arc<Settings>,
    entries: Vec<OutboxEntry>,
    pub host: Host,
}

impl TaskAccess {
    pub fn new(run: &Run, settings: &Arc<Settings>) -> Self {
        let host = task_host(&settings.context.home, run.secrets(&settings.env));
        Self { settings: settings.clone(), entries: run.outbox.entries.clone(), host }
    }

    pub fn open(&self) -> Result<Box<dyn TaskStore + Send>, Failure> {
        match self.settings.shared_store()? {
            Some(store) => store.open(),
            None => Ok(Box::new(Ledger::open(&self.settings.context.home.ledger())?)),
        }
    }

    /// Runs `act` on a Task that knows of the run's present Session.
    pub fn with_store<T>(
        &self,
        limit: &Limit,
        act: impl FnOnce(&mut dyn TaskStore, &Workspace) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let mut store = self.open()?;
        match self.flush(&mut *store, limit) {
            // A ledger that takes no writes can still be read.
            Err(failure) if failure.kind != FailureKind::Storage => Err(failure),
            _ => act(&mut *store, &self.settings.workspace(limit)?),
        }
    }

    /// Fails where another try can help. Only what the Task's own rules refuse is given up.
    pub fn flush(&self, store: &mut dyn TaskStore, limit: &Limit) -> Result<Flushed, Failure> {
        let (workspace, task) = (self.settings.workspace(limit)?, self.settings.context.spec.task);
        let mut flushed = Flushed::default();
        for OutboxEntry { key, position, entry } in &self.entries {
            limit.check()?;
            match run_bridge::apply(store, &workspace, &self.host, task, key, entry) {
                Ok(applied) => {
                    flushed.task = Some(applied.number);
                    flushed.ended = entry.session().zip(applied.ended_elsewhere).or(flushed.ended);
                }
                Err(failure) if failure.kind.is_retryable() => return Err(failure),
                Err(failure) => flushed
                    .refusals
                    .push(format!("The run's Task could not be brought up to date: {failure}")),
            }
            flushed.through = *position;
        }
        Ok(flushed)
    }

    /// Goes by the listing alone, which is cheap. The run's next write to the Task finds out.
    pub fn looks_ended(&self, session: SessionId) -> Result<bool, Failure> {
        let spec = &self.settings.context.spec;
        let rows = self.open()?.tasks(&spec.project.key, TaskFilter::Stream(spec.task))?;
        let summary = rows.into_iter().next().and_then(|row| row.summary);
        Ok(summary.is_some_and(|summary| {
            !summary
                .holders
                .iter()
                .any(|it| it.session == session && it.state == SessionState::Open)
        }))
    }
}
