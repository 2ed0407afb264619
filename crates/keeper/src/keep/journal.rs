//! The keeper's writes: to the run's stream, and from there to the Task's.

use baton_core::failure::{Context, Failure};
use baton_core::run::machine::Input;
use baton_core::run::{Event, Run, Spec};
use baton_ledger::{Append, Appended, Ledger};
use baton_tasks::kept;

use super::log;
use super::site::Site;

pub struct Journal {
    pub ledger: Ledger,
    /// The first event of a new run. It is written with the next, so that a run that could not
    /// start never exists.
    unwritten: Option<Event>,
}

impl Journal {
    pub fn blank(ledger: Ledger, spec: Box<Spec>) -> Self {
        Self { ledger, unwritten: Some(Event::Created(spec)) }
    }

    /// Rebuilds the run's listing, since that may be what sent for a keeper.
    pub fn continuing(ledger: Ledger, run: &Run) -> Result<Self, Failure> {
        let mut journal = Self { ledger, unwritten: None };
        journal.append(&[], run)?;
        Ok(journal)
    }

    pub fn is_blank(&self) -> bool {
        self.unwritten.is_some()
    }

    /// `run` has `events` folded in already.
    pub fn commit(&mut self, events: &[Event], run: &Run) -> Result<(), Failure> {
        if events.is_empty() { Ok(()) } else { self.append(events, run) }
    }

    fn append(&mut self, events: &[Event], run: &Run) -> Result<(), Failure> {
        let first = self.unwritten.take();
        let drafts: Result<Vec<_>, _> = first.iter().chain(events).map(Event::draft).collect();
        let drafts = drafts.context("could not record an event")?;
        let expected = run.position - drafts.len() as u64;
        let append = Append { stream: run.stream, expected, key: None, drafts: &drafts };
        match self.ledger.append_run(append, run)? {
            Appended::Written { .. } => Ok(()),
            Appended::Repeated { .. } | Appended::Conflict => Err(Failure::new(format!(
                "something else has written to the record of {}",
                run.spec.id
            ))),
        }
    }

    /// Tells the Task what the run owes it. `None` if that is nothing.
    pub fn pay_task(&mut self, run: &Run, site: &Site) -> Option<Input> {
        let through = run.owed.last().filter(|_| !self.is_blank())?.position;
        let (mut task, mut ended_by, mut refusal) = (None, None, None);
        for owed in &run.owed {
            let applied = site.workspace().and_then(|workspace| {
                kept::apply(&mut self.ledger, &workspace, run.spec.task, &owed.key, &owed.entry)
            });
            match applied {
                // Only the last entry can be about the Session that is open now.
                Ok(applied) => (task, ended_by) = (Some(applied.number), applied.ended_elsewhere),
                Err(failure) => {
                    log(format_args!("the Task refused {}: {failure}", owed.key));
                    refusal = Some(failure);
                }
            }
        }
        Some(Input::TaskSynced { through, task, ended_by, refusal })
    }
}
