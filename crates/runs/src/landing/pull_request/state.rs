//! What every step on a pull request works with, and keeping the run's record of it up to date.

use std::time::Duration;

use baton_config::Config;
use baton_core::failure::{Context, Failure};
use baton_core::forge::PullRequestState;
use baton_core::ids::RunId;
use baton_core::run::wire::Order;
use baton_core::run::{Event, Item, NoteCause, PullRequestLink, PullRequestTarget, Run};
use baton_forge::PullRequest;
use baton_platform::lock::{self, Lock};
use baton_workspace::Workspace;

use super::error::{Attempt, PullRequestError};
use crate::forge::{ForgeRemote, ProjectForge};
use crate::{RunReader, Runs, worktrees};

const LOCK_POLL: Duration = Duration::from_millis(20);

/// One run and its forge.
pub(super) struct Connected<'a> {
    pub runs: &'a mut Runs,
    pub forge: &'a ProjectForge,
    /// Masked, and read again after each record.
    pub run: Run,
    /// The project's main checkout.
    pub here: Workspace,
}

impl RunReader {
    pub(super) fn forge_of(&self, run: &Run) -> Attempt<ProjectForge> {
        let (here, known) = (worktrees::checkout(&run.spec), &run.pull_request);
        let remotes =
            ForgeRemote::list(&here, known.target.as_ref().map(|it| &*it.push_remote), &self.env)?;
        let asked_for = known.automatic.as_ref().and_then(|options| options.host.as_ref());
        let at_start = run.spec.workflow.as_ref().and_then(|it| it.safe_outputs.host.as_ref());
        let host = known.target.as_ref().map(|target| &target.host).or(asked_for).or(at_start);
        let now = &remotes[0].fetches.host;
        if let Some(host) = host.filter(|host| *host != now) {
            let (id, remote) = (run.spec.id, &remotes[0].git.name);
            return Err(PullRequestError::Final(
                Failure::new(format!(
                    "the work of {id} belongs on {host}, but the remote {remote} now leads to {now}"
                ))
                .hint("`git remote -v` shows the remotes, and `git remote set-url` changes one"),
            ));
        }
        let config = Config::load(&self.home, here.project()).map_err(Failure::from)?;
        Ok(self.connect(remotes, &config)?)
    }
}

impl Runs {
    pub(super) fn record(&mut self, id: RunId, events: Vec<Event>) -> Result<Run, Failure> {
        Ok(self.order(id, Order::Record(events))?.run)
    }
}

impl<'a> Connected<'a> {
    pub fn new(runs: &'a mut Runs, forge: &'a ProjectForge, run: Run) -> Self {
        Self { runs, forge, here: worktrees::checkout(&run.spec), run }
    }

    pub fn id(&self) -> RunId {
        self.run.spec.id
    }

    /// Waits until no other process works on the pull request, and reads the run as it is then.
    pub fn lock(&mut self) -> Attempt<Lock> {
        let files = self.runs.home.run(self.id());
        let path = files.pull_request_lock();
        files.create()?;
        loop {
            let failed = format_args!("could not lock {}", path.display());
            if let Some(lock) = lock::try_take(&path).context(failed)? {
                self.run = self.runs.masked_run(self.id())?;
                return Ok(lock);
            }
            std::thread::sleep(LOCK_POLL);
        }
    }

    pub fn record(&mut self, events: impl Into<Vec<Event>>) -> Attempt {
        self.run = self.runs.record(self.id(), events.into())?;
        Ok(())
    }

    /// Reads the run's pull request, if it has one, and records what has become of it.
    pub fn refresh(&mut self) -> Attempt<Option<(PullRequestTarget, PullRequest)>> {
        let known = &self.run.pull_request;
        let Some(target) = known.target.clone() else { return Ok(None) };
        let found = match &known.link {
            Some(link) => Some(self.forge.api.pull_request(&target.repo, link.number)?),
            // It may have been opened by a process that did not live to record that.
            None if !known.pushed.is_empty() => {
                let PullRequestTarget { repo, head_repo, branch, .. } = &target;
                self.forge.api.pull_requests_from(repo, head_repo, branch)?.pop()
            }
            None => None,
        };
        let Some(found) = found else { return Ok(None) };
        self.note_state(&found)?;
        // Somebody may have given it another base.
        Ok(Some((PullRequestTarget { base: found.base.clone(), ..target }, found)))
    }

    pub fn note_state(&mut self, found: &PullRequest) -> Attempt {
        let link = link_to(found);
        if self.run.pull_request.link.as_ref() == Some(&link) {
            return Ok(());
        }
        let mut events = vec![Event::PullRequestSeen(link)];
        if found.state != PullRequestState::Open {
            events.extend(self.problem_solved());
        }
        match found.state {
            PullRequestState::Merged => events.extend(self.merged(found)?),
            PullRequestState::Closed if self.run.pull_request.following.is_some() => {
                let (id, url) = (self.id(), &found.url);
                let text = format!("The pull request of {id} was closed without a merge: {url}");
                events.push(Event::ItemOpened(Item::note(text, Some(NoteCause::PullRequest))));
            }
            _ => {}
        }
        self.record(events)
    }

    pub fn problem_solved(&self) -> Option<Event> {
        let solved = Event::PullRequestProblem { cause: None, gives_up: false };
        self.run.pull_request.problem.is_some().then_some(solved)
    }

    /// Ends the Task, and returns the events that say that the work has landed.
    fn merged(&mut self, found: &PullRequest) -> Attempt<Vec<Event>> {
        let (id, known) = (self.id(), &self.run.pull_request);
        let pushes = || known.pushed.iter().chain(&known.pushing);
        let push = pushes().rfind(|push| push.commit == found.head).or(known.pushed.last());
        let is_as_pushed = push.is_some_and(|push| push.commit == found.head);
        let Some(work) = push.map(|push| push.work.clone()) else { return Ok(Vec::new()) };
        let commit = found.merge_commit.clone().unwrap_or(found.head.clone());
        let mut events = vec![Event::Landed { commit: commit.clone(), work: work.clone() }];
        let holds_all = match &self.run.work.last_commit {
            Some(last) if *last == work || self.here.reaches(&work, last)? => true,
            last => last.is_some() && *last == known.merged_in.clone().map(|it| it.work),
        };
        if !is_as_pushed {
            events.push(note(format!("Others changed {} before it was merged, so what landed is not what {id} pushed, and its proof is not of that.", found.url)));
        }
        if holds_all && self.run.state().has_ended() {
            self.runs.end_task_of_merged(&self.run, &work, (&commit, is_as_pushed), &self.here)?;
        } else {
            events.push(note(format!(
                "{} was merged without the latest work of {id}. `lk pr {id}` opens another pull request for that.",
                found.url
            )));
        }
        Ok(events)
    }
}

pub(super) fn link_to(found: &PullRequest) -> PullRequestLink {
    PullRequestLink { number: found.number, url: found.url.clone(), state: found.state }
}

pub(super) fn note(text: String) -> Event {
    Event::ItemOpened(Item::note(text, None))
}
