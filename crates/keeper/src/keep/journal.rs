//! The keeper's writes to its run's stream.

use baton_core::evidence::Secrets;
use baton_core::failure::{Context, Failure};
use baton_core::launch::Environment;
use baton_core::run::{Event, Run, Spec};
use baton_ledger::{Append, Appended, Ledger};

pub struct Journal {
    pub ledger: Ledger,
    /// The first event of a new run. It is written with the next, so that a run that could not
    /// start never exists.
    unwritten: Option<Event>,
    /// The secrets that are marked in the stream so far.
    marked: Secrets,
}

impl Journal {
    pub fn blank(ledger: Ledger, spec: Box<Spec>) -> Self {
        Self { ledger, unwritten: Some(Event::Created(spec)), marked: Secrets::default() }
    }

    /// Rebuilds the run's listing, since that may be what sent for a keeper.
    pub fn continuing(ledger: Ledger, run: &Run) -> Result<Self, Failure> {
        let mut journal = Self { ledger, unwritten: None, marked: run.marked.clone() };
        journal.append(&[], run, &Secrets::default())?;
        Ok(journal)
    }

    pub fn is_blank(&self) -> bool {
        self.unwritten.is_some()
    }

    /// `run` has `events` folded in already. The secrets of `env` are marked in them.
    pub fn commit(
        &mut self,
        events: &[Event],
        run: &Run,
        env: &Environment,
    ) -> Result<(), Failure> {
        if events.is_empty() { Ok(()) } else { self.append(events, run, &Secrets::of(env)) }
    }

    fn append(&mut self, events: &[Event], run: &Run, env: &Secrets) -> Result<(), Failure> {
        let first = self.unwritten.take();
        let drafts: Result<Vec<_>, _> = first.iter().chain(events).map(Event::draft).collect();
        let mut drafts = drafts.context("could not record an event")?;
        drafts.iter_mut().for_each(|draft| self.marked.mark(&mut draft.body, env));
        // The listing is masked by these, and the keeper's own fold does not see them.
        let listed =
            (!self.marked.is_empty()).then(|| Run { marked: self.marked.clone(), ..run.clone() });
        let expected = run.position - drafts.len() as u64;
        let append = Append { stream: run.stream, expected, key: None, drafts: &drafts };
        match self.ledger.append_run(append, listed.as_ref().unwrap_or(run))? {
            Appended::Written { .. } => Ok(()),
            Appended::Repeated { .. } | Appended::Conflict => Err(Failure::new(format!(
                "something else has written to the record of {}",
                run.spec.id
            ))),
        }
    }
}
