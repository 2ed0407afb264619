//! The pull request's branch: what goes on it, and what others have put there.

use baton_core::failure::Failure;
use baton_core::ids::CommitId;
use baton_core::run::{
    CommitKind, Event, OthersCommits, PersonsEdit, PullRequestTarget, PushedWork, Update,
};
use baton_workspace::{CommitLine, Landing, Obstacle, RemoteBranch};

use super::super::credentials;
use super::super::paths::list_paths;
use super::super::work::Work;
use super::error::{Attempt, PullRequestError};
use super::state::Connected;
use crate::origin::kept_out_of;

/// A shorter value of a token's variable is a placeholder.
const SHORTEST_TOKEN: usize = 16;

/// The two branches of a pull request, as they were just fetched.
#[derive(Clone)]
pub(super) struct Tips {
    pub base: CommitId,
    /// `None` before the first push.
    pub branch: Option<CommitId>,
}

/// The run's own work on top of the base.
pub(super) struct Plan {
    /// Its `onto` is the newest commit of the base that the pull request will have.
    pub landing: Result<Landing, Vec<String>>,
    pub onto: CommitId,
    /// The person's commits that the run has and the pull request does not get.
    pub left_out: Vec<CommitLine>,
}

impl Connected<'_> {
    pub fn fetch_base(&self, target: &PullRequestTarget) -> Attempt<CommitId> {
        self.here.fetch_branch(&self.base_source(target)?)?.ok_or_else(|| {
            let problem = format!("{} has no branch {}", target.repo, target.base);
            PullRequestError::Final(Failure::new(problem).hint("`--base BRANCH` names another"))
        })
    }

    /// Fetches the branch, and records a push that arrived without its record.
    pub fn fetch_own_branch(&mut self, target: &PullRequestTarget) -> Attempt<Option<CommitId>> {
        let Some(tip) = self.here.fetch_branch(&self.branch_source(target)?)? else {
            return Ok(None);
        };
        for push in self.run.pull_request.pushing.clone().into_iter().rev() {
            if self.here.has_commit(&push.commit)? && self.here.reaches(&tip, &push.commit)? {
                self.record([Event::PullRequestPushed(push)])?;
                break;
            }
        }
        Ok(Some(tip))
    }

    /// The run's work that earlier pull requests have merged, and that of the runs which it builds
    /// on, where `tips` have their landing.
    fn merged_work(&self, tips: &[&CommitId]) -> Attempt<Vec<CommitId>> {
        let mut merged = self.run.pull_request.merged_work.clone();
        for earlier in self.runs.earlier_runs(&self.run, &self.here)? {
            if let Some((landed, work)) = earlier.work.landed.zip(earlier.work.landed_work)
                && self.here.has_commit(&landed)?
                && !self.here.is_unreachable_from(&landed, tips.iter().copied())?
            {
                merged.push(work);
            }
        }
        Ok(merged)
    }

    /// The person's commits, and the work of merged pull requests, that `work` has and `tips` lack.
    fn not_own(&self, work: &CommitId, tips: &[&CommitId]) -> Attempt<Vec<CommitId>> {
        let run = &self.run;
        let updates = run.work.persons_edits().into_iter().filter_map(|edit| match edit {
            PersonsEdit::Update { to, .. } => Some(to),
            PersonsEdit::TakeOver { .. } => None,
        });
        let mut found = Vec::new();
        let merged = self.merged_work(tips)?;
        for mut commit in run.work.persons_base.clone().into_iter().chain(updates).chain(merged) {
            if !self.here.has_commit(&commit)? {
                continue;
            }
            // What the person handed over is a part of the work.
            if self.here.commit_kind(&commit)? == Some(CommitKind::HandOver) {
                commit = self.here.resolve(&format!("{commit}^"))?.unwrap_or(commit);
            }
            if self.here.reaches(work, &commit)?
                && self.here.is_unreachable_from(&commit, tips.iter().copied())?
                && !found.contains(&commit)
            {
                found.push(commit);
            }
        }
        Ok(found)
    }

    pub fn plan(&self, work: &CommitId, tips: &Tips) -> Attempt<Plan> {
        let shared = |commit| -> Attempt<CommitId> {
            self.here.merge_base(commit, &tips.base)?.ok_or_else(|| {
                let problem = format!("{} and its base have no history in common", self.id());
                PullRequestError::Final(Failure::new(problem).hint(
                    "in a shallow clone, `git fetch --unshallow`; else name another `--base`",
                ))
            })
        };
        let in_run = shared(work)?;
        // A later round brings in no more of the base than the run itself has merged.
        let onto = match tips.branch.as_ref().map(shared).transpose()? {
            None => tips.base.clone(),
            Some(in_branch) if self.here.reaches(&in_run, &in_branch)? => in_run,
            Some(in_branch) => in_branch,
        };
        let held: Vec<_> = [&onto].into_iter().chain(&tips.branch).collect();
        let (not_own, merged) = (self.not_own(work, &held)?, self.merged_work(&held)?);
        let mut left_out = Vec::new();
        for commit in not_own.iter().filter(|it| !merged.contains(it)) {
            let commits = self.here.commits(&onto, commit)?;
            left_out.retain(|known| !commits.contains(known));
            left_out.extend(commits);
        }
        let landing = self.here.plan_own_work(&onto, work, &not_own)?.map_err(conflicts);
        Ok(Plan { landing, onto, left_out })
    }

    /// The update that gives the run what others have pushed to the branch, if it lacks any of that.
    pub fn others_commits(
        &self,
        work: &CommitId,
        tips: &Tips,
        branch: &str,
    ) -> Attempt<Option<Update>> {
        let known = &self.run.pull_request;
        let Some((tip, mut last)) = tips.branch.as_ref().zip(known.pushed.last()) else {
            return Ok(None);
        };
        // An agent may have given that merge up.
        if let Some(merged) = &known.merged_in
            && self.here.has_commit(&merged.work)?
            && self.here.reaches(work, &merged.work)?
        {
            last = merged;
        }
        // The run also has a tip that somebody has set the branch back to, and must lose what followed.
        let is_merged_by_hand =
            self.here.reaches(work, tip)? && !self.here.reaches(&last.work, tip)?;
        if *tip == last.commit || is_merged_by_hand {
            return Ok(None);
        }
        let how = if self.here.reaches(tip, &last.commit)? { "pushed" } else { "force-pushed" };
        let message = format!(
            "loopkeep: merge {branch} into {}\n\n{}",
            self.id(),
            CommitKind::Merge.trailer()
        );
        let commit = self.here.commit_for_run(tip, &last.work, &self.not_own(work, &[tip])?, &message)?.map_err(|obstacle| {
            PullRequestError::Final(Failure::new(format!(
                "what others have pushed to {branch} conflicts with commits of yours that the pull request leaves out, in {}",
                list_paths(&conflicts(obstacle))
            )).hint(format!("merge {branch} in a `lk take-over {}`", self.id())))
        })?;
        let base = match self.here.merge_base(tip, &tips.base)? {
            Some(base) if !self.here.reaches(work, &base)? => Some(base),
            _ => None,
        };
        let others = Box::new(OthersCommits { from: last.commit.clone(), to: tip.clone(), base });
        Ok(Some(Update {
            others: Some(others),
            ..Update::new(commit, format!("what others {how} to {branch}"))
        }))
    }

    pub fn refuse_credentials(&self, landing: &Landing, work: &Work) -> Attempt {
        let from = credentials::checkout(work, &self.here);
        let mut found = self.here.kept_out_in_landing(landing, &kept_out_of(&work.runs), from)?;
        // An agent that the person started has their variables.
        for token in
            baton_forge::TOKEN_VARIABLES.iter().filter_map(|name| self.runs.forge_env.get(name))
        {
            let holders = self.here.files_containing(&landing.tree, token.trim())?;
            found.extend(holders.into_iter().filter(|file| {
                token.trim().len() >= SHORTEST_TOKEN && landing.files().contains(file)
            }));
        }
        if found.is_empty() {
            return Ok(());
        }
        let (id, files) = (self.id(), list_paths(&found));
        Err(PullRequestError::Final(
            Failure::new(format!(
                "nothing was pushed, because a credential of yours is in the files of {id}: {files}"
            ))
            .hint(format!("`lk resume {id} -p TEXT` has the agent take it out")),
        ))
    }

    /// The parents of the branch's next commit. `None` if the branch has all of the landing.
    pub fn next_parents<'c>(
        &self,
        landing: &'c Landing,
        tips: &'c Tips,
    ) -> Attempt<Option<Vec<&'c CommitId>>> {
        let Some(tip) = &tips.branch else { return Ok(Some(vec![&landing.onto])) };
        let is_pushed =
            self.run.pull_request.pushed.last().is_some_and(|it| it.work == landing.work);
        Ok(match self.here.reaches(tip, &landing.onto)? {
            _ if is_pushed => None,
            true if self.here.has_files_of(tip, landing)? => None,
            true => Some(vec![tip]),
            false => Some(vec![tip, &landing.onto]),
        })
    }

    pub fn push(
        &mut self,
        target: &PullRequestTarget,
        landing: &Landing,
        parents: &[&CommitId],
        message: &str,
    ) -> Attempt<CommitId> {
        let id = self.id();
        let commit = self.here.commit_tree_as_user(landing, parents, message)?.map_err(|said| {
            let hint = format!("`lk pr {id} --title TEXT` gives it another subject");
            let failure =
                Failure::new("git or your `commit-msg` hook refused the commit").hint(hint);
            PullRequestError::Final(Failure { causes: vec![said], ..failure })
        })?;
        let push = PushedWork { commit: commit.clone(), work: landing.work.clone() };
        self.record([Event::PullRequestPushing(push.clone())])?;
        let to = RemoteBranch { remote: target.push_remote.clone(), branch: target.branch.clone() };
        self.here.push_branch(&commit, &to).map_err(|error| {
            let is_denied = ["403", "denied", "not allowed to push"]
                .iter()
                .any(|words| error.to_string().contains(words));
            let fork = format!(
                "if you can't push to {}, fork it and `git remote add fork URL`; then ",
                target.head_repo
            );
            Failure::from(error)
                .hint(format!("{}`lk pr {id}` tries again", if is_denied { &fork } else { "" }))
        })?;
        self.record([Event::PullRequestPushed(push)])?;
        Ok(commit)
    }
}

/// A merge that is only worked out has no other obstacle.
fn conflicts(obstacle: Obstacle) -> Vec<String> {
    if let Obstacle::Conflicts(files) = obstacle { files } else { Vec::new() }
}
