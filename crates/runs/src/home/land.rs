//! Landing: a run's or a Task's work becomes a commit of the person's.

use std::fs::{File, TryLockError};

use baton_core::failure::{Context, Failure};
use baton_core::ids::{CommitId, RunId};
use baton_core::run::State;
use baton_workspace::{CommitLine, LandRequest, Landing, Workspace};
use serde::Serialize;

use super::refusals::{refusal, some};
use super::work::Work;
use super::{Record, Source, writing};
use crate::Runs;
use crate::orders::check_text;
use crate::origin::head;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Way {
    Merge,
    Squash,
    /// One commit on a new branch, which starts at HEAD.
    Branch(String),
}

#[derive(Clone, Debug)]
pub struct Land {
    pub source: Source,
    pub way: Way,
    /// In place of the one that is made from the Task.
    pub message: Option<String>,
}

/// What `lk land --json` prints.
#[derive(Clone, Debug, Serialize)]
pub struct Landed {
    pub run: Option<RunId>,
    pub branch: String,
    /// `None` where the branch had all of the work already.
    pub commit: Option<CommitId>,
    pub files: Vec<String>,
    /// Of the work's own commits, those that were not an agent's.
    pub persons_commits: Vec<CommitLine>,
    /// On the landed content.
    pub task: Option<Record>,
    /// For a pull request, in Markdown.
    pub description: Option<String>,
}

impl Runs {
    /// An error means that nothing has changed. What fails after the commit is only a warning.
    pub fn land(&mut self, land: &Land) -> Result<Landed, Failure> {
        land.message.iter().try_for_each(|message| check_text("message", message))?;
        let here = self.here()?;
        let top = here.top().display();
        let turn = File::open(here.top()).context(format_args!("could not open {top}"))?;
        if matches!(turn.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(Failure::new(format!("another landing is under way in {top}"))
                .hint("land again when that one is done"));
        }
        let work = self.work(land.source, &here)?;
        let branch = destination(&land.way, &here)?;
        let onto = head(&here)?;
        let refused = |obstacle| refusal(obstacle, &work);
        let landing = here.plan_landing(&onto, &work.commit)?.map_err(refused)?;
        let commits = here.commits(&onto, &work.commit)?;
        let record = work.task.map(|task| self.tasks(&here)?.read(task, &onto)).transpose()?;
        let mut landed = Landed {
            run: work.run.as_ref().map(|run| run.spec.id),
            branch,
            commit: None,
            files: landing.files(),
            persons_commits: self.by_the_person(&work, &commits, &here)?,
            task: None,
            description: None,
        };
        let is_idle = |base: &CommitId| *base == work.commit && commits.is_empty();
        if work.runs.last().and_then(|first| first.base.as_ref()).is_some_and(is_idle) {
            return Err(Failure::new(format!("{} has changed nothing", work.name())));
        }
        if landed.files.is_empty() && matches!(land.way, Way::Branch(_)) {
            return Err(Failure::new(format!("HEAD has all the work of {} already", work.name()))
                .hint("switch to the branch that the pull request is to go into"));
        }

        if !landed.files.is_empty() {
            let written = || writing::message(&land.way, &work, record.as_ref(), &commits);
            let message = land.message.clone().unwrap_or_else(written);
            landed.commit = Some(commit(&land.way, &message, &landing, &work, &here)?);
            self.point_out(&landing, &work);
        }
        let result = landed.commit.clone().unwrap_or(onto);
        if let Err(failure) = self.settle_task(&mut landed, &land.way, &result, &work, &here) {
            self.audience.warn(&format!("the work has landed, but not in its Task: {failure}"));
        }
        if matches!(land.way, Way::Branch(_)) {
            landed.description = Some(writing::description(&landed, &work, commits.len()));
        }
        Ok(landed)
    }

    /// The work on a new branch has yet to be accepted, so its Task stays as it is.
    fn settle_task(
        &mut self,
        landed: &mut Landed,
        way: &Way,
        result: &CommitId,
        work: &Work,
        here: &Workspace,
    ) -> Result<(), Failure> {
        let Some(number) = work.task else { return Ok(()) };
        let mut tasks = self.tasks(here)?;
        let record = landed.task.insert(tasks.read(number, result)?);
        let in_use = work.runs.iter().any(|run| !run.state.has_ended());
        if in_use || matches!(way, Way::Branch(_)) { Ok(()) } else { tasks.end(record, result) }
    }

    fn point_out(&mut self, landing: &Landing, work: &Work) {
        if let Some(run) = work.run.as_ref().filter(|run| run.state() != State::Completed) {
            self.audience.warn(&format!("{} ended as {}, not completed", run.spec.id, run.state()));
        }
        let mut rules = landing.files();
        rules.retain(|path| path.split('/').next().is_some_and(|top| top == ".loopkeep"));
        if !rules.is_empty() {
            self.audience.warn(&format!(
                "this changes the rules that later runs work under: {}. Read the change; `lk trust` \
                 shows what would relax them",
                some(&rules)
            ));
        }
        let submodules = landing.submodules();
        if !submodules.is_empty() {
            self.audience.warn(&format!(
                "this moves a submodule: {}. `git submodule update --init --recursive` checks it \
                 out; push its new commits before you push this",
                some(&submodules)
            ));
        }
    }
}

/// The branch that gets the commit.
fn destination(way: &Way, here: &Workspace) -> Result<String, Failure> {
    if let Way::Branch(name) = way {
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
    way: &Way,
    message: &str,
    landing: &Landing,
    work: &Work,
    here: &Workspace,
) -> Result<CommitId, Failure> {
    if let Some(worktree) = work.worktree() {
        here.take_submodule_commits(landing, &worktree)?;
    }
    let result = if let Way::Branch(name) = way {
        here.land_on_new_branch(landing, name, message)?
    } else {
        let mut handed_over = Vec::new();
        for base in work.runs.iter().filter_map(|run| run.base.as_ref()) {
            let is_part = here.has_commit(base)? && here.reaches(&work.commit, base)?;
            if is_part && !here.reaches(&landing.onto, base)? {
                handed_over.push(base.clone());
            }
        }
        let squash = *way == Way::Squash;
        here.land(landing, &LandRequest { message, squash, handed_over: &handed_over })?
    };
    result.map_err(|obstacle| refusal(obstacle, work))
}
