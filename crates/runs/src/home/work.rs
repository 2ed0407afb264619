//! What there is to land, and whose commits it is made of.

use std::sync::Arc;

use baton_core::failure::Failure;
use baton_core::ids::{CommitId, RunId, TaskNumber};
use baton_core::run::{Event, Holder, Run, Summary};
use baton_ledger::RunFilter;
use baton_workspace::{Beyond, CommitLine, Direct, Workspace};

use super::refusals::some;
use crate::Runs;
use crate::origin::HANDED_OVER;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Run(RunId),
    /// Its last checkpoint commit, whoever made it.
    Task(TaskNumber),
}

pub(super) struct Work {
    pub commit: CommitId,
    pub task: Option<TaskNumber>,
    /// The run that has the commit on its branch, where that run was on this machine.
    pub run: Option<Run>,
    /// All runs on this machine that the work may have come from, the newest first.
    pub runs: Vec<Summary>,
}

impl Work {
    /// As in "the work of run_000012".
    pub fn name(&self) -> String {
        match (&self.run, self.task) {
            (Some(run), _) => run.spec.id.to_string(),
            (None, Some(task)) => format!("Task {task}"),
            (None, None) => self.commit.short().into(),
        }
    }

    pub fn worktree(&self) -> Option<Workspace> {
        let spec = &self.run.as_ref()?.spec;
        let worktree = Workspace::at(spec.project.clone(), spec.workdir.clone(), Arc::new(Direct));
        spec.workdir.join(".git").exists().then_some(worktree)
    }
}

impl Runs {
    /// Refuses work that is still changing, or that no commit holds all of.
    pub(super) fn work(&mut self, source: Source, here: &Workspace) -> Result<Work, Failure> {
        let work = match source {
            Source::Run(id) => self.work_of_run(id, here)?,
            Source::Task(number) => self.work_of_task(number, here)?,
        };
        let Some(worktree) = work.worktree() else { return Ok(work) };
        let (id, folder) = (work.name(), worktree.top().display());
        if worktree.top() == here.top() {
            return Err(Failure::new(format!("this is the worktree of {id} itself"))
                .hint(format!("land it from {}", here.project().root.display())));
        }
        if let Some(unfinished) = worktree.unfinished()? {
            return Err(Failure::new(format!("the worktree of {id} has {unfinished}"))
                .hint(format!("in {folder}, {}", unfinished.advice())));
        }
        let Beyond { changed, left_out } = worktree.beyond(&work.commit)?;
        if !changed.is_empty() {
            let (files, commit) = (some(&changed), work.commit.short());
            return Err(Failure::new(format!(
                "the worktree of {id} has changes that its last commit, {commit}, lacks: {files}"
            ))
            .hint(format!("commit or undo them in {folder}, then `lk land {id}`")));
        }
        if !left_out.is_empty() {
            let files = some(&left_out);
            self.audience.warn(&format!("in no commit, and so left in {folder}: {files}"));
        }
        Ok(work)
    }

    fn work_of_run(&mut self, id: RunId, here: &Workspace) -> Result<Work, Failure> {
        let run = self.read(id)?;
        let Some(worktree) = &run.spec.worktree else {
            return Err(Failure::new(format!("{id} works in a plain folder, so its work is home")));
        };
        if run.spec.project.key != here.project().key {
            return Err(Failure::new(format!("{id} belongs to another project"))
                .hint(format!("land it from {}", run.spec.project.root.display())));
        }
        has_ended(&run.summary())?;
        // The last checkpoint commit outlives a deleted branch for a while.
        let commit =
            match (here.resolve(&format!("refs/heads/{}", worktree.branch))?, &run.last_commit) {
                (Some(tip), _) => tip,
                (None, Some(last)) if here.has_commit(last)? => last.clone(),
                (None, _) => {
                    return Err(Failure::new(format!("the branch {} is gone", worktree.branch))
                        .hint("fetch it from a clone that has it"));
                }
            };
        let runs = match run.task {
            Some(task) => self.runs_on(task, here)?,
            None => vec![run.summary()],
        };
        Ok(Work { commit, task: run.task, run: Some(run), runs })
    }

    fn work_of_task(&mut self, number: TaskNumber, here: &Workspace) -> Result<Work, Failure> {
        let runs = self.runs_on(number, here)?;
        runs.iter().try_for_each(has_ended)?;
        let commit = self.task_with_its_work(number, here)?.commit.ok_or_else(|| {
            Failure::new(format!(
                "Task {number} has no checkpoint commit, so there is nothing to land"
            ))
            .hint(format!("`lk run --task {number}` has an agent work on it"))
        })?;
        let mut all = runs.iter().filter_map(|run| self.read(run.id).ok());
        let run = all.find(|run| run.last_commit.as_ref() == Some(&commit));
        Ok(Work { commit, task: Some(number), run, runs })
    }

    fn runs_on(&self, task: TaskNumber, here: &Workspace) -> Result<Vec<Summary>, Failure> {
        let rows = self.ledger.runs(RunFilter::Project(&here.project().key), None)?;
        Ok(rows.into_iter().map(|row| row.summary).filter(|run| run.task == Some(task)).collect())
    }

    /// Those of `commits` that the person handed over, made in a take-over, or made by hand on the run's
    /// branch after its last checkpoint commit.
    pub(super) fn by_the_person(
        &self,
        work: &Work,
        commits: &[CommitLine],
        here: &Workspace,
    ) -> Result<Vec<CommitLine>, Failure> {
        let mut stretches = Vec::new();
        for run in &work.runs {
            let mut last = run.base.clone();
            self.replay(run.id, |logged, _| {
                let Event::Committed { by, saved } = logged.event else { return };
                let from = last.replace(saved.commit.clone()).filter(|_| *by == Holder::Person);
                stretches.extend(from.map(|from| (from, saved.commit.clone())));
            })?;
        }
        let last = work.run.as_ref().and_then(|run| run.last_commit.clone());
        stretches.extend(last.map(|last| (last, work.commit.clone())));
        let mut theirs = Vec::new();
        for (from, to) in stretches {
            if here.has_commit(&from)? && here.has_commit(&to)? {
                theirs.extend(here.commits(&from, &to)?);
            }
        }
        let is_base = |id| work.runs.iter().any(|run| run.base.as_ref() == Some(id));
        let handed_over = commits.iter().filter(|commit| commit.subject.starts_with(HANDED_OVER));
        theirs.extend(handed_over.filter(|commit| is_base(&commit.id)).cloned());
        Ok(commits.iter().filter(|commit| theirs.contains(commit)).cloned().collect())
    }
}

fn has_ended(run: &Summary) -> Result<(), Failure> {
    let Summary { id, state, .. } = run;
    if state.has_ended() {
        return Ok(());
    }
    Err(Failure::new(format!("{id} is {state}, and only a run that has ended can land"))
        .hint(format!("`lk wait {id}` waits for it; `lk abort {id}` ends it and keeps its work")))
}
