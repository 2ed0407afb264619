//! `lk pr`, and what `lk run --pr` makes sure of before the run starts.

use baton_core::failure::Failure;
use baton_core::forge::PullRequestState;
use baton_core::ids::{CommitId, RunId};
use baton_core::run::wire::Order;
use baton_core::run::{Event, ProofReport, PullRequestLink, PullRequestOptions, Run, State};
use baton_forge::PullRequest;
use baton_workspace::Workspace;
use serde::Serialize;

use super::error::{Attempt, PullRequestError};
use super::state::{Connected, link_to};
use super::step::{Done, Request, Step};
use crate::Runs;
use crate::forge::ForgeRemote;
use crate::orders::check_text;

/// What `lk pr --json` prints.
#[derive(Clone, Debug, Serialize)]
pub struct Published {
    pub run: RunId,
    #[serde(flatten)]
    pub link: PullRequestLink,
    pub draft: bool,
    /// This command opened it.
    pub opened: bool,
    /// The commit that this command pushed.
    pub pushed: Option<CommitId>,
    /// Its `current` is about what is pushed. `None` also while the run is not at rest.
    pub proof: Option<ProofReport>,
    pub followed: bool,
    pub landed: Option<CommitId>,
}

impl Runs {
    /// Opens the run's pull request, or brings it and the run's record up to date.
    pub fn pull_request(
        &mut self,
        id: RunId,
        options: &PullRequestOptions,
    ) -> Result<Published, Failure> {
        options.title.iter().try_for_each(|title| check_text("title", title))?;
        self.withhold_tokens();
        let run = self.masked_run(id)?;
        run.require_started()?;
        if run.pull_request.target.is_none() && !run.state().has_ended() {
            return Err(not_ended(&run));
        }
        let forge = self.forge_of(&run).map_err(|error| self.explained(error, &run))?;
        let mut connected = Connected::new(self, &forge, run);
        let done = connected.publish_by_hand(options).map_err(PullRequestError::into_failure)?;
        let is_open = done.pull_request.state == PullRequestState::Open;
        if options.draft && is_open && !done.pull_request.is_draft {
            connected.runs.frontend.warn(
                "it is no draft: `--draft` is for a new pull request, where the forge has drafts",
            );
        }
        if options.follow && is_open {
            connected.start_following(options).map_err(PullRequestError::into_failure)?;
        }
        let run = connected.run;
        Ok(Published {
            run: id,
            link: link_to(&done.pull_request),
            draft: done.pull_request.is_draft,
            opened: done.is_new,
            pushed: done.pushed,
            proof: done.judged.and_then(|judged| judged.proof),
            followed: run.pull_request.following.is_some(),
            landed: run.work.landed.filter(|_| !is_open),
        })
    }

    /// Stops following the run's pull request and pushing to it unasked, and drops the comment and
    /// the labels that it owes. Returns whether it did any of that.
    pub fn unfollow(&mut self, id: RunId) -> Result<bool, Failure> {
        let run = self.read(id)?;
        let skipped = || Some("the person stopped it".into());
        let dropped = |effect| Event::SafeOutputFinished { effect, skipped: skipped() };
        let mut events: Vec<_> = run.due_safe_outputs().map(dropped).collect();
        if run.pull_request.automatic.is_some() {
            let solved = Event::PullRequestProblem { cause: None, gives_up: false };
            events.extend([Event::PullRequestUnfollowed, solved]);
        }
        if events.is_empty() {
            return Ok(false);
        }
        self.record(id, events).map(|_| true)
    }

    /// Finds out now what would keep a pull request from being opened hours later. A workflow's run
    /// goes ahead without a token, since nobody is there to start it again.
    pub(crate) fn prepare_pull_request(
        &mut self,
        options: PullRequestOptions,
        is_workflow: bool,
        here: &Workspace,
    ) -> Result<PullRequestOptions, Failure> {
        let host = ForgeRemote::list(here, None, &self.env)?.swap_remove(0).fetches.host;
        match self.forge(here) {
            Err(failure) if is_workflow => {
                self.frontend.warn(&format!("its pull request will have to wait: {failure}"))
            }
            connected => drop(connected?),
        }
        Ok(PullRequestOptions { host: Some(host), ..options })
    }

    /// An untrusted `forge.kind` looks like a missing token, so the config's warnings are shown.
    fn explained(&mut self, error: PullRequestError, run: &Run) -> Failure {
        let config = baton_config::Config::load(&self.home, &run.spec.project);
        config.iter().flat_map(|config| &config.warnings).for_each(|it| self.frontend.warn(it));
        error.into_failure()
    }
}

impl Connected<'_> {
    fn publish_by_hand(&mut self, options: &PullRequestOptions) -> Attempt<Done> {
        let (id, request) = (self.id(), Request { options, is_automatic: false, base: None });
        let mut has_merged = false;
        loop {
            match self.publish(&request)? {
                Step::Done(done) => return Ok(*done),
                Step::NotEnded(Some(found)) if !has_merged || options.follow => {
                    return Ok(self.as_it_is(found));
                }
                Step::NotEnded(_) => return Err(not_ended(&self.run).into()),
                Step::MergeBase { failure, .. } => return Err(failure.into()),
                Step::MergeOthers(update) if !has_merged => {
                    self.runs.order(id, Order::Update(update))?;
                    has_merged = true;
                    if !options.follow {
                        self.wait_for_merge()?;
                    }
                }
                Step::MergeOthers(_) | Step::Check { .. } | Step::NotAllowed => {
                    let problem = format!(
                        "nothing was pushed, because {id} still lacks commits that others have pushed"
                    );
                    return Err(Failure::new(problem)
                        .hint(format!("`lk pr {id}` tries again"))
                        .into());
                }
            }
        }
    }

    /// Waits for the check, and for the agent if it has a conflict to resolve.
    fn wait_for_merge(&mut self) -> Attempt {
        let (id, is_at_rest) =
            (self.id(), |run: &Run| run.state() != State::Running && !run.outbox.is_flushing());
        if self.runs.read(id)?.state().has_ended() {
            return Ok(());
        }
        self.runs
            .frontend
            .say_waiting(&format!("Waiting for {id} to complete with those commits."));
        match self.runs.follow_until(id, None, is_at_rest, |_, _| ())? {
            Some(run) if run.state() != State::Completed => {
                let problem =
                    format!("nothing was pushed, because {id} is {} after the merge", run.state());
                Err(Failure::new(problem)
                    .hint(format!("`lk show {id}` says why; then `lk pr {id}` again"))
                    .into())
            }
            _ => Ok(()),
        }
    }

    fn as_it_is(&mut self, pull_request: PullRequest) -> Done {
        let (id, state) = (self.id(), self.run.state());
        self.runs.frontend.say(&format!("{id} is {state}, so nothing is pushed now."));
        Done { pull_request, is_new: false, pushed: None, judged: None }
    }

    fn start_following(&mut self, options: &PullRequestOptions) -> Attempt {
        // What people make of the title from here on stays.
        let options = PullRequestOptions { title: None, ..options.clone() };
        let _lock = self.lock()?;
        let known = &self.run.pull_request;
        let is_pushed = |last| {
            known
                .pushed
                .last()
                .is_some_and(|push| self.here.reaches(&push.work, last).unwrap_or(false))
        };
        let is_due = self.run.state() == State::Completed
            && !self.run.work.last_commit.as_ref().is_some_and(is_pushed);
        let follower = self.runs.reserve_follower(self.id())?;
        self.record([Event::PullRequestFollowed { options, is_due }])?;
        Ok(follower.start(&self.runs.forge_env)?)
    }
}

fn not_ended(run: &Run) -> Failure {
    let (id, state) = (run.spec.id, run.state());
    Failure::new(format!("{id} is {state}, and only a run that has ended can open a pull request"))
        .hint(format!("`lk wait {id}` waits for it; `lk run --pr` opens one by itself"))
}
