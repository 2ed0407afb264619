//! Landing: a run's or a Task's work becomes a commit of the person's.

use std::fs::{File, TryLockError};

use baton_core::failure::{Context, Failure};
use baton_core::ids::CommitId;
use baton_core::task::TaskState;
use baton_workspace::{LandRequest, Landing, LandingCommit, Recovery, Workspace};

use super::credentials::settle_credentials;
use super::messages;
use super::paths::list_paths;
use super::proof::LandedCheck;
use super::refusals::refusal;
use super::request::{Land, LandStrategy, Landed};
use super::task::OpenTask;
use super::work::Work;
use crate::Runs;
use crate::bases::Bases;
use crate::orders::check_text;
use crate::origin::head;

impl Runs {
    /// Lands the work. An error means that its Task stays as it is. What fails after the commit is
    /// only a warning.
    pub fn land(&mut self, land: &Land) -> Result<Landed, Failure> {
        land.message.iter().try_for_each(|message| check_text("message", message))?;
        let here = self.here()?;
        let _lock = self.begin_landing(land, &here)?;
        let work = self.work(land.source, &here)?;
        let to_new_branch = matches!(land.strategy, LandStrategy::Branch(_));
        let branch = destination(&land.strategy, &here)?;
        let onto = head(&here)?;
        let refused = |obstacle| refusal(obstacle, &work);
        let bases = Bases::find(&work.runs, &work.commit, &onto, &here)?;
        let mut landing = here.plan_landing(&onto, &work.commit, &bases.all)?.map_err(refused)?;
        let kept_out = settle_credentials(land, &mut landing, &work, &here)?;
        let mut commits = here.commits(&onto, &work.commit)?;
        let is_idle = |base: &CommitId| *base == work.commit && commits.is_empty();
        if work.runs.last().and_then(|first| first.work.base.as_ref()).is_some_and(is_idle)
            && landing.files().is_empty()
        {
            return Err(Failure::new(format!("{} has changed nothing", work.name())));
        }
        if let Some(held) = &landing.held {
            let old = here.commits(&onto, held)?;
            commits.retain(|commit| !old.contains(commit));
        }
        let earlier_commits = self.earlier_commits(&work, &bases, &onto, &commits, &here)?;
        let record =
            work.task.as_ref().map(|task| self.open_task(task, &here)?.read(&onto)).transpose()?;
        let mut landed = Landed {
            run: work.run.as_ref().map(|run| run.spec.id),
            branch,
            commit: None,
            files: landing.files(),
            ignored: work.ignored.clone(),
            kept_out,
            persons_commits: self.persons_commits(
                &work,
                &bases,
                &commits,
                &earlier_commits,
                &here,
            )?,
            proof: None,
            refutation: None,
            check_failure: None,
            task: None,
            description: None,
        };
        if landed.files.is_empty() && to_new_branch {
            return Err(Failure::new(format!("HEAD has all the work of {} already", work.name()))
                .hint("switch to the branch that the pull request is to go into"));
        }

        let mut edited = Vec::new();
        if !to_new_branch {
            edited = here.plan_leftovers(&mut landing, &bases.handed_over)?;
        }
        self.warn_about_credentials(&landed.kept_out, &work, &here);
        if land.dry_run {
            if !to_new_branch && !landed.files.is_empty() {
                here.obstacle(&landing, &bases.all)?.map(refused).map_or(Ok(()), Err)?;
            }
            self.warn_about_changes(&landing, &work);
            self.warn_about_earlier_commits(&earlier_commits, &work);
            return Ok(landed);
        }
        if landed.files.is_empty() {
            here.clear_leftovers(&landing)?;
        } else {
            let written = || messages::message(&land.strategy, &work, record.as_ref(), &commits);
            let message = land.message.clone().unwrap_or_else(written);
            let request = LandRequest {
                branch: &landed.branch,
                message: &message,
                squash: land.strategy != LandStrategy::Merge,
                handed_over: &bases.all,
            };
            let made = commit(to_new_branch, &request, &landing, &work, &here)?;
            if !made.changed_by_hooks.is_empty() {
                self.frontend.warn(&format!(
                    "your hooks changed these files in the commit, so they are not as `lk diff` \
                     shows them: {}",
                    list_paths(&made.changed_by_hooks)
                ));
            }
            (landed.commit, landed.files) = (Some(made.commit), made.files);
            self.warn_about_changes(&landing, &work);
            self.warn_about_earlier_commits(&earlier_commits, &work);
        }
        if !edited.is_empty() {
            self.frontend.warn(&format!(
                "{} removed or undid what you handed over in these files, but you have changed them \
                 since, so they stay: {}", work.name(), list_paths(&edited)
            ));
        }
        let result = landed.commit.clone().unwrap_or(onto);
        if let Err(failure) = self.end_task(&mut landed, &land.strategy, &result, &work, &here) {
            self.frontend.warn(&format!("the work has landed, but not in its Task: {failure}"));
        }
        if let Some(why) = &landed.refutation {
            self.frontend.warn(&format!(
                "this work FAILED its last confirmation, and has no proof: {why}. Read what it \
                 changes before you push it"
            ));
        }
        if let Some(why) = &landed.check_failure {
            self.frontend.warn(&format!(
                "this work has no proof, since its last check failed: {why}. Read what it changes \
                 before you push it"
            ));
        }
        if to_new_branch {
            landed.description = Some(messages::description(&landed, &work, commits.len()));
        }
        Ok(landed)
    }

    /// Keeps other landings out of this checkout while the file is open, and deals with what a
    /// killed one has left.
    fn begin_landing(&mut self, land: &Land, here: &Workspace) -> Result<File, Failure> {
        let top = here.top().display();
        let lock = File::open(here.top()).context(format_args!("could not open {top}"))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                return Err(Failure::new(format!("another landing is under way in {top}"))
                    .hint("land again when that one is done"));
            }
            Ok(()) if here.project().is_git() && !land.dry_run => {}
            // Without the lock, a landing that is under way would pass for a killed one.
            _ => return Ok(lock),
        }
        for recovery in here.recover_landings()? {
            self.frontend.warn(&match recovery {
                Recovery::Finished(commit) => format!(
                    "an earlier landing was cut short after its commit, {}, and is now finished",
                    commit.short()
                ),
                Recovery::Undone => "an earlier landing was cut short, and is now undone".into(),
            });
        }
        Ok(lock)
    }

    /// Judges the landed content, and ends the Task if nothing else is working on it. Work on a new
    /// branch has yet to be accepted, so its Task stays open.
    fn end_task(
        &mut self,
        landed: &mut Landed,
        strategy: &LandStrategy,
        result: &CommitId,
        work: &Work,
        here: &Workspace,
    ) -> Result<(), Failure> {
        let opened = work.task.as_ref().map(|task| -> Result<_, Failure> {
            let mut task = self.open_task(task, here)?;
            Ok((task.read(result)?, task))
        });
        // The run's own proof is reported also where its Task can't be read.
        let record = opened.iter().flatten().map(|(record, _)| record).next();
        let check = LandedCheck::read(work, record, &here.as_of(result));
        (landed.proof, landed.refutation) = (check.proof.clone(), check.refutation.clone());
        landed.check_failure.clone_from(&check.failure);
        let Some((record, mut task)) = opened.transpose()? else { return Ok(()) };
        let record = landed.task.insert(record);
        check.limit_verdicts(record);
        if record.state != TaskState::Open || matches!(strategy, LandStrategy::Branch(_)) {
            return Ok(());
        }
        let why = if let Some(run) = work.runs.iter().find(|run| !run.state().has_ended()) {
            format!("{} is on it, and is {}", run.spec.id, run.state())
        } else if let Some(held) = self.held(&mut task, &work.runs)? {
            format!("{}; {}", held.message, held.hint.unwrap_or_default())
        } else if let Some(later) = later_checkpoint(&mut task, work, result, here)? {
            let (later, number) = (later.short(), record.number);
            format!(
                "its last checkpoint commit, {later}, is not in this work; `lk land --task {number}` lands it"
            )
        } else {
            return task.end(record, result);
        };
        self.frontend.warn(&format!("the Task stays open, because {why}"));
        Ok(())
    }
}

/// The Task's last checkpoint commit, if it holds work that is still to land after `result`.
fn later_checkpoint(
    task: &mut OpenTask,
    work: &Work,
    result: &CommitId,
    here: &Workspace,
) -> Result<Option<CommitId>, Failure> {
    // The person may have rewritten the run's own.
    let own = work.run.as_ref().and_then(|run| run.work.last_commit.as_ref());
    let last = task.checkpoint_commits()?.pop().filter(|last| Some(last) != own);
    let Some(last) = last else { return Ok(None) };
    let is_later =
        !here.has_commit(&last)? || here.is_unreachable_from(&last, [&work.commit, result])?;
    Ok(is_later.then_some(last))
}

/// The branch that gets the commit.
fn destination(strategy: &LandStrategy, here: &Workspace) -> Result<String, Failure> {
    if let LandStrategy::Branch(name) = strategy {
        let problem = if !here.is_branch_name(name)? {
            "git takes no such name for a branch"
        } else if here.has_branch(name)? {
            "that branch exists already"
        } else {
            return Ok(name.clone());
        };
        return Err(Failure::new(format!("can't create `{name}`: {problem}"))
            .hint("give `--branch` another name"));
    }
    if let Some(unfinished) = here.unfinished()? {
        return Err(
            Failure::new(format!("this checkout has {unfinished}")).hint(unfinished.advice())
        );
    }
    here.branch()?.ok_or_else(|| {
        Failure::new("HEAD is detached, so there is no branch to land on")
            .hint("`git switch` to one, or make a new one with `--branch NAME`")
    })
}

fn commit(
    to_new_branch: bool,
    request: &LandRequest,
    landing: &Landing,
    work: &Work,
    here: &Workspace,
) -> Result<LandingCommit, Failure> {
    if let Some(worktree) = work.worktree() {
        here.fetch_submodule_commits(landing, &worktree)?;
    }
    let result = if to_new_branch {
        here.land_on_new_branch(landing, request.branch, request.message)?
    } else {
        here.land(landing, request)?
    };
    result.map_err(|obstacle| refusal(obstacle, work))
}
