//! Reading a run: each event is verified, then folded.

use baton_core::evidence::Secrets;
use baton_core::failure::{FailureKind, Hinted};
use baton_core::ids::{RunId, StreamId};
use baton_core::record::{Break, Chain, Record};
use baton_core::run::{Event, Run};

use crate::{Error, Ledger};

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("there is no {0}")]
    Unknown(RunId),
    #[error("the record of {run} failed verification")]
    Broken { run: RunId, source: Break },
    #[error("event {position} of {run} is one that this Baton does not know")]
    Unreadable { run: RunId, position: u64 },
    #[error(transparent)]
    Store(#[from] Error),
}

impl Hinted for RunError {
    fn hint(&self) -> Option<String> {
        match self {
            Self::Unknown(_) => Some("`lk runs` lists the runs".into()),
            Self::Broken { run, .. } => {
                Some(format!("its files and branch are untouched; `lk path {run}` finds them"))
            }
            Self::Unreadable { .. } => Some("upgrade Baton".into()),
            Self::Store(error) => error.hint(),
        }
    }

    fn kind(&self) -> FailureKind {
        if let Self::Store(error) = self { error.kind() } else { FailureKind::Other }
    }
}

/// One event, and the run with it folded in.
pub struct LoggedEvent<'a> {
    pub record: Record<'a>,
    pub event: &'a Event,
    pub run: &'a Run,
}

/// A place in a run's stream, from which reading can go on as the stream grows.
pub struct RunLog {
    id: RunId,
    chain: Chain,
    run: Option<Run>,
    /// `Some` if each event is masked before it is folded and visited.
    secrets: Option<Secrets>,
}

impl RunLog {
    /// Opens the run's stream before its first event.
    pub fn new(ledger: &Ledger, id: RunId) -> Result<Self, RunError> {
        let stream = ledger.run_stream(id)?.ok_or(RunError::Unknown(id))?;
        Ok(Self { id, chain: Chain::new(stream), run: None, secrets: None })
    }

    /// Masks every event that is read from now on, with its record's body. The run that comes of
    /// this is for showing: its check can't be run.
    pub fn masking(self, secrets: Secrets) -> Self {
        Self { secrets: Some(secrets), ..self }
    }

    /// Reads and verifies the whole run.
    pub fn read(ledger: &Ledger, id: RunId) -> Result<Run, RunError> {
        Self::new(ledger, id)?.into_run(ledger)
    }

    /// Reads to the end.
    pub fn into_run(mut self, ledger: &Ledger) -> Result<Run, RunError> {
        self.catch_up(ledger, |_| ())?;
        self.run.ok_or(RunError::Unknown(self.id))
    }

    pub fn stream(&self) -> StreamId {
        self.chain.stream()
    }

    /// The run as read so far, or `None` while the stream is empty.
    pub fn run(&self) -> Option<&Run> {
        self.run.as_ref()
    }

    /// Visits the events that have come since the last call.
    pub fn catch_up(
        &mut self,
        ledger: &Ledger,
        mut visit: impl FnMut(LoggedEvent<'_>),
    ) -> Result<(), RunError> {
        let mut result = Ok(());
        let stored = ledger.read_run(self.stream(), self.chain.head().position, &mut |record| {
            if result.is_ok() {
                result = self.fold(record, &mut visit);
            }
        })?;
        result?;
        self.chain.finish(stored).map_err(|source| RunError::Broken { run: self.id, source })
    }

    fn fold(
        &mut self,
        record: Record<'_>,
        visit: &mut impl FnMut(LoggedEvent<'_>),
    ) -> Result<(), RunError> {
        self.chain.follow(&record).map_err(|source| RunError::Broken { run: self.id, source })?;
        let mut marked = Secrets::default();
        let body = marked.take_marks(record.body);
        let masked = self.secrets.as_mut().map(|secrets| {
            secrets.extend(&marked);
            secrets.mask_json(&body)
        });
        let record = Record { body: masked.as_deref().unwrap_or(&body), ..record };
        let unreadable = || RunError::Unreadable { run: self.id, position: record.position };
        let event = Event::read(&record).ok_or_else(unreadable)?;
        let run = match (&mut self.run, &event) {
            (Some(run), _) => {
                run.apply(&event);
                run
            }
            (none, Event::Created(spec)) => {
                none.insert(Run::new(self.chain.stream(), (**spec).clone()))
            }
            (None, _) => return Err(unreadable()),
        };
        run.marked.extend(&marked);
        visit(LoggedEvent { record, event: &event, run });
        Ok(())
    }
}
