//! Finding a Task's last work and its runs, in order to continue or land it.

use baton_core::evidence::MASK;
use baton_core::failure::Failure;
use baton_core::ids::{CommitId, StreamId, TaskNumber};
use baton_core::run::{PersonsEdit, Run, sync_refs};
use baton_core::text;
use baton_tasks::Store;
use baton_tasks::run_bridge::{self, TaskOverview};
use baton_workspace::Workspace;

use crate::task_lock::TaskLock;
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
    /// The verified runs on a Task, masked, the newest first. Fails if one fails verification.
    pub(crate) fn runs_on(&self, task: StreamId, here: &Workspace) -> Result<Vec<Run>, Failure> {
        let listed = self.listed_on(task, here.project())?;
        let mut runs =
            listed.iter().map(|run| self.masked_run(run.id)).collect::<Result<Vec<_>, _>>()?;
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
        let listed = self.listed_on(task, here.project())?;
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
    ) -> Result<(TaskOverview, TaskLock), Failure> {
        let task = fetch_task(number, store, remote, here)?;
        let lock = self.claim_task(here.project(), task.stream, None)?;
        // A command that somebody else stored is not run unasked.
        if let Some(check) = task.check.as_ref().filter(|_| !checked) {
            let until = text::shell_word(check);
            let secret = if check.contains(MASK) { ", with its secret put back" } else { "" };
            self.frontend.warn(&format!(
                "Task {number} has a check, which this run does not use: `--until {until}` would{secret}"
            ));
        }
        Ok((task, lock))
    }
}
