//! Bringing a pull request up to date with an ended run: the branch, the description and the answer.

use baton_core::failure::Failure;
use baton_core::forge::PullRequestState;
use baton_core::run::{Event, PullRequestTarget, PushedWork};
use baton_forge::PullRequest;

use super::super::work::{Source, Work};
use super::branch::Tips;
use super::error::{Attempt, PullRequestError};
use super::state::Connected;
use super::step::{Done, Request, Step};
use super::title;

impl Connected<'_> {
    pub fn publish(&mut self, request: &Request<'_>) -> Attempt<Step> {
        let _lock = self.lock()?;
        let (target, found) = self.refresh()?.unzip();
        if !self.run.state().has_ended() || self.run.status.change.is_some() {
            return Ok(Step::NotEnded(found));
        }
        let work = self.runs.work(Source::Run(self.id()), &self.here)?;
        let (target, found) = match found {
            Some(found) if found.state == PullRequestState::Open => (target, Some(found)),
            Some(over) if !self.wants_another(&over, &work, request)? => {
                return Ok(Step::Done(Box::new(Done {
                    pull_request: over,
                    is_new: false,
                    pushed: None,
                    judged: None,
                })));
            }
            Some(_) => (None, None),
            None => (self.run.pull_request.target.clone(), None),
        };
        let title = match &found {
            Some(found) if request.options.title.is_none() => found.title.clone(),
            _ => title::title(&self.run, &work, request.options),
        };
        let (target, tips) = self.settle_target(target, found.is_some(), &title, request)?;
        if let Some(update) = self.others_commits(&work.commit, &tips, &target.branch)? {
            return Ok(Step::MergeOthers(update));
        }
        let plan = self.plan(&work.commit, &tips)?;
        let landing = match &plan.landing {
            Ok(landing) => landing,
            Err(files) => return self.conflict(files, &plan, &target, &work),
        };
        let pushed = match self.next_parents(landing, &tips)? {
            None => None,
            Some(parents) => {
                self.refuse_unfit(landing, &tips, &target, &work)?;
                if request.is_automatic
                    && let Some(step) = self.check_first(landing, &tips, &target)?
                {
                    return Ok(step);
                }
                if request.is_automatic && !self.may_open(&target, &title)? {
                    return Ok(Step::NotAllowed);
                }
                self.warn_before_push(landing, &plan, &target, &work);
                if self.run.pull_request.target.as_ref() != Some(&target) {
                    self.record([Event::PullRequestPlanned(target.clone())])?;
                }
                let message = title::commit_message(
                    &self.run,
                    &title,
                    request.options.title.is_some(),
                    tips.branch.is_none(),
                );
                Some(self.push(&target, landing, &parents, &message)?)
            }
        };
        let tip = pushed.clone().or(tips.branch).unwrap_or(tips.base.clone());
        let judged = self.judge(&work, &tip, plan.left_out.len())?;
        let part = self.describe(&work, &judged, &target)?;
        let is_new = found.is_none();
        let is_draft = request.options.draft || (request.is_automatic && !judged.is_confirmed());
        let pull_request = match found {
            Some(found) => self.edit(
                &target,
                found.number,
                request.options.title.as_ref().map(|_| &*title),
                &part,
            )?,
            None => self.open(&target, (&title, &part), is_draft, &tips.base)?,
        };
        self.answer(&target, &pull_request, &tip, &judged)?;
        self.finish(PushedWork { commit: tip, work: work.commit })?;
        Ok(Step::Done(Box::new(Done { pull_request, is_new, pushed, judged: Some(judged) })))
    }

    /// Whether a new pull request is to follow one that is merged or closed.
    fn wants_another(
        &self,
        over: &PullRequest,
        work: &Work,
        request: &Request<'_>,
    ) -> Attempt<bool> {
        let (id, known) = (self.id(), &self.run.pull_request);
        if request.is_automatic {
            return Ok(false);
        }
        if over.state == PullRequestState::Merged {
            let merged_in = known.merged_in.iter().map(|it| &it.work);
            return Ok(self
                .here
                .is_unreachable_from(&work.commit, known.merged_work.iter().chain(merged_in))?);
        }
        if request.options.branch.is_some() {
            return Ok(true);
        }
        Err(PullRequestError::Final(
            Failure::new(format!("the pull request of {id} is closed: {}", over.url))
                .hint(format!("reopen it there, or open another with `lk pr {id} --branch NAME`")),
        ))
    }

    /// Keeps the target that has been pushed to, and chooses one otherwise.
    fn settle_target(
        &mut self,
        known: Option<PullRequestTarget>,
        is_open: bool,
        title: &str,
        request: &Request<'_>,
    ) -> Attempt<(PullRequestTarget, Tips)> {
        let mut branch =
            known.as_ref().map(|target| self.fetch_own_branch(target)).transpose()?.flatten();
        let is_pushed = !self.run.pull_request.pushed.is_empty();
        let target = match known.filter(|_| is_pushed) {
            Some(known) if is_open || branch.is_some() => {
                self.refuse_other_names(&known, request)?;
                known
            }
            _ => {
                branch = None;
                self.choose_target(request.options, title)?
            }
        };
        if is_open && branch.is_none() {
            let problem = format!("the branch {} is gone from {}", target.branch, target.head_repo);
            return Err(PullRequestError::Final(
                Failure::new(problem).hint("restore it there, or close its pull request"),
            ));
        }
        let base = request.base.clone().map_or_else(|| self.fetch_base(&target), Ok)?;
        Ok((target, Tips { base, branch }))
    }

    fn finish(&mut self, push: PushedWork) -> Attempt {
        let known = &self.run.pull_request;
        let mut events: Vec<_> = self.problem_solved().into_iter().collect();
        events
            .extend((known.pushed.last() != Some(&push)).then_some(Event::PullRequestPushed(push)));
        events.extend(
            (known.is_due || known.unanswered.is_some()).then_some(Event::PullRequestUpdated),
        );
        if events.is_empty() { Ok(()) } else { self.record(events) }
    }
}
