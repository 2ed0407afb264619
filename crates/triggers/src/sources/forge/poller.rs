//! One poll of a project's forge for all its workflows, which share the requests. It waits on the
//! network, so it runs on a thread of its own.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use baton_config::{Config, ForgeConfig};
use baton_core::failure::Failure;
use baton_core::forge::RepoName;
use baton_core::forge_event::EventKind;
use baton_forge::Error;
use baton_runs::RunReader;
use jiff::Timestamp;

use super::connection::Connection;
use super::mark::Feed;
use super::selection::{Listing, Selection};
use super::subscription::Subscription;
use crate::context::DaemonContext;

const MAX_BACKOFF: Duration = Duration::from_secs(5 * 60);

pub struct Poller {
    host: DaemonContext,
    root: PathBuf,
    connection: Option<Connection>,
    /// How many polls in a row have read nothing.
    failures: u32,
}

/// When to poll again.
#[derive(Clone, Copy)]
pub struct Pause {
    pub usual: Duration,
    /// What the forge has asked for.
    pub least: Duration,
}

/// The feeds of one repository that one call reads, by the index of their subscription.
type Readers = BTreeMap<usize, Vec<Feed>>;

struct Poll<'a> {
    connection: &'a mut Connection,
    reader: &'a RunReader,
    subscriptions: &'a mut [Subscription],
    has_read: bool,
}

impl Poller {
    pub fn new(host: DaemonContext, root: PathBuf) -> Self {
        Self { host, root, connection: None, failures: 0 }
    }

    /// Moves the subscriptions' marks, and adds what it finds to them.
    pub fn poll(&mut self, subscriptions: &mut [Subscription]) -> Pause {
        subscriptions.iter_mut().for_each(|it| it.mark.status.problems.clear());
        let mut pause =
            Pause { usual: ForgeConfig::default().triggers_interval, least: Duration::ZERO };
        self.failures += 1;
        if let Err(failure) = self.try_poll(subscriptions, &mut pause) {
            subscriptions.iter_mut().for_each(|it| it.add_problem(&failure));
        }
        let backoff = pause.usual.saturating_mul(1 << self.failures.saturating_sub(1).min(16));
        Pause { usual: backoff.min(MAX_BACKOFF).max(pause.usual).max(pause.least), ..pause }
    }

    fn try_poll(
        &mut self,
        subscriptions: &mut [Subscription],
        pause: &mut Pause,
    ) -> Result<(), Failure> {
        let DaemonContext { home, env, .. } = &self.host;
        let reader = RunReader::open(home.clone(), env.clone(), self.root.clone())?;
        let checkout = reader.here()?;
        let config = Config::load(home, checkout.project())?.forge;
        pause.usual = config.triggers_interval;
        let mut connection = Connection::open(self.connection.take(), checkout, config.kind, env)?;
        let mut poll =
            Poll { connection: &mut connection, reader: &reader, subscriptions, has_read: false };
        let polled = poll.run();
        if poll.has_read && polled.is_ok() {
            self.failures = 0;
        }
        pause.least = connection.api.poll_interval().unwrap_or_default();
        if let Err(Error::RateLimited { wait, .. }) = &polled {
            pause.least = pause.least.max(*wait);
        }
        // The token is then looked up again, so `gh auth login` is enough.
        if !matches!(polled, Err(Error::BadToken { .. })) {
            self.connection = Some(connection);
        }
        Ok(polled?)
    }
}

impl Poll<'_> {
    /// An error is one that every further request would meet too.
    fn run(&mut self) -> baton_forge::Result<()> {
        self.connection.sign_in()?;
        for (repo, calls) in self.plan().into_values() {
            let present = self.connection.api.repository(&repo).map(|found| found.name);
            let everybody = calls.values().flat_map(Readers::keys).copied().collect();
            let Some(present) = self.unless_refused(present, everybody)? else { continue };
            let read_at = Timestamp::now() + self.connection.api.clock_skew();
            let remote = self.connection.remote_of([&repo, &present]);
            let mut listing = Listing { repo: present, remote, read_at, events: Vec::new() };
            for readers in calls.values() {
                let read = self.read(&mut listing, readers);
                let read = self.unless_refused(read, readers.keys().copied().collect())?;
                self.has_read |= read.is_some();
            }
        }
        Ok(())
    }

    /// The calls for each repository. Pushes and CI runs have their own, since a token may lack the
    /// right to read just those.
    fn plan(&self) -> BTreeMap<String, (RepoName, BTreeMap<Option<EventKind>, Readers>)> {
        let mut repos = BTreeMap::new();
        for (index, subscription) in self.subscriptions.iter().enumerate() {
            for feed in subscription.feeds() {
                let repo = feed.repo.as_ref().unwrap_or(self.connection.origin()).clone();
                let entry = repos.entry(repo.to_string().to_lowercase());
                let (_, calls) = entry.or_insert((repo, BTreeMap::<_, Readers>::new()));
                let call = calls.entry(Some(feed.kind).filter(|kind| !kind.has_issue()));
                call.or_default().entry(index).or_default().push(feed);
            }
        }
        repos
    }

    fn read(&mut self, listing: &mut Listing, readers: &Readers) -> baton_forge::Result<()> {
        let (mut kinds, mut since) = (Vec::new(), Timestamp::MAX);
        for (index, feeds) in readers {
            let mark = &mut self.subscriptions[*index].mark;
            mark.set_clock(self.connection.api.clock_skew());
            kinds.extend(feeds.iter().map(|feed| feed.kind));
            since = feeds.iter().map(|feed| mark.start(feed)).fold(since, Ord::min);
        }
        listing.events = self.connection.api.events(&listing.repo, &kinds, since)?;
        for (index, feeds) in readers {
            let (connection, subscription) =
                (&mut *self.connection, &mut self.subscriptions[*index]);
            Selection { connection, reader: self.reader, listing, subscription }.run(feeds)?;
        }
        Ok(())
    }

    /// Turns an error that concerns only some subscriptions into a problem of theirs.
    fn unless_refused<T>(
        &mut self,
        result: baton_forge::Result<T>,
        concerned: Vec<usize>,
    ) -> baton_forge::Result<Option<T>> {
        match result {
            Err(error @ (Error::NotFound { .. } | Error::Refused { .. })) => {
                let failure = Failure::from(error);
                concerned.into_iter().for_each(|it| self.subscriptions[it].add_problem(&failure));
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}
