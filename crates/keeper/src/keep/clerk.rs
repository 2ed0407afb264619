//! The keeper's dealings with its run's Task: paying what the run owes it, and serving the agent.
//!
//! Whatever may need the network happens on a thread, so that no tool call waits for it. Payments
//! are idempotent, so a thread that needs them made first simply makes them too.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use baton_core::failure::Failure;
use baton_core::ids::{CommitId, SessionId, StreamId};
use baton_core::run::machine::{Flushed, Input};
use baton_core::run::{OutboxEntry, Phase, Run, sync_refs};
use baton_core::task::{Entry, SessionState};
use baton_ledger::{Ledger, TaskFilter, TaskStore};
use baton_tasks::{Store, run_bridge};
use baton_workspace::Workspace;

use super::arrivals::{Arrival, Post};
use super::site::Site;

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(30);
/// The waits before the tries of one push.
const PUSH_WAITS: [Duration; 3] = [Duration::ZERO, Duration::from_secs(1), Duration::from_secs(3)];
/// How often a live run looks whether somebody has ended its Session.
const LOOKOUT: Duration = Duration::from_secs(10);

/// All that a thread needs in order to reach the run's Task.
pub struct Errand {
    place: Place,
    workspace: Workspace,
    task: StreamId,
    owed: Vec<OutboxEntry>,
    push: Option<Push>,
}

struct Push {
    remote: String,
    commit: CommitId,
    to_ref: String,
}

enum Place {
    Local(PathBuf),
    Shared(Store),
}

impl Errand {
    pub fn new(run: &Run, site: &Site) -> Result<Self, Failure> {
        let task = run.spec.task;
        let has_stopped = run
            .outbox
            .entries
            .iter()
            .any(|owed| matches!(owed.entry, Entry::Commit { .. } | Entry::EndSession { .. }));
        let due =
            site.config.team.remote.clone().zip(run.work.unpushed.clone()).filter(|_| has_stopped);
        let to_ref = format!("{}/{}", sync_refs(task), run.stream);
        Ok(Self {
            place: site
                .shared_store()?
                .map_or_else(|| Place::Local(site.home.ledger()), Place::Shared),
            workspace: site.workspace()?,
            task,
            owed: run.outbox.entries.clone(),
            push: due.map(|(remote, (commit, _))| Push { remote, commit, to_ref }),
        })
    }

    fn open(&self) -> Result<Box<dyn TaskStore + Send>, Failure> {
        match &self.place {
            Place::Local(path) => Ok(Box::new(Ledger::open(path)?)),
            Place::Shared(store) => store.open(),
        }
    }

    /// Runs `act` on a Task that knows of the run's present Session.
    pub fn with_store<T>(
        &self,
        act: impl FnOnce(&mut dyn TaskStore, &Workspace) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let mut store = self.open()?;
        self.pay(&mut *store)?;
        act(&mut *store, &self.workspace)
    }

    /// Fails only where another try can help.
    fn pay(&self, store: &mut dyn TaskStore) -> Result<Flushed, Failure> {
        let mut payment = Flushed::default();
        for OutboxEntry { key, position, entry } in &self.owed {
            match run_bridge::apply(store, &self.workspace, self.task, key, entry) {
                Ok(applied) => {
                    payment.task = Some(applied.number);
                    payment.ended = entry.session().zip(applied.ended_elsewhere).or(payment.ended);
                }
                Err(failure) if failure.kind.is_retryable() => return Err(failure),
                Err(failure) => payment
                    .complaints
                    .push(format!("The run's Task could not be brought up to date: {failure}")),
            }
            payment.through = *position;
        }
        Ok(payment)
    }

    fn push(&self) -> Option<Input> {
        let Push { remote, commit, to_ref } = self.push.as_ref()?;
        let mut failure = None;
        for wait in PUSH_WAITS {
            std::thread::sleep(wait);
            failure = self
                .workspace
                .push_commit(remote, commit, &format!("+{to_ref}"))
                .err()
                .map(Failure::from);
            if failure.is_none() {
                break;
            }
        }
        let failure = failure.map(|failure| {
            format!("its last checkpoint commit is only in this clone, until `git push REMOTE +{commit}:{to_ref}`: {failure}")
        });
        Some(Input::Pushed { commit: commit.clone(), failure })
    }

    /// By the listing alone, which is cheap and decides nothing.
    fn looks_ended(&self, session: SessionId) -> Option<bool> {
        let rows = self
            .open()
            .ok()?
            .tasks(&self.workspace.project().key, TaskFilter::Stream(self.task))
            .ok()?;
        let mut holders = rows.into_iter().next()?.summary?.holders.into_iter();
        Some(!holders.any(|holder| holder.session == session && holder.state == SessionState::Open))
    }
}

pub struct Clerk {
    paying: bool,
    /// When to try again, and how long that wait was.
    retry: Option<(Instant, Duration)>,
    next_look: Instant,
}

impl Clerk {
    pub fn new() -> Self {
        Self { paying: false, retry: None, next_look: Instant::now() + LOOKOUT }
    }

    /// Starts on what the run owes. The result is here at once where that needs no network.
    pub fn pay(
        &mut self,
        run: &Run,
        site: &Site,
        ledger: &mut Ledger,
        post: &Post,
    ) -> Option<Input> {
        if run.outbox.entries.is_empty()
            || self.paying
            || self.retry.is_some_and(|(at, _)| Instant::now() < at)
        {
            return None;
        }
        let result = match Errand::new(run, site) {
            Ok(errand @ Errand { place: Place::Local(_), push: None, .. }) => errand.pay(ledger),
            Ok(errand) => {
                self.paying = true;
                let post = post.clone();
                std::thread::spawn(move || {
                    // First, so that no Task names a commit that is still on its way.
                    errand.push().into_iter().for_each(|pushed| post.input(pushed));
                    post.send(Arrival::Flushed(
                        errand.open().and_then(|mut store| errand.pay(&mut *store)),
                    ));
                });
                return None;
            }
            Err(failure) => Err(failure),
        };
        Some(self.paid(result))
    }

    pub fn paid(&mut self, result: Result<Flushed, Failure>) -> Input {
        let wait = self.retry.map_or(FIRST_RETRY, |(_, last)| LONGEST_RETRY.min(last * 2));
        self.retry = result.is_err().then(|| (Instant::now() + wait, wait));
        self.paying = false;
        Input::Flushed(result)
    }

    pub fn look_out(&mut self, run: &Run, site: &Site, post: &Post) {
        if self.look_due(run).is_none_or(|at| Instant::now() < at) {
            return;
        }
        self.next_look = Instant::now() + LOOKOUT;
        let (Ok(errand), Some(session), post) =
            (Errand::new(run, site), run.outbox.session, post.clone())
        else {
            return;
        };
        std::thread::spawn(move || {
            if errand.looks_ended(session) == Some(true) {
                post.input(Input::SessionInDoubt);
            }
        });
    }

    fn look_due(&self, run: &Run) -> Option<Instant> {
        (run.status.phase == Phase::Live && run.outbox.entries.is_empty()).then_some(self.next_look)
    }

    /// How long until it has something to do.
    pub fn patience(&self, run: &Run) -> Option<Duration> {
        let retry = self.retry.filter(|_| !self.paying).map(|(at, _)| at);
        Some(retry.or(self.look_due(run))?.saturating_duration_since(Instant::now()))
    }
}
