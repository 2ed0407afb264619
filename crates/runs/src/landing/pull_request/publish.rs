//! Bringing a pull request up to date with an ended run: the branch, the description and the answer.

use baton_core::failure::Failure;
use baton_core::forge::PullRequestState;
use baton_core::ids::CommitId;
use baton_core::run::{Event, PullRequestOptions, PullRequestTarget, PushedWork, Update};
use baton_core::text::{self, shell_word};
use baton_forge::PullRequest;
use baton_workspace::Landing;

use super::super::paths::list_paths;
use super::super::work::{Source, Work};
use super::branch::{Plan, Tips};
use super::describe::Judged;
use super::state::Connected;
use super::title;
use super::trouble::{Attempt, Trouble};
use crate::CheckStatus;

/// How far one try has come. Anything but `Done` has to be dealt with before the next.
pub(super) enum Step {
    Done(Box<Done>),
    /// The run is not at rest, so its work may yet change.
    NotEnded(Option<PullRequest>),
    /// The run lacks what others have pushed.
    MergeOthers(Update),
    /// The work conflicts with this commit of the base, or fails its check on top of it.
    MergeBase {
        base: CommitId,
        cause: String,
        failure: Failure,
    },
    /// What would be pushed is not what the run's check passed on.
    Check {
        commit: CommitId,
        base: CommitId,
    },
}

pub(super) struct Done {
    pub pull_request: PullRequest,
    pub is_new: bool,
    pub pushed: Option<CommitId>,
    /// `None` where the pull request is merged.
    pub judged: Option<Judged>,
}

pub(super) struct Request<'a> {
    pub options: &'a PullRequestOptions,
    /// Nobody has looked at this work, so only what has passed the check is pushed as ready.
    pub is_automatic: bool,
    /// The base as an earlier try found it. A busy base would otherwise outrun the check.
    pub base: Option<CommitId>,
}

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
        Err(Trouble::Final(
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
            return Err(Trouble::Final(
                Failure::new(problem).hint("restore it there, or close its pull request"),
            ));
        }
        let base = request.base.clone().map_or_else(|| self.fetch_base(&target), Ok)?;
        Ok((target, Tips { base, branch }))
    }

    fn refuse_other_names(&self, target: &PullRequestTarget, request: &Request<'_>) -> Attempt {
        let PullRequestOptions { base, branch, .. } = request.options;
        let other_base = base
            .as_ref()
            .is_some_and(|base| !format!("/{base}").ends_with(&format!("/{}", target.base)));
        if !request.is_automatic
            && (other_base || branch.as_ref().is_some_and(|it| *it != target.branch))
        {
            let problem = format!(
                "the work of {} goes from {} into {} already",
                self.id(),
                target.branch,
                target.base
            );
            return Err(Trouble::Final(Failure::new(problem).hint(
                "leave out `--base` and `--branch`; the forge can change a pull request's base",
            )));
        }
        Ok(())
    }

    fn conflict(
        &self,
        files: &[String],
        plan: &Plan,
        target: &PullRequestTarget,
        work: &Work,
    ) -> Attempt<Step> {
        let (id, base, files) = (self.id(), &target.base, list_paths(files));
        if self.here.conflicts(&plan.onto, &work.commit)?.is_empty() {
            let commits = text::count(plan.left_out.len(), "commit");
            return Err(Trouble::Final(
                Failure::new(format!("nothing was pushed, because in {files} the work of {id} builds on {commits} of yours that {base} on the forge lacks"))
                    .hint("push those first, or name their branch with `--base`"),
            ));
        }
        let onto = target
            .base_remote
            .as_ref()
            .map_or(plan.onto.to_string(), |remote| format!("{remote}/{base}"));
        let failure = Failure::new(format!(
            "nothing was pushed, because {id} conflicts with {base} in {files}"
        ))
        .hint(format!("`lk update {id} --onto {}` has the agent resolve this", shell_word(&onto)));
        Ok(Step::MergeBase {
            base: plan.onto.clone(),
            cause: format!("a conflict with {base}"),
            failure,
        })
    }

    fn refuse_unfit(
        &self,
        landing: &Landing,
        tips: &Tips,
        target: &PullRequestTarget,
        work: &Work,
    ) -> Attempt {
        if tips.branch.is_none() && landing.files().is_empty() {
            let problem = format!(
                "{} has changed nothing that {} lacks, so there is no pull request",
                self.id(),
                target.base
            );
            return Err(Trouble::Final(Failure::new(problem)));
        }
        self.refuse_credentials(landing, work)
    }

    /// `None` once the landing may be pushed. A first push goes ahead as a draft whatever the check says.
    fn check_first(
        &self,
        landing: &Landing,
        tips: &Tips,
        target: &PullRequestTarget,
    ) -> Attempt<Option<Step>> {
        let (id, is_first) = (self.id(), tips.branch.is_none());
        let refusal = |why: &str| {
            Failure::new(format!("the latest work of {id} was not pushed, because {why}")).hint(
                format!(
                    "`lk resume {id} -p TEXT` has the agent go on; `lk pr {id}` pushes it as it is"
                ),
            )
        };
        if self.run.goal.is_none() {
            return Ok(None);
        }
        if !CheckStatus::read(&self.run).is_proved() {
            return if is_first {
                Ok(None)
            } else {
                Err(Trouble::Final(refusal("its check has not passed on it")))
            };
        }
        if self.here.has_files_of(&landing.work, landing)? {
            return Ok(None);
        }
        let Some(checked) = self.run.commit_check(&landing.tree) else {
            let commit = self.here.merged_commit(landing)?;
            return Ok(Some(Step::Check { commit, base: tips.base.clone() }));
        };
        let Some(why) = checked.failure.as_ref().filter(|_| !is_first) else { return Ok(None) };
        let failure = refusal(&format!("its check fails on what would be pushed: {why}"));
        if self.here.reaches(&landing.work, &landing.onto)? {
            return Err(Trouble::Final(failure));
        }
        let cause = format!("a check that fails on top of {}", target.base);
        Ok(Some(Step::MergeBase { base: landing.onto.clone(), cause, failure }))
    }

    fn warn_before_push(
        &mut self,
        landing: &Landing,
        plan: &Plan,
        target: &PullRequestTarget,
        work: &Work,
    ) {
        self.runs.warn_about_changes(landing, work);
        for other in work
            .runs
            .iter()
            .filter(|other| other.spec.id != self.run.spec.id && other.pull_request.is_open())
        {
            let url = other.pull_request.link.as_ref().map_or("", |link| &link.url);
            self.runs.frontend.warn(&format!(
                "{} has an open pull request for the same Task, whose changes this repeats: {url}",
                other.spec.id
            ));
        }
        if !plan.left_out.is_empty() {
            let subjects = plan
                .left_out
                .iter()
                .map(|it| format!("{} {}", it.id.short(), text::gist(&it.subject, 60)));
            self.runs.frontend.say(&format!(
                "Left out: {} that the run started from and {} on the forge lacks: {}",
                text::count(plan.left_out.len(), "commit"),
                target.base,
                list_paths(&subjects.collect::<Vec<_>>())
            ));
        }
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
