//! A team's server, as one clone sees it.

use baton_config::Home;
use baton_core::failure::Failure;
use baton_core::ids::StreamId;
use baton_core::project::ProjectKey;
use baton_core::record::{Head, Record};
use baton_ledger::{Append, Appended, Error, Listing, Server, TaskFilter, TaskRow, TaskStore, Url};
use jiff::Timestamp;

use super::identity::{Identity, Resolved};

/// The team's store for one project. It uses the team's project key, whatever local key a call gives.
pub struct TeamStore {
    server: Server,
    pub resolved: Resolved,
}

impl TeamStore {
    pub(super) fn open(url: &Url, identity: &Identity, home: &Home) -> Result<Self, Failure> {
        let mut server = Server::open(url)?;
        Ok(Self { resolved: identity.resolve(&mut server, home)?, server })
    }

    /// Tells the server of this clone. This is done only before a write, so that the server does
    /// not learn of every repository that a hook runs in.
    fn register_clone(&mut self) -> Result<(), Error> {
        self.resolved.unregistered.iter().try_for_each(|clone| self.server.add_clone(clone))?;
        self.resolved.unregistered = None;
        Ok(())
    }
}

impl TaskStore for TeamStore {
    fn now(&mut self) -> Result<Timestamp, Error> {
        self.server.now()
    }

    fn tasks(&mut self, _: &ProjectKey, filter: TaskFilter) -> Result<Vec<TaskRow>, Error> {
        self.server.tasks(&self.resolved.project, filter)
    }

    fn read_task(
        &mut self,
        stream: StreamId,
        visit: &mut dyn FnMut(Record<'_>),
    ) -> Result<Head, Error> {
        self.server.read_task(stream, visit)
    }

    fn append_task(&mut self, append: Append<'_>, listing: Listing<'_>) -> Result<Appended, Error> {
        self.register_clone()?;
        self.server.append_task(append, Listing { project: &self.resolved.project, ..listing })
    }

    fn restore_task(
        &mut self,
        stream: StreamId,
        expected: u64,
        records: &[Record<'_>],
        listing: Listing<'_>,
    ) -> Result<bool, Error> {
        self.register_clone()?;
        let listing = Listing { project: &self.resolved.project, ..listing };
        self.server.restore_task(stream, expected, records, listing)
    }
}
