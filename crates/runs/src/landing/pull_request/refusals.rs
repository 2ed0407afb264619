//! What keeps work from being pushed, and what the person should know of work that is.

use baton_core::failure::Failure;
use baton_core::run::{PullRequestOptions, PullRequestTarget};
use baton_core::text::{self, shell_word};
use baton_workspace::Landing;

use super::super::paths::list_paths;
use super::super::work::Work;
use super::branch::{Plan, Tips};
use super::error::{Attempt, PullRequestError};
use super::state::Connected;
use super::step::{Request, Step};
use crate::CheckStatus;

impl Connected<'_> {
    pub fn refuse_other_names(&self, target: &PullRequestTarget, request: &Request<'_>) -> Attempt {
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
            return Err(PullRequestError::Final(Failure::new(problem).hint(
                "leave out `--base` and `--branch`; the forge can change a pull request's base",
            )));
        }
        Ok(())
    }

    pub fn conflict(
        &self,
        files: &[String],
        plan: &Plan,
        target: &PullRequestTarget,
        work: &Work,
    ) -> Attempt<Step> {
        let (id, base, files) = (self.id(), &target.base, list_paths(files));
        if self.here.conflicts(&plan.onto, &work.commit)?.is_empty() {
            let commits = text::count(plan.left_out.len(), "commit");
            return Err(PullRequestError::Final(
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

    pub fn refuse_unfit(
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
            return Err(PullRequestError::Final(Failure::new(problem)));
        }
        self.refuse_credentials(landing, work)
    }

    /// `None` once the landing may be pushed. A first push goes ahead as a draft whatever the check says.
    pub fn check_first(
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
        if !CheckStatus::read(&self.run, self.runs).is_proved() {
            return if is_first {
                Ok(None)
            } else {
                Err(PullRequestError::Final(refusal("its check has not passed on it")))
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
            return Err(PullRequestError::Final(failure));
        }
        let cause = format!("a check that fails on top of {}", target.base);
        Ok(Some(Step::MergeBase { base: landing.onto.clone(), cause, failure }))
    }

    pub fn warn_before_push(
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
}
