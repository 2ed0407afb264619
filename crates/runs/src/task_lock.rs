//! A Task takes one run at a time, also when two commands ask at the same moment.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;

use baton_core::failure::{Context, Failure};
use baton_core::ids::{RunId, StreamId};
use baton_core::project::Project;
use baton_keeper::control;

use crate::RunReader;
use crate::find::verified_or_listed;

/// Keeps other commands from putting a run on a Task, until this one's run is listed as going on.
pub(crate) struct TaskLock(File);

impl TaskLock {
    /// Names the run that is about to start, since its keeper goes on if this command is killed.
    pub fn name_run(&self, id: RunId) -> Result<(), Failure> {
        self.0.write_all_at(id.to_string().as_bytes(), 0).context("could not write the Task's lock")
    }
}

impl RunReader {
    /// Waits for the Task's lock. Fails if a run other than `own` is on the Task and has not ended.
    pub(crate) fn claim_task(
        &self,
        project: &Project,
        task: StreamId,
        own: Option<RunId>,
    ) -> Result<TaskLock, Failure> {
        let folder = self.home.state.join("tasks");
        let (path, mut named) = (folder.join(format!("{task}.lock")), String::new());
        let mut take = || -> io::Result<File> {
            fs::create_dir_all(&folder)?;
            let mut file =
                File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
            file.lock()?;
            file.read_to_string(&mut named)?;
            Ok(file)
        };
        let file = take().context(format_args!("could not lock {}", path.display()))?;
        // In this order: a keeper that is gone now has listed all that it ever will.
        let starting = named.parse().ok().filter(|id| control::has_keeper(&self.home.run(*id)));
        let listed = self.listed_on(task, project)?;
        if let Some(id) = starting.filter(|id| listed.iter().all(|run| run.id != *id)) {
            return Err(Failure::new(format!("{id} is just starting on that Task"))
                .hint("`lk status` shows it in a moment"));
        }
        let others = listed.into_iter().filter(|run| Some(run.id) != own);
        let mut others = others.map(|run| verified_or_listed(&self.ledger, run));
        let Some(other) = others.find(|run| !run.state.has_ended()) else {
            return Ok(TaskLock(file));
        };
        let (id, state) = (other.id, other.state);
        let task = other.task.map_or("that Task".into(), |number| format!("Task {number}"));
        Err(Failure::new(format!("{id} is on {task}, and is {state}"))
            .hint(format!("go on with that run, or end it with `lk abort {id}`")))
    }
}
