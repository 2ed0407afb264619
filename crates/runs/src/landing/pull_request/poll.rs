//! One look at a followed pull request, and what it sets going in the run.

use baton_config::FollowConfig;
use baton_core::failure::Failure;
use baton_core::forge::PullRequestState;
use baton_core::ids::CommitId;
use baton_core::run::wire::Order;
use baton_core::run::{
    Event, FeedbackId, Mode, Phase, PullRequestOptions, PullRequestTarget, Round, Run, State,
    Update,
};
use baton_core::text;
use baton_forge::PullRequest;

use super::branch::Tips;
use super::error::{Attempt, PullRequestError};
use super::feedback::{self, Feedback};
use super::state::{Connected, note};
use super::step::{Request, Step};
use crate::worktrees;

/// More comments than this for the person at one time make one note between them.
const NOTES_AT_ONCE: usize = 5;

impl Connected<'_> {
    /// Gives the pull request the work that the run has completed, or has the run do what that needs.
    pub fn publish_completed(&mut self, options: &PullRequestOptions) -> Attempt {
        let mut request = Request { options, is_automatic: true, base: None };
        loop {
            match self.publish(&request)? {
                Step::Done(_) | Step::NotEnded(_) | Step::NotAllowed => return Ok(()),
                Step::Check { commit, base } => {
                    self.runs.check_commit(self.id(), &commit)?;
                    request.base = Some(base);
                }
                Step::MergeOthers(update) => self.merge_others(update)?,
                Step::MergeBase { base, cause, failure } => {
                    self.merge_base(base, cause, failure)
                        .map_err(|it| PullRequestError::Final(it.into_failure()))?;
                }
            }
        }
    }

    /// Returns whether it has given the run something to do.
    pub fn poll(&mut self) -> Attempt<bool> {
        let _lock = self.lock()?;
        let Some((target, found)) =
            self.refresh()?.filter(|(_, it)| it.state == PullRequestState::Open)
        else {
            return Ok(false);
        };
        self.describe_others_push(&target, &found)?;
        let mut incoming = self.incoming(&target, &found)?;
        self.tell_person(
            &found,
            &incoming.for_person,
            "since it hears only those who can write to the repository",
        )?;
        if self.run.spec.mode == Mode::Attended {
            self.tell_person(
                &found,
                &std::mem::take(&mut incoming.for_agent),
                "since the run is attended",
            )?;
            return Ok(false);
        }
        if !self.is_ready_for_round()?
            || (incoming.for_agent.is_empty() && found.is_mergeable == Some(true))
        {
            return Ok(false);
        }
        self.begin_round(&target, &found, &incoming.for_agent)
    }

    fn is_ready_for_round(&self) -> Attempt<bool> {
        let (id, state, known) = (self.id(), self.run.state(), &self.run.pull_request);
        if state.has_ended() && state != State::Completed && known.unanswered.is_some() {
            let reason = self.run.status.reason.as_deref().unwrap_or_default();
            let problem = format!("{id} is {state} in the middle of a round: {reason}");
            return Err(Failure::new(problem)
                .hint(format!("`lk resume {id}` continues it"))
                .into());
        }
        Ok(state.has_ended() && !known.is_due)
    }

    fn begin_round(
        &mut self,
        target: &PullRequestTarget,
        found: &PullRequest,
        feedback: &[Feedback],
    ) -> Attempt<bool> {
        let tips = Tips { base: self.fetch_base(target)?, branch: self.fetch_own_branch(target)? };
        let conflicts =
            tips.branch.as_ref().map(|tip| self.here.conflicts(tip, &tips.base)).transpose()?;
        if feedback.is_empty() && conflicts.is_none_or(|files| files.is_empty()) {
            return Ok(false);
        }
        self.check_limits()?;
        let (id, base) = (self.id(), &target.base);
        if let Some(update) = self.others_commits(&self.work_commit()?, &tips, &target.branch)? {
            self.merge_others(update)?;
        } else if feedback.is_empty() {
            let failure = Failure::new(format!("it still conflicts with {base}"))
                .hint(format!("`lk take-over {id}` lets you resolve that"));
            self.merge_base(tips.base, format!("a conflict with {base}"), failure)?;
        } else {
            let (round, feedback) = feedback::round(found, feedback);
            self.runs.order(id, Order::Wake { round, feedback })?;
        }
        Ok(true)
    }

    fn work_commit(&self) -> Attempt<CommitId> {
        let worktree =
            self.run.spec.worktree.as_ref().ok_or_else(|| Failure::new("the run has no branch"))?;
        Ok(worktrees::last_commit(&self.run, worktree, &self.here)?)
    }

    /// Each commit is merged once. An agent that gives the merge up would do so again.
    fn merge_others(&mut self, update: Update) -> Attempt {
        let id = self.id();
        if update
            .others
            .as_ref()
            .zip(self.run.pull_request.merged_in.as_ref())
            .is_some_and(|(others, merged)| others.to == merged.commit)
        {
            let problem =
                format!("the agent of {id} has dropped {}, so nothing is pushed", update.name);
            return Err(PullRequestError::Final(
                Failure::new(problem).hint(format!("`lk pr {id}` merges that again")),
            ));
        }
        Ok(self.runs.order(id, Order::Update(update)).map(drop)?)
    }

    /// Begins a round with a merge of the base. `failure` is for a base that was merged before.
    fn merge_base(&mut self, base: CommitId, cause: String, failure: Failure) -> Attempt {
        if self.was_merged(&base) || self.run.spec.mode == Mode::Attended {
            return Err(failure.into());
        }
        self.check_limits()?;
        let round = Some(Box::new(Round { cause, feedback: Vec::new() }));
        let update = Update { round, ..Update::new(base, "the base of its pull request") };
        let update = self.runs.plan_update(self.id(), &self.work_commit()?, update, &self.here)?;
        Ok(self.runs.order(self.id(), Order::Update(update)).map(drop)?)
    }

    fn was_merged(&self, commit: &CommitId) -> bool {
        self.run.pull_request.heard.contains(&FeedbackId::Commit(commit.clone()))
    }

    fn check_limits(&self) -> Attempt {
        let (id, known, limits) = (self.id(), &self.run.pull_request, &self.forge.config.follow);
        let rounds = known.following.map_or(known.rounds, |following| following.rounds);
        let too_many = limits.rounds.is_some_and(|limit| u64::from(rounds) >= limit);
        let too_many = too_many.then(|| {
            format!(
                "has had {}, the limit in forge.follow.rounds",
                text::count(rounds as usize, "round")
            )
        });
        match too_many.or_else(|| spent(&self.run, limits)) {
            Some(why) => Err(Failure::new(format!("there is more for the agent, but it {why}"))
                .hint(format!("`lk pr {id} --follow` allows as much again"))
                .into()),
            None => Ok(()),
        }
    }

    fn tell_person(&mut self, found: &PullRequest, feedback: &[Feedback], why: &str) -> Attempt {
        if feedback.is_empty() {
            return Ok(());
        }
        let (id, number, url) = (self.id(), found.number, &found.url);
        let pass_on = format!("`lk resume {id} -p TEXT` passes on what matters. {url}");
        let notes = match feedback.len() {
            ..=NOTES_AT_ONCE => feedback
                .iter()
                .map(|it| {
                    format!(
                        "#{number} has {}: {:?}. The agent is not told, {why}: {pass_on}",
                        it.cause,
                        text::gist(&it.words, 1_000)
                    )
                })
                .collect(),
            count => vec![format!(
                "#{number} has {count} new comments. The agent is not told, {why}: {pass_on}"
            )],
        };
        let skipped =
            Event::FeedbackSkipped { feedback: feedback.iter().map(|it| it.id.clone()).collect() };
        self.record([skipped].into_iter().chain(notes.into_iter().map(note)).collect::<Vec<_>>())
    }
}

/// Which limit on cost the run has reached since its pull request has been followed, if any.
pub(super) fn spent(run: &Run, limits: &FollowConfig) -> Option<String> {
    let before = run.pull_request.following?.usage;
    let (dollars, tokens) =
        (run.usage.cost_usd - before.cost_usd, run.usage.tokens.saturating_sub(before.tokens));
    if limits.cost_cents.is_some_and(|cents| dollars * 100.0 >= cents as f64) {
        return Some(format!("has spent ${dollars:.2} on it, the limit in forge.follow.cost"));
    }
    limits
        .tokens
        .filter(|limit| tokens >= *limit)
        .map(|_| format!("has used {tokens} tokens on it, the limit in forge.follow.tokens"))
}

/// Whether the agent is at work on a round.
pub(super) fn is_in_round(run: &Run) -> bool {
    run.status.phase == Phase::Live && run.pull_request.unanswered.is_some()
}
