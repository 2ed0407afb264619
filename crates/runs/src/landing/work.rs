//! What there is to land.

use baton_config::Config;
use baton_core::failure::Failure;
use baton_core::ids::{CommitId, RunId, TaskNumber};
use baton_core::run::{IssueLink, Run};
use baton_tasks::Store;
use baton_workspace::{UncommittedChanges, Workspace};

use super::paths::list_paths;
use super::task::TaskLocation;
use crate::continued::fetch_task;
use crate::origin::head;
use crate::{Runs, worktrees};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Run(RunId),
    /// Its last checkpoint commit, whoever made it.
    Task(TaskNumber),
}

pub(super) struct Work {
    pub commit: CommitId,
    pub task: Option<TaskLocation>,
    /// The run that has the commit on its branch, where that run was on this machine.
    pub run: Option<Run>,
    /// All runs on this machine that the work may have come from, the newest first.
    pub runs: Vec<Run>,
    /// The ignored files in the run's worktree that may be part of the work.
    pub ignored: Vec<String>,
}

impl Work {
    /// What messages call the work: its run, its Task or its commit.
    pub fn name(&self) -> String {
        match (&self.run, self.task_number()) {
            (Some(run), _) => run.spec.id.to_string(),
            (None, Some(task)) => format!("Task {task}"),
            (None, None) => self.commit.short().into(),
        }
    }

    pub fn task_number(&self) -> Option<TaskNumber> {
        self.task.as_ref().map(|task| task.number)
    }

    /// The issue that the work began with.
    pub fn issue(&self) -> Option<&IssueLink> {
        self.run
            .iter()
            .chain(&self.runs)
            .find_map(|run| run.spec.issue.as_ref().filter(|it| !it.is_pull_request()))
    }

    pub fn worktree(&self) -> Option<Workspace> {
        worktrees::worktree(&self.run.as_ref()?.spec)
    }
}

impl Runs {
    /// Refuses work that is still changing, or that no commit holds all of.
    pub(super) fn work(&mut self, source: Source, here: &Workspace) -> Result<Work, Failure> {
        let mut work = match source {
            Source::Run(id) => self.work_of_run(id, here)?,
            Source::Task(number) => self.work_of_task(number, here)?,
        };
        let Some(worktree) = work.worktree() else { return Ok(work) };
        let worktree = worktree.with_hashes(self.home.hashes());
        let (id, folder) = (work.name(), worktree.top().display());
        if worktree.top() == here.top() {
            return Err(Failure::new(format!("this is the worktree of {id} itself"))
                .hint(format!("land it from {}", here.project().root.display())));
        }
        if let Some(unfinished) = worktree.unfinished()? {
            return Err(Failure::new(format!("the worktree of {id} has {unfinished}"))
                .hint(format!("in {folder}, {}", unfinished.advice())));
        }
        let UncommittedChanges { changed, left_out } = worktree.changes_since(&work.commit)?;
        if !changed.is_empty() {
            let (files, commit) = (list_paths(&changed), work.commit.short());
            return Err(Failure::new(format!(
                "the worktree of {id} has changes that its last commit, {commit}, lacks: {files}"
            ))
            .hint(format!("commit or undo them in {folder}, then `lk land {id}`")));
        }
        if !left_out.is_empty() {
            let files = list_paths(&left_out);
            self.frontend.warn(&format!("in no commit, and so left in {folder}: {files}"));
        }
        if let Some(run) = &work.run {
            work.ignored = self.ignored_work(run.spec.id, &worktree)?;
        }
        if !work.ignored.is_empty() {
            self.frontend.warn(&format!(
                "git ignores these new files, so they do not land, and stay in {folder}: {}. If \
                 the work needs them, `git add -f` and commit them there, then land again",
                list_paths(&work.ignored)
            ));
        }
        Ok(work)
    }

    fn work_of_run(&mut self, id: RunId, here: &Workspace) -> Result<Work, Failure> {
        let run = self.masked_run(id)?;
        let Some(worktree) = &run.spec.worktree else {
            return Err(Failure::new(format!(
                "{id} works in a plain folder, so there is nothing to land"
            )));
        };
        if run.spec.project.key != here.project().key {
            return Err(Failure::new(format!("{id} belongs to another project"))
                .hint(format!("land it from {}", run.spec.project.root.display())));
        }
        run.require_started()?;
        has_ended(&run)?;
        let commit = worktrees::last_commit(&run, worktree, here)?;
        let (task, runs) = (self.task_of(&run, here)?, self.runs_behind(run.spec.task, here)?);
        Ok(Work { commit, task, run: Some(run), runs, ignored: Vec::new() })
    }

    fn work_of_task(&mut self, number: TaskNumber, here: &Workspace) -> Result<Work, Failure> {
        let store = Store::locate(&self.home, here, &self.env)?;
        let remote = Config::load(&self.home, here.project())?.team.remote;
        let overview = fetch_task(number, &store, remote.as_deref(), here)?;
        let task = TaskLocation { number, stream: overview.stream, store: Some(store) };
        let runs = self.runs_on(task.stream, here)?;
        runs.iter().try_for_each(has_ended)?;
        if let Some(held) = self.held(&mut self.open_task(&task, here)?, &runs)? {
            return Err(held);
        }
        let commit = overview.commit.ok_or_else(|| {
            Failure::new(format!(
                "Task {number} has no checkpoint commit, so there is nothing to land"
            ))
            .hint(format!("`lk run --task {number}` has an agent work on it"))
        })?;
        let made_it = |run: &Run| run.work.last_commit.as_ref() == Some(&commit);
        for run in &runs {
            if !has_later_commits(run, &commit, here)? {
                continue;
            }
            let id = run.spec.id;
            let problem = format!(
                "the branch of {id} has commits that Task {number}'s last checkpoint commit lacks"
            );
            if made_it(run) {
                return Err(Failure::new(problem).hint(format!("`lk land {id}` lands them too")));
            }
            self.frontend.warn(&format!("{problem}; `lk land {id}` lands those"));
        }
        let run = runs.iter().find(|run| made_it(run)).cloned();
        let runs = self.with_earlier(runs, here)?;
        Ok(Work { commit, task: Some(task), run, runs, ignored: Vec::new() })
    }
}

/// Whether commits were put on the run's branch after it ended, which neither `work` nor HEAD has.
fn has_later_commits(run: &Run, work: &CommitId, here: &Workspace) -> Result<bool, Failure> {
    let Some(worktree) = run.spec.worktree.as_ref().filter(|_| run.queued.is_none()) else {
        return Ok(false);
    };
    let Some(tip) = worktrees::tip(worktree, here)? else {
        return Ok(false);
    };
    for holder in [run.work.last_commit.as_ref().unwrap_or(&worktree.base), work, &head(here)?] {
        if here.has_commit(holder)? && here.reaches(holder, &tip)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn has_ended(run: &Run) -> Result<(), Failure> {
    let (id, state) = (run.spec.id, run.state());
    if state.has_ended() {
        return Ok(());
    }
    Err(Failure::new(format!("{id} is {state}, and only a run that has ended can land"))
        .hint(format!("`lk wait {id}` waits for it; `lk abort {id}` ends it and keeps its work")))
}
