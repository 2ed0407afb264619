//! The outbox worker: it flushes a run's entries to its Task, and tries again until that is done.

use std::sync::Arc;
use std::time::{Duration, Instant};

use baton_core::failure::Failure;
use baton_core::ids::CommitId;
use baton_core::run::machine::{Flushed, Input};
use baton_core::run::{Phase, Run, sync_refs};
use baton_core::task::Entry;
use baton_ledger::Ledger;
use baton_process::Limit;

use super::events::LoopEvent;
use super::jobs::Jobs;
use super::settings::Settings;
use super::task_access::TaskAccess;

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(30);
/// The limit of one exchange with a team's server.
const SERVER_TIMEOUT: Duration = Duration::from_secs(2 * 60);
/// The limit of one push, with all its tries.
const PUSH_TIMEOUT: Duration = Duration::from_secs(15 * 60);
/// The waits before the tries of one push.
const PUSH_WAITS: [Duration; 3] = [Duration::ZERO, Duration::from_secs(1), Duration::from_secs(3)];
/// How often a live run looks whether somebody has ended its Session.
const SESSION_POLL: Duration = Duration::from_secs(10);

pub struct OutboxWorker {
    is_flushing: bool,
    /// When to try again, and how long that wait was.
    retry: Option<(Instant, Duration)>,
    next_poll: Instant,
}

impl OutboxWorker {
    pub fn new() -> Self {
        Self { is_flushing: false, retry: None, next_poll: Instant::now() + SESSION_POLL }
    }

    /// Starts on the run's entries. The result is here at once where that needs no network.
    pub fn flush(
        &mut self,
        run: &Run,
        settings: &Arc<Settings>,
        ledger: &mut Ledger,
        jobs: &mut Jobs,
    ) -> Option<Input> {
        let is_too_soon = self.retry.is_some_and(|(at, _)| Instant::now() < at);
        if run.outbox.entries.is_empty() || self.is_flushing || is_too_soon {
            return None;
        }
        let (task, push) = (TaskAccess::new(run, settings), Push::due(run, settings));
        match settings.shared_store() {
            Err(failure) => return Some(self.flushed(Err(failure))),
            Ok(None) if push.is_none() => {
                return Some(self.flushed(task.flush(ledger, &Limit::default())));
            }
            Ok(_) => self.is_flushing = true,
        }
        let (settings, events) = (settings.clone(), jobs.events().clone());
        let timeout = SERVER_TIMEOUT + if push.is_some() { PUSH_TIMEOUT } else { Duration::ZERO };
        let work = move |limit: &Limit| {
            // First, so that no Task names a commit that is still on its way.
            if let Some(push) = push {
                events.send(push.run(&settings, &limit.at_most(PUSH_TIMEOUT)));
            }
            task.flush(&mut *task.open()?, limit)
        };
        jobs.start(None, timeout, work, |result| Some(LoopEvent::Flushed(result)));
        None
    }

    pub fn flushed(&mut self, result: Result<Flushed, Failure>) -> Input {
        let wait = self.retry.map_or(FIRST_RETRY, |(_, last)| LONGEST_RETRY.min(last * 2));
        self.retry = result.is_err().then(|| (Instant::now() + wait, wait));
        self.is_flushing = false;
        Input::Flushed(result)
    }

    /// Looks, when that is due, whether somebody has ended the run's Session.
    pub fn poll_session(&mut self, run: &Run, settings: &Arc<Settings>, jobs: &mut Jobs) {
        if self.poll_due(run).is_none_or(|at| Instant::now() < at) {
            return;
        }
        self.next_poll = Instant::now() + SESSION_POLL;
        let Some(session) = run.outbox.session else { return };
        let task = TaskAccess::new(run, settings);
        let report = |ended| (ended == Ok(true)).then(|| Input::SessionMayHaveEnded.into());
        jobs.start(None, SESSION_POLL, move |_| task.looks_ended(session), report);
    }

    fn poll_due(&self, run: &Run) -> Option<Instant> {
        (run.status.phase == Phase::Live && run.outbox.entries.is_empty()).then_some(self.next_poll)
    }

    /// How long until it has something to do.
    pub fn timeout(&self, run: &Run) -> Option<Duration> {
        let retry = self.retry.filter(|_| !self.is_flushing).map(|(at, _)| at);
        Some(retry.or(self.poll_due(run))?.saturating_duration_since(Instant::now()))
    }
}

/// The push of a checkpoint commit to a team's remote.
struct Push {
    remote: String,
    commit: CommitId,
    to_ref: String,
}

impl Push {
    /// A push is tried whenever the run has stopped or committed.
    fn due(run: &Run, settings: &Settings) -> Option<Self> {
        let mut entries = run.outbox.entries.iter().map(|queued| &queued.entry);
        entries.find(|entry| matches!(entry, Entry::Commit { .. } | Entry::EndSession { .. }))?;
        let (remote, (commit, _)) =
            settings.config.team.remote.clone().zip(run.work.unpushed.clone())?;
        Some(Self {
            remote,
            commit,
            to_ref: format!("{}/{}", sync_refs(run.spec.task), run.stream),
        })
    }

    fn run(self, settings: &Settings, limit: &Limit) -> Input {
        let Self { remote, commit, to_ref } = self;
        match credentials_in(&commit, settings, limit) {
            Ok(found) if found.is_empty() => {}
            found => {
                let why = found.map_or_else(
                    |failure| format!("it could not be searched for your credentials: {failure}"),
                    |found| format!("its history has a credential of yours: {}", found.join(", ")),
                );
                let failure = Some(format!("its last checkpoint commit was not pushed, as {why}"));
                return Input::Pushed { commit, failure };
            }
        }
        let attempt = || -> Result<(), Failure> {
            Ok(settings.workspace(limit)?.push_commit(&remote, &commit, &format!("+{to_ref}"))?)
        };
        let mut failure = None;
        for wait in PUSH_WAITS {
            std::thread::sleep(wait);
            failure = attempt().err();
            if failure.is_none() {
                break;
            }
        }
        let failure = failure.map(|failure| {
            format!(
                "its last checkpoint commit is only in this clone, until \
                 `git push REMOTE +{commit}:{to_ref}`: {failure}"
            )
        });
        Input::Pushed { commit, failure }
    }
}

/// The files with a credential of the person's that somebody has committed on the way to `commit`.
fn credentials_in(
    commit: &CommitId,
    settings: &Settings,
    limit: &Limit,
) -> Result<Vec<String>, Failure> {
    let Some(worktree) = &settings.context.spec.worktree else {
        return Ok(Vec::new());
    };
    let checkout = settings.checkout(limit)?;
    let head = checkout.head()?.unwrap_or_else(|| worktree.base.clone());
    Ok(checkout.kept_out_in_history(&head, commit, &worktree.kept_out, &worktree.checkout)?)
}
