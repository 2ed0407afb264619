//! Finding a Task's last work and its runs, in order to continue or land it.

use baton_core::failure::Failure;
use baton_core::ids::{CommitId, StreamId, TaskNumber};
use baton_core::run::{PersonsEdit, Run, Summary, sync_refs};
use baton_core::text;
use baton_ledger::RunFilter;
use baton_tasks::Store;
use baton_tasks::run_bridge::{self, TaskOverview};
use baton_workspace::Workspace;

use crate::find::verified_or_listed;
use crate::{RunReader, Runs};

/// Fetches the Task's last checkpoint commit from `remote`, the config's `sync.remote`, if this
/// clone lacks it.
pub(crate) fn fetch_task(
    number: TaskNumber,
    store: &Store,
    remote: Option<&str>,
    here: &Workspace,
) -> Result<TaskOverview, Failure> {
    let task = run_bridge::find(&mut *store.open()?, here, number)?;
    let Some(commit) = &task.commit else { return Ok(task) };
    if let Some(remote) = remote
        && !here.has_commit(commit)?
    {
        here.fetch_refs(remote, &format!("+{0}/*:{0}/*", sync_refs(task.stream)))?;
    }
    if here.has_commit(commit)? {
        return Ok(task);
    }
    let failure = format!("Task {number}'s last checkpoint commit, {commit}, is not in this clone");
    Err(Failure::new(failure).hint(match remote {
        Some(_) => "it was not pushed to `sync.remote`; fetch it from the clone that made it",
        None => "set `sync.remote` in both clones, or fetch it from the one that made it",
    }))
}

impl RunReader {
    /// The rows of this project's runs on a Task, the newest first. It takes the Task's stream,
    /// because a number names different Tasks in different stores.
    pub(crate) fn listed_on(
        &self,
        task: StreamId,
        here: &Workspace,
    ) -> Result<Vec<Summary>, Failure> {
        let mut runs = self.summaries(RunFilter::Project(&here.project().key))?;
        runs.retain(|run| {
            run.task_id.or_else(|| Some(self.read(run.id).ok()?.spec.task)) == Some(task)
        });
        Ok(runs)
    }

    /// The verified runs on a Task, the newest first. Fails if one fails verification.
    pub(crate) fn runs_on(&self, task: StreamId, here: &Workspace) -> Result<Vec<Run>, Failure> {
        let listed = self.listed_on(task, here)?;
        let mut runs = listed.iter().map(|run| self.read(run.id)).collect::<Result<Vec<_>, _>>()?;
        runs.retain(|run| run.spec.task == task);
        Ok(runs)
    }

    /// Finds the person's version of the files in a Task's checkpoint commit, which holds agents'
    /// work too: the commit that it starts from, and the person's edits since, oldest first.
    pub(crate) fn persons_version(
        &self,
        task: StreamId,
        checkpoint: &CommitId,
        here: &Workspace,
    ) -> Result<(Option<CommitId>, Vec<PersonsEdit>), Failure> {
        let Some(head) = here.head()? else { return Ok((None, Vec::new())) };
        // A run that can't be read only makes more of the changes count as an agent's.
        let listed = self.listed_on(task, here)?;
        let runs = listed.iter().filter_map(|run| self.read(run.id).ok());
        let (mut start, mut edits) = (checkpoint.clone(), Vec::new());
        for run in runs {
            // What the person has landed is theirs, also after a squash.
            let landing = here.plan_landing(&head, &start, &[]);
            if matches!(landing, Ok(Ok(landing)) if landing.files().is_empty()) {
                return Ok((Some(start), edits));
            }
            let is_maker = run.work.last_commit.as_ref() == Some(&start);
            let Some(base) = run.work.persons_base.clone().filter(|_| is_maker) else { continue };
            edits = [run.work.persons_edits(), edits].concat();
            // A run of an earlier release did not record whose work it started from.
            if !run.spec.continues_task || run.spec.check.persons_base.is_some() {
                return Ok((Some(base), edits));
            }
            start = base;
        }
        Ok((here.merge_base(&head, &start)?, edits))
    }
}

impl Runs {
    /// The Task that a new run continues. `checked` says that the run has a check of its own.
    pub(crate) fn continued(
        &mut self,
        number: TaskNumber,
        store: &Store,
        remote: Option<&str>,
        here: &Workspace,
        checked: bool,
    ) -> Result<TaskOverview, Failure> {
        let task = fetch_task(number, store, remote, here)?;
        let listed = self.listed_on(task.stream, here)?.into_iter();
        let mut runs = listed.map(|run| verified_or_listed(&self.ledger, run));
        if let Some(run) = runs.find(|run| !run.state.has_ended()) {
            let id = run.id;
            return Err(Failure::new(format!("{id} is on Task {number}, and is {}", run.state))
                .hint(format!("go on with that run, or end it with `lk abort {id}`")));
        }
        // A command that somebody else stored is not run unasked.
        if let Some(check) = task.check.as_ref().filter(|_| !checked) {
            let until = text::shell_word(check);
            self.frontend.warn(&format!(
                "Task {number} has a check, which this run does not use: `--until {until}` would"
            ));
        }
        Ok(task)
    }
}
