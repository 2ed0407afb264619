//! All that Tasks need from a store, so that a server can replace the embedded ledger.

use baton_core::ids::{StreamId, TaskNumber};
use baton_core::project::ProjectKey;
use baton_core::record::{Head, Record};
use baton_core::task::Summary;
use jiff::Timestamp;

use crate::{Append, Appended, Error};

/// A Task as a project lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TaskRow {
    pub stream: StreamId,
    pub number: TaskNumber,
    /// The stored summary, or `None` if it is missing or damaged. It can be rebuilt from the stream.
    pub summary: Option<Summary>,
    pub updated: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskFilter {
    All,
    /// The Tasks whose summary is active or missing.
    Active,
    Number(TaskNumber),
    Stream(StreamId),
}

/// The project and the summary under which a write lists its Task. They are stored in the write's
/// transaction.
#[derive(Clone, Copy, Debug)]
pub struct Listing<'a> {
    /// A Task that is new to the project gets the project's next number.
    pub project: &'a ProjectKey,
    pub summary: &'a Summary,
}

pub trait TaskStore {
    /// The store's clock, which dates every event and so measures every Session's silence.
    fn now(&mut self) -> Result<Timestamp, Error>;

    /// A project's Tasks, by number.
    fn tasks(&mut self, project: &ProjectKey, filter: TaskFilter) -> Result<Vec<TaskRow>, Error>;

    /// Visits a stream's records in order, all as of one moment, and returns its stored head.
    fn read_task(
        &mut self,
        stream: StreamId,
        visit: &mut dyn FnMut(Record<'_>),
    ) -> Result<Head, Error>;

    fn append_task(&mut self, append: Append<'_>, listing: Listing<'_>) -> Result<Appended, Error>;

    /// Stores another store's records as they are, after `expected`, and the listing with them.
    /// With no records, this rebuilds the listing. Returns false if the stream has moved on.
    fn restore_task(
        &mut self,
        stream: StreamId,
        expected: u64,
        records: &[Record<'_>],
        listing: Listing<'_>,
    ) -> Result<bool, Error>;
}
