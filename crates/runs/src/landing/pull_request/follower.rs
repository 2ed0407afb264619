//! The follower: the process that looks after a run's pull request while nobody does. It is apart
//! from the keeper, so that the agents which it wakes get no token of the forge's.

use std::time::{Duration, Instant};

use baton_config::{Config, FollowConfig};
use baton_core::failure::Failure;
use baton_core::ids::RunId;
use baton_core::run::wire::Order;
use baton_core::run::{Event, Item, NoteCause, Run, SafeOutputKind};
use baton_forge::Error as ForgeError;
use baton_keeper::control;
use baton_ledger::{RunError, RunLog};
use jiff::Timestamp;

use super::error::{Attempt, PullRequestError};
use super::issue_outputs::IssueOutputs;
use super::poll::{is_in_round, spent};
use super::retry::Retry;
use super::state::Connected;
use crate::forge::ProjectForge;
use crate::{RECOVERY_WAIT, Resume, Runs};

/// How often the run's stream is read.
const TICK: Duration = Duration::from_millis(500);

impl Runs {
    /// Returns true once nothing is left to follow, and false if it leaves that to another process.
    pub(crate) fn follow_forge(&mut self, id: RunId) -> Result<bool, Failure> {
        Follower::new(self, id)?.run()
    }
}

struct Follower<'a> {
    runs: &'a mut Runs,
    id: RunId,
    log: RunLog,
    /// Kept between looks for what it has cached, and made anew after a failure.
    forge: Option<ProjectForge>,
    limits: FollowConfig,
    failures: u32,
    next_look: Instant,
    outputs: IssueOutputs,
}

impl<'a> Follower<'a> {
    fn new(runs: &'a mut Runs, id: RunId) -> Result<Self, Failure> {
        let log = runs.masked_log(id)?;
        Ok(Self {
            runs,
            id,
            log,
            forge: None,
            limits: FollowConfig::default(),
            failures: 0,
            next_look: Instant::now(),
            outputs: IssueOutputs::default(),
        })
    }

    fn read(&mut self) -> Result<Run, Failure> {
        self.log.catch_up(&self.runs.ledger, |_| ())?;
        Ok(self.log.run().ok_or(RunError::Unknown(self.id))?.clone())
    }

    fn run(mut self) -> Result<bool, Failure> {
        let asked_at = |run: &Run| run.pull_request.following.map(|following| following.since);
        let asked = asked_at(&self.read()?);
        loop {
            let run = self.read()?;
            // A run that this has set going has no token to give the next follower.
            if !run.needs_forge() && !run.will_need_forge() {
                return Ok(true);
            }
            // The person has asked again, perhaps with a new token.
            if asked_at(&run).is_some_and(|now| Some(now) != asked) {
                return Ok(false);
            }
            if let Some(kind) = self.outputs.due(&run) {
                match self.outputs.advance(self.runs, &run, kind)? {
                    true => continue,
                    false => return Ok(false),
                }
            }
            let is_needed = run.pull_request.needs_follower()
                && !run.safe_outputs.is_held(SafeOutputKind::CreatePullRequest);
            let is_urgent =
                run.pull_request.is_due && run.state().has_ended() && self.failures == 0;
            if !is_needed || (!is_urgent && Instant::now() < self.next_look) {
                self.watch_over(&run)?;
                std::thread::sleep(TICK);
                continue;
            }
            let result = self.look(run);
            let lacks_token =
                matches!(result, Err(PullRequestError::Forge(ForgeError::NoToken { .. })));
            let wait = result.map_or_else(|error| self.failed(error), Ok)?;
            // Any later command starts a follower with its own environment.
            if lacks_token {
                return Ok(false);
            }
            self.next_look = Instant::now() + wait;
        }
    }

    /// Keeps a round going through its keeper's death, stops one that has cost too much, and has a
    /// held effect settled when its time is up.
    fn watch_over(&mut self, run: &Run) -> Result<(), Failure> {
        let id = self.id;
        let result = if run.needs_keeper() && !control::has_keeper(&self.runs.home.run(id)) {
            self.runs.recover(RECOVERY_WAIT)
        } else if run.state().has_ended() && run.inbox.overdue(Timestamp::now()).is_some() {
            // An ended run has no keeper to watch the clock.
            self.runs.order(id, Order::Recover).map(drop)
        } else if let Some(why) = spent(run, &self.limits).filter(|_| is_in_round(run)) {
            self.runs.pause(id).and_then(|_| {
                let text = format!("{id} is paused in a round of its pull request: it {why}. `lk pr {id} --follow`, then `lk resume {id}`, allows as much again.");
                self.runs.record(id, vec![Event::ItemOpened(Item::note(text, Some(NoteCause::Stopped)))]).map(drop)
            })
        } else {
            if run.awaits_recovery() && self.failures == 0 {
                self.next_look = Instant::now();
            }
            Ok(())
        };
        result.err().iter().for_each(|failure| self.runs.frontend.warn(&failure.to_string()));
        Ok(())
    }

    /// Returns how long to wait before the next look.
    fn look(&mut self, run: Run) -> Attempt<Duration> {
        let (id, project) = (self.id, &run.spec.project);
        if !project.root.exists() {
            self.runs.record(id, vec![Event::PullRequestUnfollowed])?;
            return Err(PullRequestError::Final(Failure::new(format!(
                "the project of {id} is no longer at {}",
                project.root.display()
            ))));
        }
        let config = Config::load(&self.runs.home, project).map_err(Failure::from)?.forge;
        self.limits = config.follow;
        if run.awaits_recovery() {
            self.runs.resume(id, Resume::default())?;
            return Ok(Duration::ZERO);
        }
        let kept = self.forge.take().filter(|forge| forge.config == config);
        let forge = kept.map_or_else(|| self.runs.forge_of(&run), Ok)?;
        let due = run
            .pull_request
            .automatic
            .clone()
            .filter(|_| run.pull_request.is_due && run.state().has_ended());
        let mut connected = Connected::new(self.runs, &forge, run);
        let has_more = match &due {
            Some(options) => connected.publish_completed(options).map(|()| true)?,
            None => connected.poll()?,
        };
        if connected.run.pull_request.problem.as_ref().is_some_and(|problem| !problem.is_final) {
            connected.record(connected.problem_solved().into_iter().collect::<Vec<_>>())?;
        }
        let interval = self.limits.interval.max(forge.api.poll_interval().unwrap_or_default());
        (self.forge, self.failures) = (Some(forge), 0);
        Ok(if has_more { TICK } else { interval })
    }

    /// Tells the person where that is due, and returns how long to wait.
    fn failed(&mut self, error: PullRequestError) -> Result<Duration, Failure> {
        self.failures += 1;
        let retry = Retry::new(error, self.failures, self.limits.interval);
        self.runs.frontend.warn(&retry.failure.to_string());
        let known = self.read()?.pull_request;
        if let Some(problem) = retry.problem(self.id, &known) {
            self.runs.record(self.id, vec![problem])?;
        }
        if retry.gives_up(&known) {
            self.failures = 0;
        }
        Ok(retry.wait)
    }
}
